"""An honest party's best reply: what one member would do, while the rest do as they did."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.exchange.errors import InputError
from msrlab.scenario.groups import ONE_MEMBER
from msrlab.scenario.metrics import BY_GROUP
from msrlab.studies.batches import Batch, run_batch
from msrlab.studies.climb import Point, apart, first_highest
from msrlab.studies.equilibrium.choices import STAYING_OUT, Choice
from msrlab.studies.equilibrium.deviant import WithDeviant
from msrlab.studies.equilibrium.dynamics import Profile, Prospects, Reply
from msrlab.studies.equilibrium.game import (
    MEASURING,
    SEARCHING,
    SEARCHING_AFRESH,
    Game,
    Rise,
    Seeds,
)
from msrlab.studies.search import along, share_along

Values: TypeAlias = tuple[float, ...]

STEPS, EXACT_STEPS = 8, 32  # Along each range, before looking closer.
HALVINGS, EXACT_HALVINGS = 3, 6
MOST_CROSSED = 3  # With more keys, their ends and middles are too many to cross.
FINALISTS, APART = 3, 0.05
WIDE = 0.1  # Of the gain. A regret that is less sure than this is measured on more seeds.


class Change(NamedTuple):
    """By one member."""

    joins: bool  # Whether it had stayed out.
    values: Values | None  # None to stay out.
    first: bool = False  # Of those who come together. Otherwise it is the last.


class HonestParty:
    def __init__(self, game: Game, place: int) -> None:
        self._game, self._place, self.options = game, place, game.options[place]
        self._gains, self.reply = cache(self._run), cache(self._reply)

    def _seeds(self, purpose: int) -> Seeds:
        game = self._game
        replications = game.spec.adapt[self.options.agent].replications
        return game.seeds(purpose, replications, game.method.block)

    def _reply(self, own: Choice, prospects: Prospects) -> Reply:
        """Members first mend their settings, and only then leave or join."""
        seeds = self._seeds(SEARCHING)
        for joins in self._places(own):
            changes = self._finalists(own, prospects, joins, SEARCHING)
            rises = {change: self._rise(own, prospects, change, seeds.final) for change in changes}
            best, rise = max(rises.items(), key=lambda each: each[1].rank)
            if rise.is_in_doubt:
                rise = self._rise(own, prospects, best, seeds.decider)
                rise = rise._replace(margin=rise.margin / 2)  # It has led on other seeds already.
            if not rise.is_clear:
                continue
            values, count = best.values, own.taking_part
            if values is None or joins:
                values = own.values if count or values is None else values
                count = self._room(own, prospects, values, joins)
            return Reply(Choice(values, count) if count else STAYING_OUT, rise.share)
        return Reply(own, 0.0)

    def gain(self, profile: Profile, other: Choice) -> float:
        own, seeds = profile[self._place], self._seeds(SEARCHING).final
        changes = [Change(False, other.values)] if own.taking_part and other.taking_part else []
        if other.taking_part != own.taking_part:
            joins = other.taking_part > own.taking_part
            changes.append(Change(joins, other.values if joins else None))
        rises = (self._rise(own, ((profile, 1.0),), change, seeds).rank for change in changes)
        return max(rises, default=0.0)

    def partway(self, own: Choice, other: Choice, step: float) -> tuple[Choice, Vector]:
        more = other.taking_part - own.taking_part
        count = own.taking_part + int(math.copysign(math.ceil(step * abs(more)), more))
        start, end = (
            np.array(self._point(values))
            for values in (own.values or other.values, other.values or own.values)
        )
        choice = Choice(self._values(tuple(start + step * (end - start))), count)
        return choice if count else STAYING_OUT, np.append(end - start, more / self.options.members)

    def alternatives(self, own: Choice, prospects: Prospects) -> list[tuple[Choice, Rise]]:
        """For one member, as a search on new seeds ranks them, and measured on others again."""
        ranked_on, measured_on = self._seeds(SEARCHING_AFRESH).final, self._seeds(MEASURING)
        changes = [
            change
            for joins in self._places(own)
            for change in self._finalists(own, prospects, joins, SEARCHING_AFRESH)
        ]
        if own.taking_part > 1 and self.options.come_together:
            changes += self._finalists(own, prospects, False, SEARCHING_AFRESH, first=True)
        changes.sort(key=lambda change: -self._rise(own, prospects, change, ranked_on).rank)
        found = []
        for change in changes:
            rise = self._rise(own, prospects, change, measured_on.final)
            if min(rise.margin, rise.mean + rise.margin) > WIDE * rise.size:
                rise = self._rise(own, prospects, change, measured_on.decider)
            found.append((STAYING_OUT if change.values is None else Choice(change.values, 1), rise))
        return found

    def _places(self, own: Choice) -> list[bool]:
        """Whether there is a member who takes part, and one who might join."""
        return [False] * (own.taking_part > 0) + [True] * (own.taking_part < self.options.members)

    def _room(self, own: Choice, prospects: Prospects, values: Values, joins: bool) -> int:
        """How many take part once enough have joined, or left, for the last to be content."""

        def is_too_many(count: int) -> bool:
            leaving = Change(False, None)
            rise = self._rise(
                Choice(values, count), prospects, leaving, self._seeds(SEARCHING).final
            )
            return rise.mean >= 0 if joins else rise.mean > 0

        now = own.taking_part
        counts = range(now + 2, self.options.members + 1) if joins else range(1, now)
        return counts.start + bisect_left(counts, True, key=is_too_many) - 1

    def _finalists(
        self, own: Choice, prospects: Prospects, joins: bool, purpose: int, first: bool = False
    ) -> list[Change]:
        seeds, heights = self._seeds(purpose).scan, dict[Point, float]()

        def height(point: Point) -> float:
            if point not in heights:
                change = Change(joins, self._values(point), first)
                heights[point] = self._rise(own, prospects, change, seeds).rank
            return heights[point]

        def highest(points: list[Point]) -> Point:
            heights = [max(height(point), -1e300) for point in points]
            return points[first_highest([min(each, 1e300) for each in heights])]

        keys = len(self.options.ranges)
        start = self._point(own.values) if own.taking_part else (0.5,) * keys
        crossed = itertools.product((0.0, 0.5, 1.0), repeat=keys) if keys <= MOST_CROSSED else ()
        best, exact = highest([start, *crossed]), self._game.exact
        steps, halvings = (EXACT_STEPS, EXACT_HALVINGS) if exact else (STEPS, HALVINGS)
        for axis in [*range(keys)] * (2 if exact and keys > 1 else 1):
            best = highest([best, *_moved(best, axis, [at / steps for at in range(steps + 1)])])
            for step in (1 / steps / 2**n for n in range(1, halvings + 1)):
                best = highest([best, *_moved(best, axis, [best[axis] - step, best[axis] + step])])
        points = [p for p in dict.fromkeys([best, *heights]) if joins or p != start]
        finalists = [self._values(point) for point in apart(points, height, APART)[:FINALISTS]]
        return [Change(joins, each, first) for each in [*finalists, *[None] * (not joins)]]

    def _point(self, values: Values) -> Point:
        ranges = zip(self.options.ranges.items(), values, strict=True)
        return tuple(share_along(key, ends, value) for (key, ends), value in ranges)

    def _values(self, point: Point) -> Values:
        """Rounded, so that a value which went to a point and back is the same."""
        return tuple(
            min(max(float(f"{along(key, ends, float(share)):.12g}"), ends.low), ends.high)
            for (key, ends), share in zip(self.options.ranges.items(), point, strict=True)
        )

    def _rise(self, own: Choice, prospects: Prospects, change: Change, seeds: range) -> Rise:
        others = own.taking_part - (not change.joins)
        rest, place = Choice(own.values, others) if others else STAYING_OUT, self._place

        def gains(values: Values | None) -> list[Vector]:
            profiles = ((*met[:place], rest, *met[place + 1 :]) for met, _ in prospects)
            return [self._gains(profile, values, change.first, seeds) for profile in profiles]

        before = gains(None if change.joins else own.values)
        return Rise.between(prospects, before, gains(change.values))

    def _run(self, profile: Profile, values: Values | None, first: bool, seeds: range) -> Vector:
        """One member's gain in each block. In `profile`, its party stands for the other members."""
        game, options, name = self._game, self.options, self.options.agent
        # No price is judged, and no run is made again without the attack.
        focus = game.cell.focus._replace(market=None, attacker=None)
        cell = replace(game.cell, settings=game.cell.settings | game.settings(profile), focus=focus)
        if options.members == 1:
            alone = STAYING_OUT if values is None else Choice(values, 1)
            cell = replace(cell, settings=cell.settings | options.settings(alone))
        else:
            cell = WithDeviant(
                **vars(cell),
                agent=name,
                first=first,
                others=options.members - 1,
                others_taking_part=profile[self._place].taking_part,
                own=options.own_settings(values or ()) | {"absent": int(values is None)},
            )
            name += ONE_MEMBER
        metrics = [*game.method.metrics, *(f"{kind}.{name}" for kind in BY_GROUP)]
        method = game.method._replace(metrics=metrics, own_metrics={})
        try:
            batch = Batch.unpacked(run_batch(cell, game.tactics(profile), seeds, method, ()))
        except InputError:  # Two ranges may allow what the scenario does not, as leaving too soon.
            return np.full(len(seeds[:: method.block]), np.nan)
        return batch.values[:: method.block, metrics.index(f"gain.{name}")].copy()


def _moved(point: Point, axis: int, shares: list[float]) -> Iterator[Point]:
    return ((*point[:axis], share, *point[axis + 1 :]) for share in shares if 0 <= share <= 1)
