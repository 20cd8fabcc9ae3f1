"""Each forecaster's scores, ranks, skill, confident misses and calibration."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from msrlab.analysis.strict_json import strict
from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.forecasts.scores import brier_score, chance_given, log_score
from msrlab.records.record import Forecasts, Record

BINS = 10
# A confident miss gave the result less than this share of an even chance: 5% with two outcomes.
CONFIDENT = 0.1
MISSES_LISTED = 3
# Scores that agree to this many decimals tie, whatever order they were summed in.
RANKED_DECIMALS = 12
SHORT_RUN = 16


class Totals(NamedTuple):
    """Sums over each forecaster's forecasts."""

    results: Matrix
    """How often each outcome occurred in its questions."""
    brier: Vector
    log_of_hits: Vector
    """The log score without the confident misses."""
    favourite_won: Vector
    stated: Matrix
    """The sum of the probabilities that it stated in each calibration bin."""
    came_true: Matrix
    """How many in each bin did not come true, and how many did."""
    misses: list[Forecasts]


def confident_below(record: Record) -> float:
    return CONFIDENT / len(record.outcomes)


def base_rate(record: Record) -> Vector:
    results = record.questions.results[record.answers > 0]
    return np.bincount(results, minlength=len(record.outcomes)) / len(results)


def score_forecasters(record: Record, base: Vector, least: int) -> dict[str, dict[str, Any]]:
    """In strict JSON values. Those with fewer than `least` questions are not ranked."""
    totals, count = _totals(record), len(record.forecasters)
    questions = totals.results.sum(axis=1)
    who, question, chance = _misses(record, totals.misses)
    misses = np.bincount(who, minlength=count)
    outcomes = np.flatnonzero(base)
    with np.errstate(divide="ignore", invalid="ignore"):
        log = totals.log_of_hits + np.bincount(who, -np.log(chance), count)
        stated, summed, came_true = (
            totals.came_true.sum(axis=2),
            totals.stated,
            totals.came_true[..., 1],
        )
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
    columns, curves = strict(columns), strict(curves)
    worst = _worst_misses(record, who, question, chance)
    return {
        name: {key: values[index] for key, values in columns.items()}
        | {"worst_misses": worst[index], "calibration": {k: v[index] for k, v in curves.items()}}
        for index, name in enumerate(record.forecasters)
    }


def _totals(record: Record) -> Totals:
    count, outcomes = len(record.forecasters), len(record.outcomes)
    results, stated = np.zeros((count, outcomes)), np.zeros((count, BINS))
    brier, log, won = np.zeros((3, count))
    totals = Totals(results, brier, log, won, stated, np.zeros((count, BINS, 2)), [])
    for batch in record.batches():
        happened, add = record.questions.results.take(batch.question), _adder(batch)
        chance = chance_given(batch.chances, happened)
        add(totals.brier, brier_score(batch.chances, happened))
        add(totals.favourite_won, _favourite(batch.chances, chance))
        for outcome, chances in enumerate(batch.chances.T):
            came_true = happened == outcome
            add(totals.results[:, outcome], came_true)
            # Of two outcomes the second mirrors the first, and would hide a bias toward either.
            if outcome == 0 or outcomes > 2:
                _calibrate(totals, batch.who, chances, came_true)
        missed = np.flatnonzero(chance < confident_below(record))
        totals.misses.append(batch.take(missed))
        chance[missed] = 1.0
        add(totals.log_of_hits, -np.log(chance))
    return totals


def _adder(batch: Forecasts) -> Callable[[Vector, Any], None]:
    """What adds each forecast's value to its forecaster's total.

    Adding to one total again and again is slow, so long runs by one forecaster are summed first.
    """
    who = batch.who
    changes = np.zeros(0, dtype=bool) if batch.is_column else who[1:] != who[:-1]
    if np.count_nonzero(changes) > len(who) / SHORT_RUN:
        return lambda totals, values: np.add.at(totals, who, values.astype(float, copy=False))
    starts = np.append(0, np.flatnonzero(changes) + 1)

    def add(totals: Vector, values: Any) -> None:
        kind = np.int32 if values.dtype == bool else float
        np.add.at(totals, who[starts], np.add.reduceat(values, starts, dtype=kind))

    return add


def _favourite(chances: Matrix, chance: Vector) -> Flags:
    """Whether the result was given more than every other outcome."""
    if chances.shape[1] == 2:
        return chance > 0.5
    return np.asarray((chance <= chances.T).sum(axis=0) == 1)


def _calibrate(totals: Totals, who: Indices, chances: Vector, came_true: Flags) -> None:
    # The factor keeps 1 in the top bin, and the term keeps a rounded 0.3 out of the bin below.
    cells = who * BINS + (chances * (BINS - 2e-12) + 1.9e-12).astype(np.int32)
    np.add.at(totals.stated.ravel(), cells, chances)
    np.add.at(totals.came_true.ravel(), 2 * cells + came_true, 1.0)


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
        worst[who[miss]].append({"question": name, "result": result, "chance": float(chance[miss])})
    return worst
