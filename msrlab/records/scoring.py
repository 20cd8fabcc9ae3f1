"""Each forecaster's scores, ranks, skill, confident misses and calibration."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from msrlab.analysis.strict_json import strict
from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.forecasts.scores import brier_score, chance_given
from msrlab.records import ranking
from msrlab.records.record import Forecasts, Record

BINS = 10
# A confident miss gave the result less than this share of an even chance: 5% with two outcomes.
CONFIDENT = 0.1
MISSES_LISTED = 3
# Where outcomes differ among questions, a set of them needs this many questions for a base rate.
LEAST_FOR_BASE_RATE = 20
SHORT_RUN = 16


class Totals(NamedTuple):
    """Sums over each forecaster's forecasts."""

    questions: Vector
    base: Matrix
    """The Brier and the log score of the base rate, in its questions."""
    brier: Vector
    log_of_hits: Vector
    """The log score without the confident misses."""
    favourite_won: Vector
    stated: Matrix
    """The sum of the probabilities that it stated in each calibration bin."""
    came_true: Matrix
    """How many in each bin did not come true, and how many did."""
    misses: list[Forecasts]
    by_question: Matrix
    """The people's `brier` and `log_of_hits` in each question; empty if all answered the same."""


def confident_below(record: Record) -> float | None:
    """None where it differs among questions."""
    sizes = record.sets.set_sizes
    return CONFIDENT / int(sizes[0]) if sizes.min() == sizes.max() else None


def base_rates(record: Record) -> tuple[Matrix, int]:
    """For each set of outcomes how often each occurred, and how many questions get an even chance.

    The rate in a few questions would know their results, and no forecaster could match it.
    """
    sets, asked = record.sets, record.answers > 0
    cells = _cells(record, asked, record.questions.results[asked])
    counts = np.bincount(cells, minlength=sets.sets.size).reshape(sets.sets.shape)
    few = counts.sum(axis=1) < (1 if sets.is_shared else LEAST_FOR_BASE_RATE)
    weights = np.where(few[:, None], sets.sets >= 0, counts)
    return weights / weights.sum(axis=1, keepdims=True), int(counts[few].sum())


def _cells(record: Record, questions: Indices | Flags, slots: Indices) -> Indices:
    """Places in a flat table by set of outcomes and slot."""
    sets = record.sets
    return slots if sets.is_shared else sets.of_question[questions] * sets.width + slots


def score_forecasters(
    record: Record, people: int, rates: Matrix, least: int
) -> dict[str, dict[str, Any]]:
    """In strict JSON values. Of the first `people`, those with `least` questions are ranked."""
    totals, count = _totals(record, people, rates), len(record.forecasters)
    questions = totals.questions
    who, question, chance = _misses(record, totals.misses)
    misses = np.bincount(who, minlength=count)
    with np.errstate(divide="ignore", invalid="ignore"):
        log = totals.log_of_hits + np.bincount(who, -np.log(chance), count)
        stated, summed, came_true = (
            totals.came_true.sum(axis=2),
            totals.stated,
            totals.came_true[..., 1],
        )
        added = _adjustment(record, people, totals, (who, question, chance))
        brier_adjusted = totals.brier / questions + added.brier
        log_adjusted = log / questions + added.log
        league, pools = added.league, [None] * (count - people)
        ranked = (questions[:people] >= least) & (np.bincount(league)[league] >= min(people, 2))
        columns = {
            "questions": questions.astype(int),
            "brier": totals.brier / questions,
            "log": log / questions,
            "brier_adjusted": brier_adjusted,
            "log_adjusted": log_adjusted,
            "brier_rank": ranking.ranks(brier_adjusted[:people], league, ranked) + pools,
            "log_rank": ranking.ranks(log_adjusted[:people], league, ranked) + pools,
            "league": (league + 1).tolist() + pools,
            "brier_skill": _skill(totals.brier, totals.base[0]),
            "log_skill": _skill(log, totals.base[1]),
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


def _totals(record: Record, people: int, rates: Matrix) -> Totals:
    count, sets = len(record.forecasters), record.sets
    questions, brier, log, won = np.zeros((4, count))
    stated, came_true = np.zeros((count, BINS)), np.zeros((count, BINS, 2))
    asked = np.count_nonzero(record.answers)
    has_gaps = sum(len(part.who) for part in record.parts) < asked * count
    base, by_question = np.zeros((2, count)), np.zeros((2, len(record.questions) * has_gaps))
    totals = Totals(questions, base, brier, log, won, stated, came_true, [], by_question)
    of_base_rate = (
        ((rates**2).sum(axis=1, keepdims=True) + 1) / 2 - rates,
        -np.log(np.where(rates, rates, 1)),
    )
    for batch in record.batches():
        happened, add = record.questions.results.take(batch.question), _adder(batch)
        chance, sizes = chance_given(batch.chances, happened), sets.sizes(batch.question)
        add(totals.questions, np.ones(len(chance), bool))
        briers = brier_score(batch.chances, happened)
        add(totals.brier, briers)
        add(totals.favourite_won, _favourite(batch.chances, chance))
        cells = _cells(record, batch.question, happened)
        for total, scores in zip(totals.base, of_base_rate, strict=True):
            add(total, scores.take(cells))
        # Of the same two outcomes the second mirrors the first, and would hide a bias either way.
        for slot in range(1 if sets.is_shared and sets.width == 2 else sets.width):
            own = slice(None) if sets.is_shared else slot < sizes
            _calibrate(totals, batch.who[own], batch.chances[own, slot], happened[own] == slot)
        missed = np.flatnonzero(chance < (confident_below(record) or CONFIDENT / sizes))
        totals.misses.append(batch.take(missed))
        with np.errstate(divide="ignore"):
            logs = -np.log(chance)
        logs[missed] = 0.0
        add(totals.log_of_hits, logs)
        if has_gaps and batch.who[0] < people:
            np.add.at(by_question[0], batch.question, briers)
            np.add.at(by_question[1], batch.question, logs)
    return totals


def _adjustment(
    record: Record, people: int, totals: Totals, misses: tuple[Indices, Indices, Vector]
) -> ranking.Adjustment:
    if not totals.by_question.size:
        none = np.zeros(len(record.forecasters))
        return ranking.Adjustment(none, none, np.zeros(people, int))
    who, question, chance = (column[misses[0] < people] for column in misses)
    logs = -np.log(np.where(chance, chance, 1))
    log = ranking.Sums(
        totals.log_of_hits[:people] + np.bincount(who, logs, people),
        totals.by_question[1] + np.bincount(question, logs, len(record.questions)),
        (question[chance == 0], who[chance == 0]),
    )
    brier = ranking.Sums(totals.brier[:people], totals.by_question[0])
    return ranking.adjustment(record, people, brier, log)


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
    sets, asked = record.sets, question[listed]
    results = sets.sets[sets.of_question[asked], record.questions.results[asked]]
    columns = (column.tolist() for column in (who[listed], results, chance[listed]))
    for name, whose, result, given in zip(record.questions.names(asked), *columns, strict=True):
        worst[whose].append({"question": name, "result": sets.names[result], "chance": given})
    return worst
