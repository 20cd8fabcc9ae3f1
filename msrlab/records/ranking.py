"""Ranks that compare like with like, when forecasters answered different questions.

Each score is fitted by least squares as its question's difficulty plus its forecaster's effect.
An adjusted score is what the forecaster would then average over all questions. People who
are linked by no chain of shared questions cannot be compared, and are ranked in separate leagues.
"""

from typing import Any, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Vector

# Scores that agree to this many decimals tie, whatever order they were summed in.
RANKED_DECIMALS = 10
MOST_STEPS = 2_000
LINKS_TRIED = 30  # For each person.


class Adjusted(NamedTuple):
    brier: Vector
    log: Vector
    league: Indices
    """Each person's, from 0 for the largest."""


class Scored(NamedTuple):
    """Each forecast's scores. The people's come before the pools'."""

    who: Indices
    question: Indices
    brier: Vector
    log: Vector


def adjusted(scored: Scored, people: int, brier: Vector, log: Vector, counts: Vector) -> Adjusted:
    """The first `people` forecasters settle the difficulties. The rest are pools."""
    from scipy.sparse import coo_array

    who, question, briers, logs = scored
    own = int(counts[:people].sum())
    cells, shape = (question[:own], who[:own]), (question.max() + 1, people)
    answers = coo_array((np.ones(own), cells), shape)
    league, of_question = _leagues(answers)
    asked = of_question >= 0

    def fitted(scores: Vector, means: Vector) -> Vector:
        weights, known = answers, scores[:own]
        if not (finite := np.isfinite(known)).all():
            weights, known = (
                coo_array((finite * 1.0, cells), shape),
                np.where(finite, known, 0),
            )
        difficulty = _difficulty(weights, who[:own], question[:own], known)
        usual = np.full(len(counts), difficulty[asked].mean())
        by_league = np.bincount(of_question[asked], difficulty[asked])
        usual[:people] = (by_league / np.bincount(of_question[asked]))[league]
        return np.asarray(means + usual - np.bincount(who, difficulty.take(question)) / counts)

    return Adjusted(fitted(briers, brier), fitted(logs, log), league)


def _leagues(answers: Any) -> tuple[Indices, Indices]:
    """The league of each person, and of each question; -1 for one that nobody answered."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    (questions, people), (question, who) = answers.shape, answers.coords
    somebody = np.full(questions, -1)
    somebody[question] = who
    for step in (1 + len(who) // (LINKS_TRIED * people), 1):  # A few links mostly join everybody.
        links = somebody.take(question[::step]), who[::step]
        graph = coo_array((np.ones(len(links[0])), links), (people, people))
        count, linked = connected_components(graph, directed=False)
        if count == 1 or step == 1:
            break
    league = np.argsort(-np.bincount(linked), kind="stable").argsort()[linked]
    return league, np.where(somebody < 0, -1, league[somebody])


def _difficulty(answers: Any, who: Indices, question: Indices, scores: Vector) -> Vector:
    """Solves the normal equations for the people's effects, with the questions' eliminated."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    questions, people = answers.shape
    by_question = np.maximum(answers @ np.ones(people), 1)
    by_person = np.maximum(np.ones(questions) @ answers, 1)
    means, across = np.bincount(question, scores, questions) / by_question, answers.T

    def normal(effects: Vector) -> Vector:
        return np.asarray(by_person * effects - across @ (answers @ effects / by_question))

    effects, _ = cg(
        LinearOperator((people, people), normal, dtype=float),
        np.bincount(who, scores, people) - across @ means,
        rtol=0,
        atol=1e-11 * np.linalg.norm(by_person),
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
