"""The metrics of a batch of runs. Runs lie along each array's first axis; NaN is undefined."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from msrlab.analysis.conduct import is_dishonest
from msrlab.analysis.explanation import Sums, terms_from
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.pools import probabilities
from msrlab.exchange.forecasts.scores import expected_brier_score, expected_log_score
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.plan import Plan
from msrlab.studies.catalogue import ERROR_PARTS
from msrlab.studies.readings import AtFixing, Books, Focus, Reading

Columns: TypeAlias = Iterator[tuple[str, Vector]]
Stacked = TypeVar("Stacked", Books, AtFixing)


def metrics_of(readings: Sequence[Reading], plan: Plan, focus: Focus) -> dict[str, Vector]:
    names = dict.fromkeys(name for reading in readings for name in reading.metrics)
    metrics = {n: np.array([r.metrics.get(n, math.nan) for r in readings], float) for n in names}
    books = _stacked([reading.books for reading in readings])
    with np.errstate(invalid="ignore", divide="ignore"):
        metrics.update(_welfare(books, plan))
        if focus.market is not None:
            fixed = _stacked([reading.at_fixing for reading in readings if reading.at_fixing])
            truth = np.zeros_like(fixed.fixing)
            np.add.at(truth.T, plan.listings[focus.market].band_of, books.law.T)
            if not VENUES[plan.listings[focus.market].kind].quotes_every_band:
                truth[:] = math.nan  # Its fixing is no forecast of the outcome, to be scored.
            metrics.update(_judged(fixed, truth, plan, focus))
    return metrics


def _stacked(rows: Sequence[Stacked]) -> Stacked:
    columns: list[Any] = [np.array(column) for column in zip(*rows, strict=True)]
    return type(rows[0])(*columns)


def _welfare(books: Books, plan: Plan) -> Columns:
    expected = (books.payoff * books.law[:, None]).sum(axis=2)
    for index, group in enumerate(plan.groups):
        yield f"gain.{group.name}", books.gain[:, index]
        yield f"payoff.{group.name}", expected[:, index]
    honest = np.array([not is_dishonest(group) for group in plan.groups], bool)
    believers = honest & ~np.isnan(books.gain)
    hedgers = believers & (books.exposed > 0)
    yield "honest_gain", books.gain.sum(axis=1, where=believers)
    yield "hedger_gain", books.gain.sum(axis=1, where=hedgers)
    yield "informed_gain", books.gain.sum(axis=1, where=believers & ~hedgers)
    left, exposed = (each.sum(axis=1, where=hedgers) for each in (books.unhedged, books.exposed))
    yield "unhedged", left / exposed
    counts = books.bound_counts[:, honest].sum(axis=1)
    yield "at_limit", counts[:, 1:].sum(axis=1) / counts.sum(axis=1)
    yield "maker_loss", (books.maker_loss * books.law).sum(axis=1)
    yield "maker_worst_loss", books.maker_loss.max(axis=1)


def _accuracy(fixed: AtFixing, truth: Matrix, band: int) -> Columns:
    error = fixed.fixing[:, band] - truth[:, band]
    yield "fixing", fixed.fixing[:, band]
    yield "error", error
    yield "abs_error", np.abs(error)
    yield "log_score", expected_log_score(fixed.fixing, truth)
    yield "brier_score", expected_brier_score(fixed.fixing, truth)
    yield "truth_divergence", _divergence(truth, fixed.fixing)


def _judged(fixed: AtFixing, truth: Matrix, plan: Plan, focus: Focus) -> Columns:
    explained = (fixed.tolerance > 0) & np.isfinite(fixed.tolerance)
    tolerance = np.where(explained, fixed.tolerance, math.nan)[:, None]
    sums = Sums(*np.swapaxes(fixed.sums, 0, 1))
    terms = terms_from(sums, tolerance, np.array(fixed.liquidity)[:, None], fixed.opening)
    band, pool = focus.band, probabilities(terms[0])
    yield from _accuracy(fixed, truth, band)
    yield "pool_divergence", _divergence(pool, fixed.fixing)
    yield "error_pool", pool[:, band] - truth[:, band]
    averaged = plan.scenario.rules.fixing == "average"
    log_fixing = np.log(np.maximum(fixed.fixing, 1e-300)) if averaged else fixed.log_quote
    pulls = np.concatenate((terms[1:], [log_fixing - fixed.log_quote]))
    yield from zip(ERROR_PARTS[1:], in_price(pulls, pool, fixed.fixing, band), strict=True)
    if focus.pools:
        yield from _beside("linear", sums.belief / np.array(fixed.traders)[:, None], fixed, truth)
        yield from _beside("geometric", pool, fixed, truth)


def _beside(kind: str, pool: Matrix, fixed: AtFixing, truth: Matrix) -> Columns:
    """A pool's scores, and by how much the fixing's are higher."""
    for name, score in (("log", expected_log_score), ("brier", expected_brier_score)):
        yield f"{kind}_pool_{name}", score(pool, truth)
        yield f"{name}_less_{kind}", score(fixed.fixing, truth) - score(pool, truth)


def _divergence(law: Matrix, forecast: Matrix) -> Vector:
    return np.maximum(expected_log_score(forecast, law) - expected_log_score(law, law), 0.0)


def in_price(pulls: Matrix, start: Matrix, end: Matrix, band: int) -> Matrix:
    """Share out one band's change of price among `pulls`, which add up to ln end - ln start.

    With d that sum and k the band, end_k - start_k = Σ_j L(end_k start_j, start_k end_j)(d_k - d_j)
    exactly, where L is the logarithmic mean. That is linear in d, so no order of pulls is favoured.
    """
    apart = pulls[..., band, None] - pulls
    total = np.maximum(np.abs(apart.sum(axis=0)), 1e-300)
    larger = np.maximum(end[..., band, None] * start, start[..., band, None] * end)
    return np.asarray((apart * larger * (-np.expm1(-total) / total)).sum(axis=-1))
