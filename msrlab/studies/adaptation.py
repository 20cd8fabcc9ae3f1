"""Letting the attack depend on the uncertain values, which the attacker knows.

A search for every replication would take too long. So the search is made in a few situations,
and each replication gets whichever of their attacks, or a blend of two, is predicted to gain most.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from msrlab.scenario.study import Attack, Uncertain, fitted_to
from msrlab.studies.attack_forms import ANY_PRICE
from msrlab.studies.batches import shares_drawn
from msrlab.studies.cells import Cell, Settings, at_quantiles
from msrlab.studies.search import Trials
from msrlab.studies.tactics import STAYS_OUT, Tactics, features

DRAWS_FOR_EACH_WEIGHT = 8
BLENDS = (0.25, 0.5, 0.75)


def situations(uncertain: int) -> list[list[float]]:
    """Where in the uncertain ranges to search: the middle first, then along each range."""
    along = (0.02, 0.2, 0.8, 0.98) if uncertain == 1 else (0.05, 0.95)
    return [[0.5] * uncertain] + [
        [share if index == moved else 0.5 for index in range(uncertain)]
        for moved in range(uncertain)
        for share in along
    ]


def adapt(
    cell: Cell,
    spec: Attack,
    searches: Sequence[Tactics],
    uncertain: Mapping[str, Uncertain],
    first_seed: int,
    trials: Trials | None = None,
) -> bytes:
    """Try the attacks on draws of the search's own, and fit each one's gain to the values drawn."""
    tactics, best = _following_the_threshold(spec, searches, uncertain)
    found = [searches[0].attacks[STAYS_OUT], best[0], *_repertoire(best, len(uncertain))]
    tactics = tactics._replace(attacks=list({repr(attack): attack for attack in found}.values()))
    trials, terms, gains = trials or Trials(cell), [], []
    count = DRAWS_FOR_EACH_WEIGHT * len(features(uncertain, [0.5] * len(uncertain)))
    for seed in range(first_seed - count, first_seed):
        drawn = at_quantiles(uncertain, shares := shares_drawn(uncertain, seed))
        attacks = (tactics.settings(at, drawn) for at in range(len(tactics.attacks)))
        row = np.array([trials.gains(drawn | attack, [seed])[0] for attack in attacks])
        if np.isfinite(row).all():
            terms.append(features(uncertain, shares))
            gains.append(row - row[STAYS_OUT])
    tactics = tactics._replace(
        gains=_fitted(terms, gains) if terms else [],
        on_bound={key: end for each in searches for key, end in each.on_bound.items()},
        tried=sum(each.tried for each in searches),
        failures=[*(failure for each in searches for failure in each.failures), *trials.failures],
    )
    return json.dumps(tactics).encode()


def _following_the_threshold(
    spec: Attack, searches: Sequence[Tactics], uncertain: Mapping[str, Uncertain]
) -> tuple[Tactics, list[Settings]]:
    """Also each situation's best attack, with its aim moved to suit the middle threshold."""
    aim, threshold = (f"agents.{spec.agent}.{key}" for key in ("push_to", "threshold"))
    best = [each.attacks[-1] for each in searches]
    if threshold not in uncertain:
        return searches[0], best
    at = [at_quantiles(uncertain, shares)[threshold] for shares in situations(len(uncertain))]
    ends = spec.bounds.get(aim, ANY_PRICE)
    return searches[0]._replace(follows=(aim, threshold, at[0], ends.low, ends.high)), [
        attack | {aim: at[0] + (attack[aim] - own)}
        if isinstance(attack.get(aim), float)
        else attack
        for attack, own in zip(best, at, strict=True)
    ]


def _fitted(terms: Sequence[Sequence[float]], gains: Sequence[Any]) -> list[list[float]]:
    """Least squares, with less weight on draws whose gains are large, and so are noisy."""
    size = np.abs(gains).max(axis=1, keepdims=True)
    noise = size + (np.median(size) or 1.0)
    weights = np.linalg.lstsq(np.array(terms) / noise, np.array(gains) / noise, rcond=1e-9)[0]
    fitted: list[list[float]] = weights.T.tolist()
    return fitted


def _repertoire(best: Sequence[Settings], uncertain: int) -> Iterator[Settings]:
    """Each situation's attack, and blends of like ones that are neighbours along a range."""
    places = situations(uncertain)
    for axis in range(uncertain):
        line = [at for at, place in enumerate(places) if at == 0 or place[axis] != 0.5]
        attacks = [best[at] for at in sorted(line, key=lambda at: places[at][axis])]
        yield from attacks
        for one, other in pairwise(attacks):
            if [*map(type, one.values()), *one] == [*map(type, other.values()), *other]:
                for share in BLENDS:
                    yield {key: _blend(key, one[key], other[key], share) for key in one}


def _blend(key: str, one: Any, other: Any, share: float) -> Any:
    if one == other:
        return one
    start, end = np.ravel([one, other]).tolist()
    return fitted_to(key, start + share * (end - start))
