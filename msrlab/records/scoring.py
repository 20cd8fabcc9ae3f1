"""Each forecaster's scores, ranks, skill, confident misses and calibration."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.forecasts.scores import brier_score, chance_given, log_score
from msrlab.records.record import Forecasts, Record

BINS = 10
# A confident miss gave the result less than this share of an even chance: 5% with two outcomes.
CONFIDENT = 0.1
MISSES_LISTED = 3
# Scores that agree to this many decimals tie, whatever order they were summed in.
RANKED_DECIMALS = 12
# Forecasts are scored this many at a time, which keeps the work in the processor's cache.
BATCH = 1 << 15


class Totals(NamedTuple):
    """Sums over each forecaster's forecasts."""

    results: Matrix
    """How often each outcome occurred in its questions."""
    brier: Vector
    log_of_hits: Vector
    """The log score without the confident misses."""
    favourite_won: Vector
    stated: Matrix
    """By calibration bin: how many probabilities it stated, their sum, and how many came true."""
    misses: list[Forecasts]


def batches(record: Record) -> Iterator[tuple[Forecasts, Indices]]:
    """Forecasts and their results."""
    for part in record.parts:
        for start in range(0, len(part.who), BATCH):
            batch = part.take(slice(start, start + BATCH))
            yield batch, record.questions.results.take(batch.question)


def base_rate(record: Record) -> Vector:
    results = record.questions.results[record.answers() > 0]
    return np.bincount(results, minlength=len(record.outcomes)) / len(results)


def score_forecasters(record: Record, base: Vector, least: int) -> dict[str, dict[str, Any]]:
    """Forecasters with fewer than `least` questions are scored and not ranked."""
    totals, count = _totals(record), len(record.forecasters)
    questions = totals.results.sum(axis=1)
    who, question, chance = _misses(record, totals.misses)
    misses = np.bincount(who, minlength=count)
    outcomes = np.flatnonzero(base)
    with np.errstate(divide="ignore", invalid="ignore"):
        log = totals.log_of_hits + np.bincount(who, -np.log(chance), count)
        stated, summed, came_true = totals.stated
        columns = {
            "questions": questions.astype(int),
            "brier": totals.brier / questions,
            "log": log / questions,
            "brier_rank": _ranks(totals.brier / questions, questions >= least),
            "log_rank": _ranks(log / questions, questions >= least),
            "brier_skill": _skill(
                totals.brier, totals.results[:, outcomes] @ brier_score(base, outcomes)
            ),
            "log_skill": _skill(log, totals.results[:, outcomes] @ log_score(base, outcomes)),
            "favourite_won": totals.favourite_won.astype(int),
            "confident_misses": misses,
            "log_without_misses": totals.log_of_hits / (questions - misses),
            "calibration_error": np.abs(summed - came_true).sum(axis=1) / stated.sum(axis=1),
        }
        curves = {
            "count": stated.astype(int),
            "forecast": summed / stated,
            "observed": came_true / stated,
        }
    worst = _worst_misses(record, who, question, chance)
    return {
        name: {key: values[index] for key, values in columns.items()}
        | {"worst_misses": worst[index], "calibration": {k: v[index] for k, v in curves.items()}}
        for index, name in enumerate(record.forecasters)
    }


def _totals(record: Record) -> Totals:
    count, outcomes = len(record.forecasters), len(record.outcomes)
    brier, log, won = np.zeros((3, count))
    totals = Totals(np.zeros((count, outcomes)), brier, log, won, np.zeros((3, count, BINS)), [])
    for batch, results in batches(record):
        chance = chance_given(batch.chances, results)
        missed = chance < CONFIDENT / outcomes
        totals.misses.append(batch.take(np.flatnonzero(missed)))
        rivals = sum(column >= chance for column in batch.chances.T)
        np.add.at(totals.results.ravel(), batch.who * outcomes + results, 1.0)
        np.add.at(totals.brier, batch.who, brier_score(batch.chances, results))
        np.subtract.at(totals.log_of_hits, batch.who, np.log(np.where(missed, 1.0, chance)))
        np.add.at(totals.favourite_won, batch.who, np.equal(rivals, 1).astype(float))
        # Of two outcomes the second mirrors the first, and would hide a bias toward either.
        for outcome in range(1 if outcomes == 2 else outcomes):
            _calibrate(totals.stated, batch.who, batch.chances[:, outcome], results == outcome)
    return totals


def _calibrate(stated: Matrix, who: Indices, chances: Vector, came_true: Flags) -> None:
    # The factor keeps 1 in the top bin, and the term keeps a rounded 0.3 out of the bin below.
    cells = who * BINS + (chances * (BINS - 2e-12) + 1.9e-12).astype(np.int64)
    counts, sums, hits = stated.reshape(3, -1)
    np.add.at(counts, cells, 1.0)
    np.add.at(sums, cells, chances)
    np.add.at(hits, cells, came_true.astype(float))


def _skill(score: Vector, of_base_rate: Vector) -> Vector:
    return np.where(of_base_rate > 0, 1 - score / of_base_rate, np.nan)


def _ranks(scores: Vector, ranked: Flags) -> Any:
    """1 for the lowest. Ties share the better rank."""
    rounded = scores.round(RANKED_DECIMALS)
    ranks = np.searchsorted(np.sort(rounded[ranked]), rounded) + 1
    return np.where(ranked, ranks.astype(object), np.array(None))


def _misses(record: Record, found: list[Forecasts]) -> tuple[Indices, Indices, Vector]:
    who, question, _, chances = (np.concatenate(field) for field in zip(*found, strict=True))
    return who, question, chance_given(chances, record.questions.results[question])


def _worst_misses(
    record: Record, who: Indices, question: Indices, chance: Vector
) -> list[list[Any]]:
    order = np.lexsort((question, chance, who))
    place = np.arange(len(order)) - np.searchsorted(who[order], who[order])
    listed = order[place < MISSES_LISTED]
    worst: list[list[Any]] = [[] for _ in record.forecasters]
    for miss, name in zip(listed, record.questions.names(question[listed]), strict=True):
        result = record.outcomes[record.questions.results[question[miss]]]
        worst[who[miss]].append({"question": name, "result": result, "chance": chance[miss]})
    return worst
