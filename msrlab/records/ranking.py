"""Ranks that compare like with like, when forecasters answered different questions.

Each score is fitted by least squares as its question's difficulty plus its forecaster's effect.
An adjusted score is what the forecaster would then average over all questions. People who
are linked by no chain of shared questions cannot be compared, and are ranked in separate leagues.
"""

from typing import Any, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Vector
from msrlab.records.record import Record

# Scores that agree to this many decimals tie, whatever order they were summed in.
RANKED_DECIMALS = 10
MOST_STEPS = 2_000
LINKS_TRIED = 30  # For each person.


class Adjustment(NamedTuple):
    """What is added to each forecaster's mean scores."""

    brier: Vector
    log: Vector
    league: Indices
    """Each person's, from 0 for the largest."""


class Sums(NamedTuple):
    """Of the people's finite scores."""

    by_person: Vector
    by_question: Vector
    infinite: tuple[Indices, Indices] = (np.zeros(0, np.int64), np.zeros(0, np.int64))
    """The question and the person of each score that they leave out."""


def adjustment(record: Record, people: int, brier: Sums, log: Sums) -> Adjustment:
    """The first `people` forecasters settle the difficulties. The rest are pools."""
    from scipy.sparse import coo_array

    own = [part for part in record.parts if len(part.who) and part.who[0] < people]
    pools = [part for part in record.parts if len(part.who) and part.who[0] >= people]
    question = np.concatenate([part.question for part in own], dtype=np.int32)
    who, shape = np.concatenate([p.who for p in own], dtype=np.int32), (len(record.answers), people)
    answers: Any = coo_array((np.ones(len(who)), (question, who)), shape)
    counts = answers @ np.ones(people), np.ones(shape[0]) @ answers
    league, of_question = _leagues(answers)
    asked = of_question >= 0

    def corrections(sums: Sums) -> Vector:
        difficulty = _difficulty(answers, counts, sums)
        by_league = np.bincount(of_question[asked], difficulty[asked])
        usual = (by_league / np.bincount(of_question[asked]))[league]
        of_pools = [difficulty[asked].mean() - difficulty[pool.question].mean() for pool in pools]
        return np.append(usual - difficulty @ answers / counts[1], of_pools)

    return Adjustment(corrections(brier), corrections(log), league)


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


def _difficulty(answers: Any, counts: tuple[Vector, Vector], sums: Sums) -> Vector:
    """Solves the normal equations for the people's effects, with the questions' eliminated."""
    from scipy.sparse import coo_array, diags_array
    from scipy.sparse.linalg import LinearOperator, aslinearoperator, cg

    questions, people = answers.shape
    infinite = coo_array((np.ones(len(sums.infinite[0])), sums.infinite), answers.shape)
    finite, across = (
        aslinearoperator(whole) - aslinearoperator(part)
        for whole, part in ((answers, infinite), (answers.T, infinite.T))
    )
    by_question = np.maximum(counts[0] - infinite @ np.ones(people), 1)
    by_person = np.maximum(counts[1] - np.ones(questions) @ infinite, 1)
    means = sums.by_question / by_question

    def normal(effects: Vector) -> Vector:
        return np.asarray(by_person * effects - across @ (finite @ effects / by_question))

    effects, _ = cg(
        LinearOperator((people, people), normal, dtype=float),
        sums.by_person - across @ means,
        rtol=0,
        atol=1e-11 * np.linalg.norm(by_person),
        maxiter=MOST_STEPS,
        M=diags_array(1 / by_person),
    )
    return np.asarray(means - finite @ effects / by_question)


def ranks(scores: Vector, league: Indices, ranked: Flags) -> list[int | None]:
    """1 for the lowest in each league. Ties share the better rank."""
    _, order = np.unique(scores.round(RANKED_DECIMALS), return_inverse=True)
    keys = league * len(scores) + order
    ordered = np.sort(keys[ranked])
    places = np.searchsorted(ordered, keys) - np.searchsorted(ordered, league * len(scores)) + 1
    return [place if has else None for place, has in zip(places.tolist(), ranked, strict=True)]
