"""One cell as a game: who plays, on which seeds, and how a gain is told from chance."""

import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.scenario.study import Study
from msrlab.studies.batches import Method
from msrlab.studies.cells import Cell, Settings
from msrlab.studies.equilibrium.choices import Options
from msrlab.studies.equilibrium.dynamics import Profile, Prospects
from msrlab.studies.intervals import Moments
from msrlab.studies.tactics import AS_WRITTEN, Tactics

# Each purpose has seeds of its own, this far below the study's.
SEARCHING, SEARCHING_AFRESH, MEASURING = 300_000, 600_000, 900_000
MOST_SEEDS = 250_000  # For each purpose.
FEWEST_BLOCKS = 4
NEGLIGIBLE, WORTH_DECIDING = 1e-5, 0.02  # Of a party's gain.


class Seeds(NamedTuple):
    scan: range
    final: range  # For the best few of the scan.
    decider: range  # For a gain that may be chance, and may also be large.


@dataclass(frozen=True)
class Attacks:
    """The attacker's action. Two are the same if they make the same attacks."""

    made: str
    tactics: Tactics = field(compare=False)

    @classmethod
    def of(cls, tactics: Tactics) -> "Attacks":
        made = (tactics.attacks, tactics.gains) if tactics.gains else tactics.attacks[tactics.usual]
        return cls(repr(made), tactics)


@dataclass(frozen=True)
class Game:
    """A profile has a choice for each of `options`, and then the attacker's, if it adapts."""

    cell: Cell
    spec: Study
    options: list[Options]
    method: Method
    first_seed: int
    exact: bool  # Whether every seed gives the same gains.

    def settings(self, profile: Profile) -> Settings:
        chosen = (options.settings(profile[at]) for at, options in enumerate(self.options))
        return {key: value for settings in chosen for key, value in settings.items()}

    def tactics(self, profile: Profile) -> Tactics:
        return profile[-1].tactics if self.spec.attack else AS_WRITTEN

    def seeds(self, purpose: int, replications: int, block: int) -> Seeds:
        """Each part has whole blocks, and four times as many as the one before."""
        start = self.first_seed - purpose
        if self.exact:
            return Seeds(*[range(start, start + 1)] * 3)
        count = block * max(FEWEST_BLOCKS, math.ceil(replications / block))
        last = start + min(21 * count, MOST_SEEDS - MOST_SEEDS % block)
        ends = start, start + count, start + 5 * count, last
        return Seeds(*itertools.starmap(range, itertools.pairwise(ends)))


class Rise(NamedTuple):
    """What a change adds to a party's gain. NaN if its runs failed."""

    mean: float
    margin: float
    size: float  # Of the gain itself.

    @classmethod
    def between(cls, prospects: Prospects, *gains: list[Vector]) -> "Rise":
        """From the gains before and after, each by prospect and block."""
        chances = [chance for _, chance in prospects]
        with np.errstate(invalid="ignore"):
            before, after = (np.dot(chances, each) for each in gains)
            rises = np.where(before == after, 0.0, after - before)
        (moments := Moments(1)).add(rises[:, None], np.arange(len(rises)))
        # Prospect by prospect, since a party that mixes may gain nothing on average.
        sizes = np.abs(np.where(np.isfinite(gains), gains, 0.0).mean(axis=2)) @ chances
        return cls(
            float(moments.mean[0]), float(np.nan_to_num(moments.margin[0])), float(sizes.max())
        )

    @property
    def rank(self) -> float:
        return -math.inf if math.isnan(self.mean) else self.mean

    @property
    def is_clear(self) -> bool:
        return self.mean > self.margin + NEGLIGIBLE * self.size + 1e-9

    @property
    def is_in_doubt(self) -> bool:
        return self.mean > 0 and not self.is_clear and self.margin > WORTH_DECIDING * self.size

    @property
    def share(self) -> float:
        return self.mean / max(self.size, 1e-9) if self.is_clear else 0.0
