"""Best replies in turn, then smaller steps if they overshoot, then a mixture if they still circle.

Nothing here knows of markets, so it can be checked against a game's whole table.
"""

import itertools
import math
from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from msrlab.exchange.arrays import Vector

Profile: TypeAlias = tuple[Any, ...]  # An action for each party.
Mixture: TypeAlias = tuple[tuple[Any, float], ...]  # One party's actions, with their chances.
Prospects: TypeAlias = tuple[tuple[Profile, float], ...]
State: TypeAlias = Literal["settled", "mixed", "unsettled"]

FULL_ROUNDS, DAMPED_ROUNDS, MIXING_ROUNDS = 12, 24, 10
GROWTH, SMALLEST_STEP = 1.25, 1e-3
NEAR = 0.005  # Of a party's gain: the most that it may forgo where replies never quite stop.
LARGEST_TABLE = 200
LEAST_CHANCE = 1e-4
STARTS = 12


class Reply(NamedTuple):
    action: Hashable  # The present one, unless another is clearly better.
    regret: float  # As a share of the party's gain.


class Party(Protocol):
    def reply(self, own: Any, prospects: Prospects) -> Reply:
        """`prospects` are the profiles that it may meet, each with `own` in its place."""

    def gain(self, profile: Profile, other: Any) -> float:
        """What one member gains by changing alone to the `other` action."""

    def partway(self, own: Any, other: Any, step: float) -> tuple[Hashable, Vector]:
        """The action this share of the way to the other, and the direction in which that lies."""


class Solution(NamedTuple):
    state: State
    mixtures: list[Mixture]  # The likeliest action first.
    circle: list[Profile]  # Where best replies went round. Empty if they settled.


def solve(parties: Sequence[Party], start: Profile) -> Solution:
    path, stopped = _follow(parties, start, FULL_ROUNDS, damped=False)
    if stopped:
        return Solution("settled", _pure(path[-1]), [])
    circle = _circle(path)
    path, stopped = _follow(parties, path[-1], DAMPED_ROUNDS, damped=True)
    last = list(dict.fromkeys(reversed(path)))[: 2 * len(parties)]
    found = [(_replies(parties, _pure(each))[1], _pure(each)) for each in last[: 2 - stopped]]
    if min(regret for regret, _ in found) > NEAR:
        found += _mixed(parties, [*circle, *last])
    regret, best = min(found, key=lambda each: each[0])
    if regret <= NEAR and all(len(mixture) == 1 for mixture in best):
        return Solution("settled", best, [])
    return Solution("mixed" if regret <= NEAR else "unsettled", best, circle)


def prospects_of(mixtures: Sequence[Mixture], place: int, own: Any) -> Prospects:
    """What the party in this place may meet when it takes its `own` action."""
    given = [((own, 1.0),) if at == place else each for at, each in enumerate(mixtures)]
    return tuple(
        (tuple(action for action, _ in drawn), math.prod(chance for _, chance in drawn))
        for drawn in itertools.product(*given)
    )


def _pure(profile: Profile) -> list[Mixture]:
    return [((action, 1.0),) for action in profile]


def _follow(
    parties: Sequence[Party], start: Profile, rounds: int, *, damped: bool
) -> tuple[list[Profile], bool]:
    """Each profile on the way, and whether it ended because nobody would move.

    A whole group that takes one member's best reply overshoots, so a step that turns is halved.
    """
    path, ends = [start], {start}
    steps, headings = [0.5] * len(parties), [np.zeros(0)] * len(parties)
    for _ in range(rounds):
        moved = False
        for place, party in enumerate(parties):
            profile = path[-1]
            action = party.reply(own := profile[place], ((profile, 1.0),)).action
            if action == own:
                continue
            if damped:
                heading, before = party.partway(own, action, 1.0)[1], headings[place]
                if len(before) == len(heading):
                    steps[place] = min(steps[place] * (0.5 if heading @ before < 0 else GROWTH), 1)
                action, headings[place] = party.partway(own, action, steps[place])
            moved = True
            path.append((*profile[:place], action, *profile[place + 1 :]))
        if not moved:
            return path, True
        if min(steps) < SMALLEST_STEP or (path[-1] in ends and not damped):
            break
        ends.add(path[-1])
    return path, False


def _circle(path: list[Profile]) -> list[Profile]:
    """The last lap, or the end of the path if it never closed."""
    seen = [at for at, profile in enumerate(path[:-1]) if profile == path[-1]]
    return path[seen[-1] : -1] if seen else path[-2 * len(path[0]) :]


def _replies(
    parties: Sequence[Party], mixtures: Sequence[Mixture]
) -> tuple[list[list[Hashable]], float]:
    """Each party's replies, and the largest regret."""
    actions, regrets = [], []
    for place, (party, mixture) in enumerate(zip(parties, mixtures, strict=True)):
        replies = [party.reply(own, prospects_of(mixtures, place, own)) for own, _ in mixture]
        actions.append([reply.action for reply in replies])
        regrets.append(np.dot([r.regret for r in replies], [chance for _, chance in mixture]))
    return actions, max(regrets)


def _mixed(parties: Sequence[Party], seen: list[Profile]) -> list[tuple[float, list[Mixture]]]:
    """Mixtures with their regrets, by the double oracle (McMahan, Gordon and Blum 2003).

    It solves the game of the actions met so far, and adds the best replies to that solution.
    """
    actions, found = [list(dict.fromkeys(own)) for own in zip(*seen, strict=True)], []
    for _ in range(MIXING_ROUNDS):
        if math.prod(map(len, actions)) > LARGEST_TABLE:
            break
        mixtures = _solve_table(parties, actions)
        replies, regret = _replies(parties, mixtures)
        found.append((regret, mixtures))
        wider = [list(dict.fromkeys(a + b)) for a, b in zip(actions, replies, strict=True)]
        if regret <= NEAR or wider == actions:
            break
        actions = wider
    return found


def _solve_table(parties: Sequence[Party], actions: list[list[Any]]) -> list[Mixture]:
    """Least squares on what each action in use loses to each other one (after McKelvey 1998)."""
    from scipy.optimize import least_squares

    sizes, tables = [len(own) for own in actions], []
    for party, own in zip(parties, actions, strict=True):
        gains = [[party.gain(profile, b) for b in own] for profile in itertools.product(*actions)]
        table = np.reshape(gains, (*sizes, len(own)))
        largest = np.abs(table[np.isfinite(table)]).max(initial=0.0) or 1.0
        tables.append(np.nan_to_num(table / largest, posinf=1.0, neginf=-1.0))

    def split(weights: Vector) -> list[Vector]:
        return np.split(weights, np.cumsum(sizes)[:-1])

    def losses(weights: Vector) -> Vector:
        chances, everybody = split(weights), range(len(sizes))
        factors = [each for at in everybody for each in (chances[at], [at])]
        by_pair = (
            np.einsum(table, [*everybody, len(sizes)], *factors, [at, len(sizes)]).clip(0).ravel()
            for at, table in enumerate(tables)
        )
        return np.concatenate([*by_pair, [own.sum() - 1 for own in chances]])

    random, tries = np.random.default_rng(0), []
    for _ in range(STARTS):
        start = np.concatenate([random.dirichlet(np.ones(size)) for size in sizes])
        tries.append(least_squares(losses, start, bounds=(0, 1), gtol=1e-15, max_nfev=150))
        if tries[-1].cost < 1e-16:
            break
    mixtures = []
    for own, weights in zip(actions, split(min(tries, key=lambda t: t.cost).x), strict=True):
        used = [
            at for at in np.argsort(-weights.round(6), kind="stable") if weights[at] > LEAST_CHANCE
        ]
        mixtures.append(tuple((own[at], float(weights[at] / weights[used].sum())) for at in used))
    return mixtures
