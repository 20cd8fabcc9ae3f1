"""The linear and geometric pools of each question, as two more forecasters."""

from dataclasses import replace
from typing import Any

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix
from msrlab.exchange.errors import InputError
from msrlab.exchange.forecasts.pools import apply_floor, probabilities
from msrlab.records.record import Forecasts, Record

POOLS = ("linear_pool", "geometric_pool")


def floored(record: Record, floor: float | None) -> tuple[Record, dict[str, Any] | None]:
    """The record under a floor, and what the floor did to it."""
    if floor is None:
        return record, None
    if floor * (width := record.sets.width) >= 1:
        raise InputError(f"--floor must be below 1/{width}, one over the outcomes.")
    parts = [_raised(part, record.sets.sizes(part.question), floor) for part in record.parts]
    gains = (new.chances - old.chances for old, new in zip(record.parts, parts, strict=True))
    moved = np.concatenate([np.maximum(gain, 0).sum(axis=1) for gain in gains])
    changed = np.count_nonzero(moved)
    effect = {"floor": floor, "changed": changed, "moved": moved.sum() / max(changed, 1)}
    return replace(record, parts=parts), effect


def _raised(part: Forecasts, sizes: Indices, floor: float) -> Forecasts:
    """A slot that is none of the question's outcomes stays at 0."""
    chances = part.chances.copy(order="F")
    for size in np.flatnonzero(np.bincount(sizes)):
        chances[sizes == size, :size] = apply_floor(chances[sizes == size, :size], floor)
    return part._replace(chances=chances)


def pools(record: Record) -> dict[str, Forecasts]:
    """Equal weights on whoever answered. There are no pools if no question has two forecasts.

    The geometric pool skips a question in which every outcome was ruled out by somebody.
    """
    answers = record.answers
    if answers.max() < 2:
        return {}
    asked = np.flatnonzero(answers)
    sums = _sums_of_two(record) if record.sets.width == 2 else _sums(record)
    totals, log_totals = sums.take(asked, axis=2) / answers[asked]
    with np.errstate(invalid="ignore"):
        chances = (totals.T, probabilities(log_totals.T))
    found: dict[str, Forecasts] = {}
    for name, pool in zip(POOLS, chances, strict=True):
        who = np.broadcast_to(len(record.forecasters) + len(found), len(asked))
        part = Forecasts(who, asked, np.broadcast_to(-1, len(asked)), pool)
        if len((part := part.keep(~np.isnan(pool[:, 0]))).who):
            found[f"{name} (computed)" if name in record.forecasters else name] = part
    return found


def with_pools(record: Record, found: dict[str, Forecasts]) -> Record:
    names, parts = [*record.forecasters, *found], [*record.parts, *found.values()]
    return replace(record, forecasters=names, parts=parts)


def _sums(record: Record) -> Matrix:
    """Σ p and Σ ln p, by outcome and question."""
    sums = np.zeros((2, record.sets.width, len(record.questions)))
    with np.errstate(divide="ignore"):
        for batch in record.batches():
            for outcome, chances in enumerate(batch.chances.T):
                np.add.at(sums[0, outcome], batch.question, chances)
                np.add.at(sums[1, outcome], batch.question, np.log(chances))
    return sums


def _sums_of_two(record: Record) -> Matrix:
    """The same for two outcomes, up to a constant in each question, from half the logarithms."""
    totals, log_odds = np.zeros((2, len(record.questions)))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for batch in record.batches():
            first, second = batch.chances.T
            np.add.at(totals, batch.question, first)
            np.add.at(log_odds, batch.question, np.log(first / second))
    log_totals = np.minimum(log_odds, 0), np.minimum(-log_odds, 0)
    return np.array([(totals, record.answers - totals), log_totals])
