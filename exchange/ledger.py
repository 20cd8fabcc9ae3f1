"""Booking: the only code that changes what an account holds. Each entry goes on the tape."""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import assume, bands, rarely
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.state import Exchange, Ledger, Ticket, market_of
from msrlab.exchange.tape.columns import Deals, Trades
from msrlab.exchange.vectors import highest, lowest, spread


@kernel
def free_cash(exchange: Exchange, account: int) -> float:
    """Cash less the worst loss of each market, resting orders included, and each deal.

    There is no cross-margining.
    """
    holder = exchange.ledger.accounts[account]
    free: float = holder.cash - holder.locked
    if not math.isinf(free):
        for market in range(len(exchange.markets.rows)):
            free -= max(0.0, exchange.ledger.spent[account, market])
    return free


@kernel
def add_exposure(exchange: Exchange, account: int, weight: float, out: Vector) -> None:
    """out += weight x what the account gains or loses outside the exchange, by outcome."""
    holder = exchange.ledger.accounts[account]
    scale = weight * holder.exposure_scale
    for k in range(len(out)):
        out[k] += scale * exchange.ledger.exposure[holder.group, k]
    if rarely(len(exchange.ledger.own_exposure) > 0):
        for k in range(len(out)):
            out[k] += scale * exchange.ledger.own_exposure[account, k]


@kernel
def unscaled_exposure(ledger: Ledger, account: int, outcome: int) -> float:
    shared: float = ledger.exposure[ledger.accounts[account].group, outcome]
    return shared + ledger.own_exposure[account, outcome] if len(ledger.own_exposure) else shared


@kernel
def add_payoff(exchange: Exchange, account: int, weight: float, out: Vector) -> None:
    """out += weight x the account's net payoff from trades, deals and fees, by outcome."""
    ledger, markets = exchange.ledger, exchange.markets
    for market in range(len(markets.rows)):
        first, spent = markets.rows[market].first, ledger.spent[account, market]
        if markets.direct:
            held = bands(ledger.shares[account], (market * len(out), len(out)))
            for k in range(len(out)):
                out[k] += weight * (held[k] - spent)
        else:
            for k in range(len(out)):
                band = markets.band_of[market, k]
                out[k] += weight * (ledger.shares[account, first + band] - spent)
    if len(ledger.deals):
        for k in range(len(out)):
            out[k] += weight * ledger.deals[account, k]


@kernel
def book_trade(
    exchange: Exchange, ticket: Ticket, held_after: Vector, cost: float, fee: float, cut: int
) -> None:
    """Leave the account with the netted shares `held_after`, for `cost` and `fee`."""
    trades, held, market = (
        exchange.trades,
        bands(exchange.ledger.shares[ticket.account], ticket),
        market_of(exchange, ticket),
    )
    if rarely(market.disclose_above < math.inf):
        market.disclosed += int(highest(held_after) > market.disclose_above)
        market.disclosed -= int(highest(held) > market.disclose_above)
    row = trades.size[0]
    assume(row >= 0)
    trades.size[0] = row + 1
    trades.time[row], trades.account[row] = ticket.time, ticket.account
    trades.market[row], trades.cut[row] = ticket.market, cut
    trades.cost[row], trades.fee[row] = cost, fee
    for j in range(ticket.width):
        trades.shares[row, j] = held_after[j] - held[j]
        held[j] = held_after[j]
    for j in range(ticket.width, trades.shares.shape[1]):
        trades.shares[row, j] = 0.0
    exchange.ledger.spent[ticket.account, ticket.market] += cost + fee


@kernel
def book_deal(
    exchange: Exchange, time: float, buyer: int, seller: int, source: int, payoff: Vector
) -> None:
    """The seller owes the buyer `payoff` by outcome, and each locks its worst loss."""
    deals = exchange.deals
    row = deals.size[0]
    deals.size[0] = row + 1
    deals.time[row], deals.source[row] = time, source
    deals.buyer[row], deals.seller[row] = buyer, seller
    for k in range(len(payoff)):
        deals.payoff[row, k] = payoff[k]
    _hold_deal(exchange, buyer, seller, payoff)


@kernel
def _hold_deal(exchange: Exchange, buyer: int, seller: int, payoff: Vector) -> None:
    accounts, deals = exchange.ledger.accounts, exchange.ledger.deals
    for k in range(len(payoff)):
        deals[buyer, k] += payoff[k]
        deals[seller, k] -= payoff[k]
    accounts[buyer].locked += max(0.0, -lowest(payoff))
    accounts[seller].locked += max(0.0, highest(payoff))
    accounts[buyer].dealt, accounts[seller].dealt = spread(deals[buyer]), spread(deals[seller])


@entry
def rebook(exchange: Exchange, trades: Trades, deals: Deals) -> None:
    """Enter these rows of a tape in a ledger that holds all the rows before them."""
    ledger, markets = exchange.ledger, exchange.markets.rows
    for row in range(trades.size[0]):
        account, market = trades.account[row], markets[trades.market[row]]
        for j in range(market.last - market.first):
            ledger.shares[account, market.first + j] += trades.shares[row, j]
        ledger.spent[account, trades.market[row]] += trades.cost[row] + trades.fee[row]
    for row in range(deals.size[0]):
        _hold_deal(exchange, deals.buyer[row], deals.seller[row], deals.payoff[row])
    for market in markets:
        if market.disclose_above < math.inf:
            market.disclosed = 0
            for account in range(len(ledger.accounts)):
                position = highest(ledger.shares[account, market.first : market.last])
                market.disclosed += int(position > market.disclose_above)
