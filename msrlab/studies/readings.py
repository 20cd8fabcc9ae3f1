"""One run, read for what its metrics need. The arithmetic is left for a whole batch at once."""

import math
from typing import NamedTuple

import numpy as np

from msrlab.analysis import attack
from msrlab.analysis.accounts import standing
from msrlab.analysis.conduct import surveillance
from msrlab.analysis.explanation import Sums, explain, is_explained, market_sums
from msrlab.analysis.summary import fees_collected, maker_payoff
from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.kernel import entry
from msrlab.exchange.ledger import add_exposure, add_payoff
from msrlab.exchange.state import Exchange
from msrlab.exchange.vectors import highest, lowest
from msrlab.exchange.venues.registry import VENUES
from msrlab.simulation.simulate import Simulation, simulate
from msrlab.simulation.world import World
from msrlab.studies.deals import deal_metrics


class Focus(NamedTuple):
    """What a cell's metrics are about."""

    market: int | None
    band: int
    attacker: int | None
    distortion_above: float
    pools: bool  # Whether to score the pools beside the fixing.


class AtFixing(NamedTuple):
    fixing: Vector
    log_quote: Vector
    sums: Sums
    traders: int  # How many the sums are over.
    tolerance: float  # Their total.
    liquidity: float
    opening: Vector


class Books(NamedTuple):
    law: Vector  # Of the outcome, given every signal. NaN if the scenario has none.
    maker_loss: Vector  # By outcome. The rest are by group.
    gain: Vector
    payoff: Matrix
    bound_counts: Indices
    exposed: Vector  # The gap from best to worst outcome before trading, summed over accounts.
    unhedged: Vector  # The same after trading.


class Reading(NamedTuple):
    metrics: dict[str, float]  # Those that need no more arithmetic.
    books: Books
    at_fixing: AtFixing | None


def play(simulation: Simulation, focus: Focus) -> tuple[World, AtFixing | None]:
    """Run it, with a look at the market in focus as it fixes."""
    fixed: dict[int | None, AtFixing] = {}

    def look(world: World, market: int) -> None:
        if market == focus.market:
            fixed[market] = _at_fixing(world, market)

    simulation.world.on_fixing = look
    return simulation.run(), fixed.get(focus.market)


def read(world: World, at_fixing: AtFixing | None, focus: Focus) -> Reading:
    """If the run has attackers, it is made again without them."""
    plan, seed = world.plan, world.seed
    books, volume = _books(world)
    metrics = {
        "volume": volume,
        "trades": world.exchange.trades.size[0],
        "fees": fees_collected(world),
    }
    if focus.market is not None and (result := world.operator.journal.latest("result")):
        metrics["happened"] = plan.listings[focus.market].band_of[result["outcome"]] == focus.band
    if plan.bilateral.sources:
        metrics |= deal_metrics(world, volume)
    if plan.scenario.rules.surveillance is not None:
        flags = surveillance(world)
        metrics |= {"caught": flags["caught"], "false_alarms": flags["false_alarms"]}
    if focus.attacker is not None:
        calm = simulate(plan, seed, without=attack.attackers(plan), population=world.population)
        metrics |= _attack(world, calm, focus.attacker, focus.distortion_above)
    return Reading(metrics, books, at_fixing)


def _at_fixing(world: World, market: int) -> AtFixing:
    listing, operator = world.plan.listings[market], world.operator
    sums, traders, tolerance = market_sums(world, market)
    quotes = operator.fixings[market], operator.log_quote(market)
    fixed = AtFixing(*quotes, sums, traders, tolerance, listing.liquidity, listing.opening)
    return fixed if is_explained(world, market) else _with_pools_alone(fixed, world, market)


def _with_pools_alone(fixed: AtFixing, world: World, market: int) -> AtFixing:
    """NaN leaves out each metric that rests on the six terms, or on a pool that does not apply."""
    mean, geometric, *_ = explain(world, market).pools
    return fixed._replace(
        sums=fixed.sums._replace(belief=fixed.fixing * math.nan if mean is None else mean),
        traders=1,
        tolerance=math.nan if geometric is None else fixed.tolerance,
        liquidity=math.nan,
    )


def _books(world: World) -> tuple[Books, float]:
    """And the volume."""
    plan, stands = world.plan, standing(world)
    loss, spare = np.zeros(len(plan.outcomes)), np.empty(len(plan.outcomes))
    for index, listing in enumerate(plan.listings):
        loss -= maker_payoff(world, index)[listing.band_of]
    exposed, unhedged = np.zeros(len(plan.groups)), np.zeros(len(plan.groups))
    sizes = np.zeros(len(plan.listings))
    _sum_spans(world.exchange, spare, exposed, unhedged, sizes)
    sides = (VENUES[listing.kind].rows_per_fill for listing in plan.listings)
    volume = sum(size / count for size, count in zip(sizes.tolist(), sides, strict=True))
    known = world.posterior
    law = np.full(len(loss), math.nan) if known is None else attack.after_tampering(world, known)
    by_group = stands.group_gain, stands.payoff, stands.bound_counts, exposed, unhedged
    return Books(law, loss, *by_group), volume


@entry
def _sum_spans(
    exchange: Exchange, wealth: Vector, exposed: Vector, unhedged: Vector, sizes: Vector
) -> None:
    """Add up each group's risk before and after trading, and each market's trades' sizes."""
    for account in range(len(exchange.ledger.accounts)):
        group = exchange.ledger.accounts[account].group
        for k in range(len(wealth)):
            wealth[k] = 0.0
        add_exposure(exchange, account, 1.0, wealth)
        exposed[group] += highest(wealth) - lowest(wealth)
        add_payoff(exchange, account, 1.0, wealth)
        unhedged[group] += highest(wealth) - lowest(wealth)
    trades = exchange.trades
    for row in range(trades.size[0]):
        market = exchange.markets.rows[trades.market[row]]
        most = least = trades.shares[row, 0]
        for j in range(1, market.last - market.first):
            most, least = max(most, trades.shares[row, j]), min(least, trades.shares[row, j])
        sizes[trades.market[row]] += most - least


def _attack(world: World, calm: World, attacker: int, large: float) -> dict[str, float]:
    distortion = attack.distortion(world, calm, attacker)
    gap, books = attack.gap(world, calm, attacker), attack.accounting(world, calm, attacker)
    return {
        "distortion": distortion,
        "large_distortion": distortion > large,
        "peak_distortion": gap.peak(),
        "distortion_lasts": gap.lasts(world.plan.duration),
        "attacker_gain": books.gain,
        "attacker_cost": books.outside_payment - books.gain,
        "outside_loss": books.outside_payment,
    }
