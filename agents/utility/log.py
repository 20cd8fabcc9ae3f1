"""Log utility, of the cash that a trader stakes, its exposure and its payoff."""

import math
from typing import Any

from msrlab.agents.traders import IMPOSSIBLE, Traders, own_belief
from msrlab.agents.utility import LOG
from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import front, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.ledger import add_exposure, add_payoff
from msrlab.exchange.rules.room import ROUNDING, Room, with_limits
from msrlab.exchange.search.preferences import Preferences
from msrlab.exchange.search.prices import Price
from msrlab.exchange.search.roots import newton, start
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.vectors import copy_into, highest, normalise, spread

# Where it has less than this share of its best wealth, or debts, it acts as if it had that much.
POOREST = 1e-12
DEBT = 1e-9  # A smaller debt, as a share of its best wealth, is rounding.
LEAST_BELIEF = 1e-300


@kernel
def certainty_equivalent(
    log_belief: Vector, belief: Vector, wealth: Vector, tolerance: float
) -> float:
    """exp E ln w. Ruin leaves next to nothing of that, and debts then count at their mean."""
    total, debts, least = 0.0, 0.0, max(POOREST * highest(wealth), LEAST_BELIEF)
    for k in range(len(wealth)):
        total += belief[k] * math.log(max(wealth[k], least))
        debts += belief[k] * min(wealth[k], 0.0)
    return math.exp(total) + debts


@kernel
def mixture(old: float, new: float, share: float, tolerance: float) -> float:
    if old > 0 and new > 0:
        return float(old * (new / old) ** share)
    return (1 - share) * min(old, 0.0) + share * min(new, 0.0)


@kernel
def opening_tolerance(members: Any, accounts: Any) -> Any:
    """The cash that it stakes, of which `size` is the fraction."""
    return members["size"] * accounts["cash"]


@kernel
def endowment(traders: Traders, exchange: Exchange, account: int, out: Vector) -> None:
    for k in range(len(out)):
        out[k] = opening_tolerance(traders.members[account], exchange.ledger.accounts[account])
    add_exposure(exchange, account, 1.0, out)


@kernel
def _ruled_out(traders: Traders, group: int, outcome: int, belief: Vector) -> bool:
    """Whether by a question that has resolved."""
    out: bool = belief[outcome] < LEAST_BELIEF and traders.news[group, outcome] < IMPOSSIBLE / 2
    return out


@kernel
def gain(traders: Traders, exchange: Exchange, account: int, group: int, payoff: Vector) -> float:
    """From the growth of each outcome's wealth, since a difference would lose a small gain."""
    before, belief = traders.scratch.log_marginal, traders.scratch.spare
    own_belief(traders, account, group, before)
    normalise(before, belief)
    endowment(traders, exchange, account, before)
    level, growth, least, most = 0.0, 0.0, math.inf, -math.inf
    for k in range(len(payoff)):
        if _ruled_out(traders, group, k, belief):
            continue
        if before[k] <= 0:
            return math.nan
        level += belief[k] * math.log(before[k])
        growth += belief[k] * math.log1p(max(payoff[k] / before[k], POOREST - 1))
        least, most = min(least, before[k] + payoff[k]), max(most, before[k] + payoff[k])
    return math.exp(level) * math.expm1(growth) if least > -DEBT * most else math.nan


@kernel
def _wealth(traders: Traders, exchange: Exchange, account: int, out: Vector) -> bool:
    """The wealth that it acts on. Returns whether it has any, in some outcome."""
    endowment(traders, exchange, account, out)
    add_payoff(exchange, account, 1.0, out)
    fines = exchange.ledger.accounts[account].fines
    least: float = POOREST * (highest(out) - fines)
    for k in range(len(out)):
        out[k] = max(out[k] - fines, least)
    return least > 0


@kernel
def marginal_prices(
    traders: Traders, exchange: Exchange, account: int, log_belief: Vector
) -> float:
    """r ∝ p/w. Its tolerance is 1 / Σ p/w: all that it has at stake, valued at those prices."""
    belief, wealth, total = traders.scratch.spare, traders.scratch.by_band, 0.0
    if not _wealth(traders, exchange, account, wealth):
        return 0.0
    normalise(log_belief, belief)
    for k in range(len(wealth)):
        log_belief[k] -= math.log(wealth[k])
        total += max(belief[k], LEAST_BELIEF) / wealth[k]
    return 1 / total


@kernel
def preferences(traders: Traders, exchange: Exchange, ticket: Ticket) -> Preferences:
    outcomes, edges, belief, wealth = exchange.venue.sorting
    chances, by_outcome, total = traders.scratch.spare, traders.scratch.by_band, 0.0
    copy_into(traders.scratch.log_marginal, by_outcome)
    normalise(by_outcome, chances)
    solvent = _wealth(traders, exchange, ticket.account, by_outcome)
    # The outcomes that call the market off come first, and its trades change nothing in them.
    first, stands = edges[ticket.market, 0], 0.0
    for k in range(first, len(belief) if first else 0):
        stands += max(chances[outcomes[ticket.market, k]], LEAST_BELIEF)
    for k in range(len(belief) if solvent else 0):
        outcome = outcomes[ticket.market, k]
        belief[k], wealth[k] = max(chances[outcome], LEAST_BELIEF), by_outcome[outcome]
        if rarely(_ruled_out(traders, ticket.group, outcome, chances)):
            wealth[k] = highest(by_outcome)  # What it would have had there holds nothing back.
        if rarely(first > 0):
            belief[k] = belief[k] / stands if k >= first else 0.0
        total += belief[k] / wealth[k]
    tolerance, none = 1 / total if solvent else 0.0, front(by_outcome, (0, 0))
    return Preferences(LOG, tolerance, none, belief, wealth, edges[ticket.market])


@kernel
def bid(trader: Preferences, band: int, shares: float, paid: float) -> Price:
    value = slope = 0.0
    for k in range(trader.edges[band], trader.edges[band + 1]):
        wealth = trader.wealth[k] + (shares - paid)
        if wealth <= 0:
            return Price(0.0, math.inf, 0.0)
        inverse = 1 / wealth
        term = trader.belief[k] * inverse
        value, slope = value + term, slope + term * inverse
    return Price(0.0, value, slope)


@kernel
def most_loss(trader: Preferences, band: int) -> float:
    least = math.inf
    for k in range(trader.edges[band], trader.edges[band + 1]):
        least = min(least, trader.wealth[k])
    return least


@kernel
def prudent_room(trader: Preferences, room: Room) -> Room:
    """The room, less any loss where it has nothing left: or each trade would spend POOREST anew."""
    least, has_losses = POOREST * highest(trader.wealth), room.has_losses
    for band in range(len(room.losses)):
        room.losses[band] = room.losses[band] if room.has_losses else math.inf
        for k in range(trader.edges[band], trader.edges[band + 1]):
            if trader.wealth[k] <= least:
                room.losses[band], has_losses = 0.0, True
    return with_limits(room, room.caps, room.budget, room.budget_rule, has_losses)


@kernel
def prefers(trader: Preferences, shares: Vector, paid: float, spare: Vector) -> bool:
    growth, rounding = 0.0, ROUNDING * (abs(paid) + spread(shares))
    for band in range(len(shares)):
        for k in range(trader.edges[band], trader.edges[band + 1]):
            if trader.wealth[k] + shares[band] - paid < -rounding:
                return False
            # Rounding may take the last of its wealth in an outcome that it all but rules out.
            change = max((shares[band] - paid) / trader.wealth[k], 1e-15 - 1)
            growth += trader.belief[k] * math.log1p(change)
    return growth > 0


@kernel
def demand(trader: Preferences, band: int, shares: float, paid: float, price: float) -> float:
    search = start(0.0, 0.0, math.inf, trader.tolerance, 0.0)
    straight = len(trader.belief) == 2
    while not search.done:
        spent = paid + price * search.at
        win, lose = bid(trader, band, shares + search.at, spent), bid(trader, 1 - band, 0.0, spent)
        # Newton's method on the reciprocals, which are straight lines with one outcome a band.
        short = (1 - price) / lose.value - price / win.value
        steepness = price * (1 - price) * (win.slope / win.value**2 + lose.slope / lose.value**2)
        short = short if lose.value < math.inf else -math.inf
        search = newton(search, short, steepness, math.inf if straight else 1e-9 / win.value)
    return search.at
