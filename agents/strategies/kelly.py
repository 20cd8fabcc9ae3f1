"""The trader with log utility (Kelly 1956).

It stakes a fraction f of its cash and sets the rest aside. As a price taker it then ends with
(1 - f) W + f W p/π, which is the fraction f of the full Kelly bet.
"""

import math

from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.ledger import add_exposure, add_payoff
from msrlab.exchange.rules.room import Room
from msrlab.exchange.search.trader import Trader
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.vectors import copy_into, highest, normalise

# Where it has less than this share of its best wealth, or debts, it acts as if it had that much.
POOREST = 1e-12


@kernel
def stake_of(traders: Traders, exchange: Exchange, account: int, out: Vector) -> None:
    """What it has at stake in each outcome, before trades."""
    for k in range(len(out)):
        out[k] = traders.members[account].size * exchange.ledger.accounts[account].cash
    add_exposure(exchange, account, 1.0, out)


@kernel
def kelly_in(traders: Traders, exchange: Exchange, ticket: Ticket, log_belief: Vector) -> Trader:
    """Its tolerance is 0 if it is ruined whatever happens."""
    outcomes, edges, belief, wealth = exchange.venue.sorting
    chances, by_outcome = traders.scratch.spare, traders.scratch.by_band
    copy_into(log_belief, by_outcome)
    normalise(by_outcome, chances)
    stake_of(traders, exchange, ticket.account, by_outcome)
    add_payoff(exchange, ticket.account, 1.0, by_outcome)
    fines, marginal_utility = exchange.ledger.accounts[ticket.account].fines, 0.0
    least = POOREST * (highest(by_outcome) - fines)
    for k in range(len(belief)):
        outcome = outcomes[ticket.market, k]
        belief[k], wealth[k] = (
            max(chances[outcome], 1e-300),
            max(by_outcome[outcome] - fines, least),
        )
        marginal_utility += belief[k] / wealth[k]
    tolerance = 1 / marginal_utility if least > 0 else 0.0
    return Trader(True, tolerance, front(by_outcome, ticket), belief, wealth, edges[ticket.market])


@kernel
def keeping_solvent(room: Room, trader: Trader) -> Room:
    """The room, less any loss where it has nothing left: or each trade would spend POOREST anew."""
    if not trader.is_kelly:
        return room
    least, has_losses = POOREST * highest(trader.wealth), room.has_losses
    for band in range(len(room.losses)):
        room.losses[band] = room.losses[band] if room.has_losses else math.inf
        for k in range(trader.edges[band], trader.edges[band + 1]):
            if trader.wealth[k] <= least:
                room.losses[band], has_losses = 0.0, True
    return Room(
        room.held, room.caps, room.budget, room.budget_rule, room.max_order, room.fee,
        room.size_fee, room.own_limit, room.past_limit, has_losses, room.losses,
    )  # fmt: skip
