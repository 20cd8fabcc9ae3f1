"""Gaps from the best outcome to the worst: hedgers' risks, and the sizes of trades."""

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import entry
from msrlab.exchange.ledger import add_exposure, add_payoff
from msrlab.exchange.state import Exchange
from msrlab.exchange.vectors import spread


@entry
def sum_spans(
    exchange: Exchange, wealth: Vector, exposed: Vector, unhedged: Vector, sizes: Vector
) -> None:
    """Add up each group's risk before and after trading, and each market's trades' sizes."""
    for account in range(len(exchange.ledger.accounts)):
        group = exchange.ledger.accounts[account].group
        for k in range(len(wealth)):
            wealth[k] = 0.0
        add_exposure(exchange, account, 1.0, wealth)
        risk = spread(wealth)
        if risk > 0:
            add_payoff(exchange, account, 1.0, wealth)
            exposed[group] += risk
            unhedged[group] += spread(wealth)
    trades = exchange.trades
    for row in range(trades.size[0]):
        market = exchange.markets.rows[trades.market[row]]
        most = least = trades.shares[row, 0]
        for j in range(1, market.last - market.first):
            most, least = max(most, trades.shares[row, j]), min(least, trades.shares[row, j])
        sizes[trades.market[row]] += most - least
