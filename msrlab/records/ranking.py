"""Ranks that compare like with like, when forecasters answered different questions.

Each score is fitted by least squares as its question's difficulty plus its forecaster's effect.
An adjusted score is what the forecaster would then average over all questions. People who
are linked by no chain of shared questions cannot be compared, and are ranked in separate leagues.
"""

from typing import Any, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Vector
from msrlab.exchange.forecasts.scores import brier_score, log_score
from msrlab.records.record import Record

# Scores that agree to this many decimals tie, whatever order they were summed in.
RANKED_DECIMALS = 10
MOST_STEPS = 2_000


class Adjusted(NamedTuple):
    brier: Vector
    log: Vector
    league: Indices
    """Each person's, from 0 for the largest."""


def adjusted(record: Record, people: int, brier: Vector, log: Vector, counts: Vector) -> Adjusted:
    """The first `people` forecasters settle the difficulties. The rest are pools."""
    if counts.min() == np.count_nonzero(record.answers):
        return Adjusted(brier, log, np.zeros(people, np.int64))
    from scipy.sparse import coo_array

    who, question, briers, logs = _each_forecast(record)
    own = int(counts[:people].sum())  # Pools come last.
    cells, shape = (question[:own], who[:own]), (len(record.questions), people)
    answers = coo_array((np.ones(own), cells), shape).tocsr()
    league, of_question = _leagues(answers, counts[:people])
    asked = of_question >= 0

    def fitted(scores: Vector, means: Vector) -> Vector:
        weights, known = answers, scores[:own]
        if not (finite := np.isfinite(known)).all():
            weights, known = (
                coo_array((finite * 1.0, cells), shape).tocsr(),
                np.where(finite, known, 0),
            )
        difficulty = _difficulty(weights, who[:own], question[:own], known)
        usual = np.full(len(counts), difficulty[asked].mean())
        by_league = np.bincount(of_question[asked], difficulty[asked])
        usual[:people] = (by_league / np.bincount(of_question[asked]))[league]
        return np.asarray(means + usual - np.bincount(who, difficulty.take(question)) / counts)

    return Adjusted(fitted(briers, brier), fitted(logs, log), league)


def _each_forecast(record: Record) -> list[Any]:
    """Who made it, its question, and its two scores."""
    found = []
    for batch in record.batches():
        results = record.questions.results.take(batch.question)
        scores = brier_score(batch.chances, results), log_score(batch.chances, results)
        found.append((batch.who, batch.question, *scores))
    return [np.concatenate(field) for field in zip(*found, strict=True)]


def _leagues(answers: Any, counts: Vector) -> tuple[Indices, Indices]:
    """The league of each person, and of each question; -1 for one that nobody answered."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    sizes = np.diff(answers.indptr)
    asked, league = sizes > 0, np.zeros(len(counts), np.int64)
    first = answers.indices[answers.indptr[:-1][asked]]
    if counts.max() < len(first):
        links = coo_array(
            (answers.data, (np.repeat(first, sizes[asked]), answers.indices)), [len(counts)] * 2
        )
        _, linked = connected_components(links, directed=False)
        league = np.argsort(-np.bincount(linked), kind="stable").argsort()[linked]
    of_question = np.full(len(sizes), -1)
    of_question[asked] = league[first]
    return league, of_question


def _difficulty(answers: Any, who: Indices, question: Indices, scores: Vector) -> Vector:
    """Solves the normal equations for the people's effects, with the questions' eliminated."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    questions, people = answers.shape
    by_question, by_person = np.maximum(answers.sum(axis=1), 1), np.maximum(answers.sum(axis=0), 1)
    means, across = np.bincount(question, scores, questions) / by_question, answers.T

    def normal(effects: Vector) -> Vector:
        return np.asarray(by_person * effects - across @ (answers @ effects / by_question))

    effects, _ = cg(
        LinearOperator((people, people), normal, dtype=float),
        np.bincount(who, scores, people) - across @ means,
        rtol=0,
        atol=1e-12 * np.linalg.norm(by_person),
        maxiter=MOST_STEPS,
        M=diags_array(1 / by_person),
    )
    return np.asarray(means - answers @ effects / by_question)


def ranks(scores: Vector, league: Indices, ranked: Flags) -> list[int | None]:
    """1 for the lowest in each league. Ties share the better rank."""
    _, order = np.unique(scores.round(RANKED_DECIMALS), return_inverse=True)
    keys = league * len(scores) + order
    ordered = np.sort(keys[ranked])
    places = np.searchsorted(ordered, keys) - np.searchsorted(ordered, league * len(scores)) + 1
    return [place if has else None for place, has in zip(places.tolist(), ranked, strict=True)]
