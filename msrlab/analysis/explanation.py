"""Where a quote would rest, and why it is where it is.

With T = Σ τ and e = Σ exposure over the utility traders present, and all centred to mean zero:

    ln π = pool + hedging + held_elsewhere + maker + other_flow + lag + rules
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from msrlab.agents.strategies.registry import believe
from msrlab.agents.strategies.utility import worth_sending
from msrlab.agents.traders import Traders, into_bands
from msrlab.agents.unrolling import unrolled
from msrlab.agents.utility import EXPONENTIAL
from msrlab.agents.utility.exponential import marginal_prices, preferences
from msrlab.analysis.accounts import valuations
from msrlab.analysis.rulings import own_halts
from msrlab.exchange.arrays import Matrix, Record, Vector
from msrlab.exchange.compiled.intrinsics import bands, front, rarely
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.forecasts.pools import linear_pool, probabilities
from msrlab.exchange.ledger import add_exposure
from msrlab.exchange.rules.room import PRICE_BAND, room_for
from msrlab.exchange.state import Exchange, Ticket, market_of, terms_of, ticket_for
from msrlab.exchange.tape.columns import filled
from msrlab.exchange.vectors import copy_into, normalise
from msrlab.exchange.venues.lmsr.response import logarithmic_order
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.groups import Group
from msrlab.simulation.world import World

TERMS = ("pool", "hedging", "held_elsewhere", "maker", "other_flow", "lag", "rules")
LOG_UTILITY = (
    "Kelly traders draw the quote to their beliefs weighted by wealth. The geometric pool and the "
    "steps from it hold only for exponential utility."
)
OVERTAKEN = "A result has come out since it last traded, so no belief bears on its quote any more."
MIXED_UTILITIES = (
    "Both Kelly traders and traders with exponential utility are here, so no pool says where the "
    "quote rests."
)


class Sums(NamedTuple):
    """Sums over the utility traders, by band or by outcome."""

    belief: Vector
    log_belief: Vector  # Weighted by τ.
    exposure: Vector  # All that lies outside this market.
    held_elsewhere: Vector  # The part of that which comes from other markets and from deals.
    lag: Vector
    rules: Vector
    other_flow: Vector  # Over all the other accounts.
    spare: Vector


class Pools(NamedTuple):
    """Each is None where it is undefined or does not apply."""

    linear_pool: Vector | None = None
    # These two need exponential utility in all, and no risk-neutral trader.
    geometric_pool: Vector | None = None
    state_prices: Vector | None = None
    wealth_weighted_pool: Vector | None = None  # Needs log utility in all.


class Explanation(NamedTuple):
    pools: Pools
    frictionless_quote: Vector | None = None
    terms: Matrix | None = None  # One row for each of TERMS.
    unexplained: str | None = None  # Why not, where that is down to the venue or to log utility.


def economy(world: World) -> Pools:
    """The pools and state prices over all outcomes, whatever markets there are."""
    sums = Sums(*np.zeros((len(Sums._fields), len(world.plan.outcomes))))
    count, total = _sum_economy(world.traders, world.exchange, world.time, sums)
    if groups := _with_log_utility(world):
        return _wealth_pools(world, groups, lambda beliefs: beliefs, sums, count)
    if count and not world.plan.has_pools:
        return Pools(sums.belief / count)
    return _pools(sums, count, total)


def explain(world: World, market: int) -> Explanation:
    listing = world.plan.listings[market]
    venue, (sums, count, total) = VENUES[listing.kind], market_sums(world, market)
    if world.exchange.markets.rows["overtaken"][market]:
        return Explanation(Pools(), unexplained=OVERTAKEN)
    if not venue.quotes_every_band:
        return Explanation(Pools(), unexplained=venue.why_unexplained)
    if groups := _with_log_utility(world, market):
        pools = _wealth_pools(world, groups, listing.by_band, sums, count)
        return Explanation(pools, unexplained=MIXED_UTILITIES if count else LOG_UTILITY)
    pools = _pools(sums, count, total)
    if pools.state_prices is None:
        return Explanation(pools, unexplained=venue.why_unexplained)
    frictionless = venue.resting_quote(listing, (sums.log_belief - sums.exposure) / total, total)
    if venue.why_unexplained:
        return Explanation(pools, frictionless, unexplained=venue.why_unexplained)
    return Explanation(
        pools, frictionless, terms_from(sums, total, listing.liquidity, listing.opening)
    )


def terms_from(
    sums: Sums, total: float | Matrix, liquidity: float | Matrix, opening: Matrix
) -> Matrix:
    """One row for each of TERMS. Bands lie along the last axis, so many runs can go at once."""
    _, log_belief, exposure, elsewhere, lag, rules, other_flow, _ = sums
    pool, depth = log_belief / total, liquidity + total
    outside = (elsewhere - exposure) / total, -elsewhere / total
    maker = liquidity / depth * (np.log(opening) - pool + exposure / total)
    terms = np.array([pool, *outside, maker, other_flow / depth, lag / depth, rules / depth])
    return np.asarray(terms - terms.mean(axis=-1, keepdims=True))


def is_explained(world: World, market: int) -> bool:
    """Whether the formulas for a logarithmic maker and exponential utility apply."""
    if VENUES[world.plan.listings[market].kind].why_unexplained:
        return False
    overtaken = world.exchange.markets.rows["overtaken"][market]
    return not overtaken and not _with_log_utility(world, market)


def unhedged_quote(world: World, market: int) -> Vector | None:
    """The quote with exp(-e/(b+T)) divided out: at rest, what it would be if nobody hedged."""
    listing, (sums, _, total) = world.plan.listings[market], market_sums(world, market)
    if not is_explained(world, market) or total == math.inf:
        return None
    hedging = -sums.exposure / (listing.liquidity + total)
    return probabilities(world.operator.log_quote(market) - hedging)


def market_sums(world: World, market: int) -> tuple[Sums, int, float]:
    """The sums over a market's traders with exponential utility, their number, and T."""
    listing = world.plan.listings[market]
    sums = Sums(*np.zeros((len(Sums._fields), len(listing.bands))))
    with_lag = VENUES[listing.kind].why_unexplained is None and not _is_halted(world, market)
    return sums, *_sum_market(world.traders, world.exchange, world.time, market, with_lag, sums)


def _is_halted(world: World, market: int) -> bool:
    """Read off the tape, since a replayed world keeps no clock for halts."""
    rules = world.plan.scenario.rules.in_market(world.plan.listings[market].name)
    if any(world.time < halt["time"] + halt["value"] for halt in own_halts(world, market)):
        return True
    if rules.price_band >= 1:
        return False
    trades = filled(world.exchange.trades)
    halts = trades.time[(trades.cut & PRICE_BAND > 0) & (trades.market == market)]
    return bool(len(halts) and world.time < halts[-1] + rules.halt)


def _pools(sums: Sums, count: int, total: float) -> Pools:
    mean = sums.belief / count if count else None
    if not 0 < total < math.inf:
        return Pools(mean)
    pool, prices = probabilities(
        np.array([sums.log_belief, sums.log_belief - sums.exposure]) / total
    )
    return Pools(mean, pool, prices)


def _with_log_utility(world: World, market: int | None = None) -> list[Group]:
    return [
        group
        for group in world.plan.groups
        if group.spec.traits.wealth_effect
        and group.spec.enters <= world.time <= group.spec.leaves
        and market in (None, *group.markets)
    ]


def _wealth_pools(
    world: World, groups: list[Group], by_band: Callable[[Matrix], Matrix], sums: Sums, others: int
) -> Pools:
    """Under log utility, risk tolerance is wealth."""
    beliefs, _, wealth = valuations(world, np.r_[*(group.accounts for group in groups)])
    mean = (sums.belief + by_band(beliefs).sum(axis=0)) / (others + len(wealth))
    if others or not wealth.any():
        return Pools(mean)
    pool = by_band(linear_pool(beliefs, wealth))
    return Pools(mean, wealth_weighted_pool=pool)


@kernel
def _is_present_trader(group: Record, time: float) -> bool:
    pooled = group.optimises > 0 and group.utility == EXPONENTIAL
    present: bool = pooled and group.enters <= time <= group.leaves
    return present


@kernel
def _add_belief(log_belief: Vector, tolerance: float, sums: Sums) -> None:
    normalise(log_belief, sums.spare)
    for j in range(len(log_belief)):
        sums.belief[j] += sums.spare[j]
        sums.log_belief[j] += tolerance * log_belief[j]


@entry
@unrolled
def _sum_economy(
    traders: Traders, exchange: Exchange, time: float, sums: Sums
) -> tuple[int, float]:
    count, total, log_belief = 0, 0.0, traders.scratch.log_marginal
    for account in range(len(traders.members)):
        group, tolerance = (
            exchange.ledger.accounts[account].group,
            traders.members[account].tolerance,
        )
        if _is_present_trader(traders.groups[group], time):
            believe(traders, exchange, account, group, log_belief)
            _add_belief(log_belief, tolerance, sums)
            add_exposure(exchange, account, 1.0, sums.exposure)
            count, total = count + 1, total + tolerance
    return count, total


@entry
@unrolled
def _sum_market(
    traders: Traders, exchange: Exchange, time: float, market: int, with_lag: bool, sums: Sums
) -> tuple[int, float]:
    count, total = 0, 0.0
    for account in range(len(traders.members)):
        ticket = ticket_for(exchange, time, account, market)
        group = traders.groups[ticket.group]
        if traders.visits[ticket.group, market] and _is_present_trader(group, time):
            _add_trader(traders, exchange, ticket, with_lag, sums)
            count, total = count + 1, total + traders.members[account].tolerance
        else:
            for j in range(ticket.width):
                sums.other_flow[j] += bands(exchange.ledger.shares[ticket.account], ticket)[j]
    return count, total


@kernel
def _add_trader(
    traders: Traders, exchange: Exchange, ticket: Ticket, with_lag: bool, sums: Sums
) -> None:
    tolerance, liquidity = (
        traders.members[ticket.account].tolerance,
        market_of(exchange, ticket).liquidity,
    )
    by_outcome, by_band = traders.scratch.log_marginal, front(traders.scratch.by_band, ticket)
    held = bands(exchange.ledger.shares[ticket.account], ticket)
    believe(traders, exchange, ticket.account, ticket.group, by_outcome)
    into_bands(exchange, ticket.market, by_outcome, by_band, sums.spare)
    _add_belief(by_band, tolerance, sums)
    log_belief = sums.spare
    copy_into(by_band, log_belief)

    holds_elsewhere = len(exchange.markets.rows) > 1 or len(exchange.ledger.deals) > 0
    if holds_elsewhere:  # What is left of e, below, once the real exposure is taken off.
        add_exposure(exchange, ticket.account, -(1 / tolerance), by_outcome)
        into_bands(exchange, ticket.market, by_outcome, by_band, traders.scratch.spare)
        for j in range(ticket.width):
            log_marginal = by_band[j] - by_band[0] + log_belief[0]
            sums.held_elsewhere[j] -= tolerance * (log_belief[j] - log_marginal)
        believe(traders, exchange, ticket.account, ticket.group, by_outcome)

    marginal_prices(traders, exchange, ticket.account, by_outcome)
    into_bands(exchange, ticket.market, by_outcome, by_band, traders.scratch.spare)
    log_quote = bands(exchange.markets.log_quote, ticket)
    rate = terms_of(exchange, ticket).profit_fee
    if rarely(rate > 0):
        spent = exchange.ledger.spent[ticket.account, ticket.market]
        for j in range(ticket.width):  # That fee belongs to the rules, and is no exposure.
            by_band[j] -= rate * max(0.0, held[j] - spent) / tolerance
    for j in range(ticket.width):
        # r ∝ p exp(-(e + shares)/τ) defines e, which takes in all that is held outside this market.
        log_marginal = by_band[j] - by_band[0] + log_belief[0]
        outside = tolerance * (log_belief[j] - log_marginal) - held[j]
        sums.exposure[j] += outside
        sums.held_elsewhere[j] += outside if holds_elsewhere else 0.0
        sums.rules[j] += tolerance * (log_quote[j] - log_marginal)
    if not with_lag:
        return

    room, trader = room_for(exchange, ticket, math.inf), preferences(traders, exchange, ticket)
    cut = logarithmic_order(exchange.venue, exchange, ticket, room, trader)
    sends, _ = worth_sending(traders, exchange, ticket, room, trader, cut)
    if sends:  # The trade that it would make now closes this much of its gap to the quote.
        for j in range(ticket.width):
            closed = exchange.scratch.order[j] * (liquidity + tolerance) / liquidity
            sums.lag[j] -= closed
            sums.rules[j] += closed
