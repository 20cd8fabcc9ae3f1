"""One run, read for what its metrics need. The arithmetic is left for a whole batch at once."""

import math
from typing import NamedTuple

import numpy as np

from msrlab.analysis import attack
from msrlab.analysis.accounts import standing
from msrlab.analysis.conduct import is_dishonest, surveillance
from msrlab.analysis.explanation import Sums, explain, is_explained, market_sums
from msrlab.analysis.summary import fees_kept, maker_payoff
from msrlab.contracts.metrics import deal_metrics
from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.state import CALLED_OFF
from msrlab.exchange.venues.registry import VENUES
from msrlab.runs.simulate import Simulation, simulate
from msrlab.simulation.clock import Phase, Process
from msrlab.simulation.world import World
from msrlab.studies.blocks import last_trade
from msrlab.studies.cells import Focus
from msrlab.studies.questions import decision_metrics, judges_each_market, market_metrics, true_law
from msrlab.studies.spans import sum_spans
from msrlab.studies.welfare import common_belief

# In a run in which every attacker is honest.
NO_ATTACK = dict.fromkeys(
    (
        *("distortion", "large_distortion", "peak_distortion", "distortion_lasts"),
        *("attacker_gain", "attacker_cost", "outside_loss"),
    ),
    0.0,
)


class AtFixing(NamedTuple):
    fixing: Vector
    log_quote: Vector
    sums: Sums
    traders: int  # How many the sums are over.
    tolerance: float  # Their total.
    liquidity: float
    opening: Vector


class Holdings(NamedTuple):
    law: Vector  # Of the record, given every signal. NaN if the scenario has none.
    traded_law: Vector  # Given only the signals that could be traded on; or the common belief.
    maker_loss: Vector  # By outcome. The rest are by group.
    perceived_gain: Vector
    payoff: Matrix
    bound_counts: Indices
    exposed: Vector  # The gap from best to worst outcome before trading, summed over hedgers.
    unhedged: Vector  # The same after trading.
    honest: Flags  # In this run.


class RunReading(NamedTuple):
    metrics: dict[str, float]  # Those that need no more arithmetic.
    holdings: Holdings
    at_fixing: AtFixing | None


class Played(NamedTuple):
    world: World
    at_fixing: AtFixing | None
    law: Vector | None  # Of the outcome, given the signals that came in time to be traded on.


def play(simulation: Simulation, focus: Focus) -> Played:
    """Run it, with a look at the market in focus as it fixes, and at the news as trading ends."""
    fixed: dict[int | None, AtFixing] = {}
    laws: list[Vector | None] = []
    plan = simulation.world.plan

    def look(world: World, market: int) -> None:
        if market == focus.market:
            fixed[market] = _at_fixing(world, market)

    def listen(end: float) -> Process:
        yield simulation.clock.at(end, Phase.FIXING)
        laws.append(simulation.posterior())

    if (plan.signals or plan.resolution.early) and (end := last_trade(plan)) < plan.duration:
        simulation.clock.process(listen(end))
    simulation.world.on_fixing = look
    world = simulation.run()
    return Played(world, fixed.get(focus.market), laws[0] if laws else world.posterior)


def read(run: Played, focus: Focus) -> RunReading:
    """If the run has attackers, it is made again without them."""
    world, at_fixing, law = run
    plan, seed = world.plan, world.seed
    holdings, volume = _holdings(world, focus, common_belief(world) if law is None else law)
    metrics = {
        "volume": volume,
        "trades": _fills(world),
        "fees": fees_kept(world, holdings.traded_law),
    }
    if focus.market is not None and (result := world.operator.journal.latest("result")):
        band = plan.listings[focus.market].band_of[result["outcome"]]
        metrics["happened"] = math.nan if band == CALLED_OFF else band == focus.band
    if plan.bilateral.sources:
        metrics |= deal_metrics(world, volume)
    if plan.scenario.rules.surveillance is not None:
        flags = surveillance(world)
        metrics |= {"caught": flags["caught"], "false_alarms": flags["false_alarms"]}
    baseline = None
    if focus.attacker is not None and not attack.attackers(plan):
        metrics |= NO_ATTACK
        baseline = world
    elif focus.attacker is not None:
        baseline = simulate(plan, seed, without=attack.attackers(plan), population=world.population)
        baseline.posterior = law
        metrics |= _attack(world, baseline, focus.attacker, focus.distortion_above)
    if judges_each_market(plan):
        metrics.update(market_metrics(world, baseline, focus.attacker))
        metrics.update(decision_metrics(world, focus.attacker))
    return RunReading(metrics, holdings, at_fixing)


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


def _fills(world: World) -> float:
    """A book's fill is two rows of the tape."""
    listings, trades = world.plan.listings, world.exchange.trades
    rows = np.bincount(trades.market[: trades.size[0]], minlength=len(listings)).tolist()
    sides = (VENUES[listing.kind].rows_per_fill for listing in listings)
    return float(sum(count // each for count, each in zip(rows, sides, strict=True)))


def _holdings(world: World, focus: Focus, traded_law: Vector) -> tuple[Holdings, float]:
    """And the volume."""
    plan, stands = world.plan, standing(world)
    loss, spare = np.zeros(len(plan.outcomes)), np.empty(len(plan.outcomes))
    for index, listing in enumerate(plan.listings):
        loss -= listing.by_outcome(maker_payoff(world, index))
    exposed, unhedged = np.zeros(len(plan.groups)), np.zeros(len(plan.groups))
    sizes = np.zeros(len(plan.listings))
    sum_spans(world.exchange, spare, exposed, unhedged, sizes)
    if plan.resolution.early:  # Later hedges cover only what a result has left possible.
        unhedged[:] = math.nan
    sides = (VENUES[listing.kind].rows_per_fill for listing in plan.listings)
    volume = sum(size / count for size, count in zip(sizes.tolist(), sides, strict=True))
    law, traded = true_law(world, focus.market), attack.after_tampering(world, traded_law)
    by_group = stands.group_gain, stands.payoff, stands.bound_counts
    honest = np.array([not is_dishonest(group) for group in plan.groups], bool)
    return Holdings(law, traded, loss, *by_group, exposed, unhedged, honest), volume


def _attack(world: World, baseline: World, attacker: int, large: float) -> dict[str, float]:
    distortion = attack.distortion(world, baseline, attacker)
    gap = attack.gap(world, baseline, attacker)
    holdings = [
        attack.accounting(world, baseline, each) for each in attack.attackers(world.plan).values()
    ]
    gain, paid = sum(each.gain for each in holdings), sum(each.outside_payment for each in holdings)
    return {
        "distortion": distortion,
        "large_distortion": distortion > large,
        "peak_distortion": gap.peak(),
        "distortion_lasts": gap.lasts(world.plan.duration),
        "attacker_gain": gain,
        "attacker_cost": paid - gain,
        "outside_loss": paid,
    }
