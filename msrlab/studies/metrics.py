"""The metrics of a batch of runs. Runs lie along each array's first axis; NaN is undefined."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from msrlab.analysis.explanation import TERMS, Sums, terms_from
from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.forecasts.pools import probabilities
from msrlab.exchange.forecasts.scores import expected_brier_score, expected_log_score
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.plan import Plan
from msrlab.studies.bands import CommonBands
from msrlab.studies.cells import Focus
from msrlab.studies.readings import AtFixing, Holdings, RunReading

Columns: TypeAlias = Iterator[tuple[str, Vector]]
Stacked = TypeVar("Stacked", Holdings, AtFixing)


def metrics_of(
    readings: Sequence[RunReading], plan: Plan, focus: Focus, common: CommonBands
) -> dict[str, Vector]:
    names = dict.fromkeys(name for reading in readings for name in reading.metrics)
    metrics = {n: np.array([r.metrics.get(n, math.nan) for r in readings], float) for n in names}
    if "outside_loss" in metrics:
        metrics["outside_loss"] += metrics["tampering_loss"]
    del metrics["tampering_loss"]
    holdings = _stacked([reading.holdings for reading in readings])
    with np.errstate(invalid="ignore", divide="ignore"):
        metrics.update(_holdings(holdings, plan))
        if focus.market is not None:
            listing = plan.listings[focus.market]
            fixed = _stacked([reading.at_fixing for reading in readings if reading.at_fixing])
            truth = listing.by_band(holdings.law)
            if not VENUES[listing.kind].quotes_every_band:
                truth[:] = math.nan  # Its fixing is no forecast of the outcome, to be scored.
            metrics.update(
                _judged(fixed, truth, plan, focus, _scorer(common, plan, listing.band_of))
            )
    return metrics


def _stacked(rows: Sequence[Stacked]) -> Stacked:
    columns: list[Any] = [np.array(column) for column in zip(*rows, strict=True)]
    return type(rows[0])(*columns)


def _merged(chances: Matrix, band_of: Indices) -> Matrix:
    sums = np.zeros((len(chances), band_of.max() + 1))
    np.add.at(sums.T, band_of, chances.T)
    return sums


def _scorer(common: CommonBands, plan: Plan, band_of: Indices) -> Callable[[Matrix], Matrix]:
    """What turns chances by this market's bands into those that every cell is scored on."""
    if not common.differ:
        return lambda chances: chances
    if common.count < 2 or band_of.min() < 0:
        return lambda chances: chances * math.nan
    into = np.empty(band_of.max() + 1, np.int64)
    into[band_of] = common.by_outcome(plan.outcomes.names)
    return lambda chances: _merged(chances, into)


def _holdings(holdings: Holdings, plan: Plan) -> Columns:
    expected = (holdings.payoff * holdings.traded_law[:, None]).sum(axis=2)
    for index, group in enumerate(plan.groups):
        yield f"payoff.{group.name}", expected[:, index]
    honest = holdings.honest
    yield "perceived_gain", np.nansum(holdings.perceived_gain, axis=1, where=honest)
    yield (
        "unhedged",
        holdings.unhedged.sum(axis=1, where=honest) / holdings.exposed.sum(axis=1, where=honest),
    )
    counts = holdings.bound_counts.sum(axis=1, where=honest[..., None])
    yield "at_limit", counts[:, 1:].sum(axis=1) / counts.sum(axis=1)
    yield "maker_loss", (holdings.maker_loss * holdings.traded_law).sum(axis=1)
    yield "maker_worst_loss", holdings.maker_loss.max(axis=1)


def _judged(
    fixed: AtFixing, truth: Matrix, plan: Plan, focus: Focus, scored: Callable[[Matrix], Matrix]
) -> Columns:
    explained = (fixed.tolerance > 0) & np.isfinite(fixed.tolerance)
    tolerance = np.where(explained, fixed.tolerance, math.nan)[:, None]
    sums, liquidity = Sums(*np.swapaxes(fixed.sums, 0, 1)), np.array(fixed.liquidity)[:, None]
    terms = dict(zip(TERMS, terms_from(sums, tolerance, liquidity, fixed.opening), strict=True))
    band, pool = focus.band, probabilities(terms["pool"])
    yield "fixing", fixed.fixing[:, band]
    yield "error", (error := fixed.fixing[:, band] - truth[:, band])
    yield "abs_error", np.abs(error)
    steps = _steps(terms, tolerance / (liquidity + tolerance))
    prices = probabilities(np.cumsum(list(steps.values()), axis=0))[..., band]
    # The terms add up to the quote. Ending on it leaves no rounding to be called averaging.
    averaged = plan.scenario.rules.fixing == "average"
    quote = np.exp(fixed.log_quote[:, band]) if averaged else fixed.fixing[:, band]
    prices[-1] = quote + 0 * prices[-1]
    parts = np.diff([truth[:, band], *prices, fixed.fixing[:, band]], axis=0)
    yield from zip((f"error_{name}" for name in (*steps, "averaging")), parts, strict=True)

    fixing, truth, pool = scored(fixed.fixing), scored(truth), scored(pool)
    yield "log_score", expected_log_score(fixing, truth)
    yield "brier_score", expected_brier_score(fixing, truth)
    yield "truth_divergence", _divergence(truth, fixing)
    yield "pool_divergence", _divergence(pool, fixing)
    if focus.pools:
        mean = scored(sums.belief / np.array(fixed.traders)[:, None])
        yield from _beside("linear", mean, fixing, truth)
        yield from _beside("geometric", pool, fixing, truth)


def _steps(terms: dict[str, Matrix], traders_weight: Matrix) -> dict[str, Matrix]:
    """The terms of the explanation, each as far as it moves the quote, in the order of adding.

    The maker absorbs part of the pull of hedging. Shown apart, the two would be huge and cancel.
    """
    steps = {"pool": terms["pool"], "maker": terms["maker"]} | terms
    for name in ("hedging", "held_elsewhere"):
        steps[name] = terms[name] * traders_weight
        steps["maker"] = steps["maker"] + terms[name] - steps[name]
    return steps


def _beside(kind: str, pool: Matrix, fixing: Matrix, truth: Matrix) -> Columns:
    """A pool's scores, and by how much the fixing's are higher."""
    for name, score in (("log", expected_log_score), ("brier", expected_brier_score)):
        yield f"{kind}_pool_{name}", score(pool, truth)
        yield f"{name}_less_{kind}", score(fixing, truth) - score(pool, truth)


def _divergence(law: Matrix, forecast: Matrix) -> Vector:
    return np.maximum(expected_log_score(forecast, law) - expected_log_score(law, law), 0.0)
