"""A run's metrics for each of several markets, and for the decision that they make."""

from collections.abc import Iterator

import numpy as np

from msrlab.analysis.attack import after_tampering, aim, chance_wanted
from msrlab.exchange.arrays import Vector
from msrlab.exchange.forecasts.scores import expected_brier_score, expected_log_score
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.metrics import BY_MARKET
from msrlab.scenario.plan import Plan
from msrlab.simulation.questions import chances_of_options, given_answers
from msrlab.simulation.world import World

SAME = 1e-9  # Options whose true chances are this close are equally right.


def judges_each_market(plan: Plan) -> bool:
    if plan.outcomes.questions or plan.scenario.study is None:
        return bool(plan.outcomes.questions)
    named = (name.partition(".") for name in plan.scenario.study.named_metrics())
    return any(dot and kind in BY_MARKET for kind, dot, _ in named)


def true_law(world: World, market: int | None) -> Vector:
    """What a fixing is judged by: the law given every signal, and the results out by then."""
    if world.given_signals is None:
        return np.full(len(world.plan.outcomes), np.nan)
    fixes = np.inf if market is None else world.plan.listings[market].fixes
    law = given_answers(world, world.given_signals, before=fixes)
    decided = world.plan.resolution.decided
    if decided and market is not None and decided.name in world.plan.listings[market].given:
        return law  # It forecasts what would follow its option, chosen or not.
    return after_tampering(world, law)


def market_metrics(
    world: World, baseline: World | None, attacker: int | None
) -> Iterator[tuple[str, float]]:
    """Each is about the band that the attacker targets, where a market has one of that name."""
    listings, target = world.plan.listings, None
    if attacker is not None:
        attacked, band = aim(world.plan, attacker)
        target = listings[attacked].bands[band]
    for market, listing in enumerate(listings):
        band = listing.bands.index(target) if target in listing.bands else 0
        fixing, name = world.operator.fixings[market], listing.name
        yield f"fixing.{name}", fixing[band]
        if baseline is not None:
            yield f"distortion.{name}", fixing[band] - baseline.operator.fixings[market][band]
        if VENUES[listing.kind].quotes_every_band:
            truth = listing.by_band(true_law(world, market))
            yield f"abs_error.{name}", abs(fixing[band] - truth[band])
            yield f"log_score.{name}", float(expected_log_score(fixing, truth))
            yield f"brier_score.{name}", float(expected_brier_score(fixing, truth))


def decision_metrics(world: World, attacker: int | None) -> Iterator[tuple[str, float]]:
    rule, chances = world.plan.resolution.rule, chances_of_options(world)
    if rule is None or chances is None or world.posterior is None:
        return
    truths = {m: world.plan.listings[m].by_band(world.posterior) for m in rule.markets}
    merits = rule.scores(truths)
    yield "right_decision", float(chances[merits >= merits.max() - SAME].sum())
    yield "decision_regret", float(merits.max() - chances @ merits)
    if attacker is not None and (chance := chance_wanted(world, attacker)) is not None:
        yield "wanted_decision", chance
