"""Booking: the only code that changes what an account holds. Each entry goes on the tape."""

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import assume, bands, front
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.rules.invested_limit import follow_quote
from msrlab.exchange.rules.registry import tell_of_trade
from msrlab.exchange.state import Exchange, Ticket, ticket_for
from msrlab.exchange.tape.columns import Deals, Trades
from msrlab.exchange.vectors import copy_into, highest, lowest, spread


@kernel
def book_trade(
    exchange: Exchange, ticket: Ticket, held_after: Vector, cost: float, fee: float, cut: int
) -> None:
    """Leave the account with the netted shares `held_after`, for `cost` and `fee`."""
    trades, held = exchange.trades, bands(exchange.ledger.shares[ticket.account], ticket)
    tell_of_trade(exchange, ticket, held_after, cost)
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
    for row in range(trades.size[0]):
        ticket = ticket_for(exchange, trades.time[row], trades.account[row], trades.market[row])
        held = bands(exchange.ledger.shares[ticket.account], ticket)
        after, paid = front(exchange.scratch.held_after, ticket), trades.cost[row] + trades.fee[row]
        for j in range(ticket.width):
            after[j] = held[j] + trades.shares[row, j]
        tell_of_trade(exchange, ticket, after, trades.cost[row])
        follow_quote(exchange, ticket, trades.shares[row])
        copy_into(after, held)
        exchange.ledger.spent[ticket.account, ticket.market] += paid
    for row in range(deals.size[0]):
        _hold_deal(exchange, deals.buyer[row], deals.seller[row], deals.payoff[row])
