"""Which attack a cell's attacker makes."""

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np

from msrlab.scenario.study import Uncertain, quantile
from msrlab.studies.cells import Settings
from msrlab.studies.climb import first_highest

STAYS_OUT = 0  # Its place among the attacks of a search.


class Tactics(NamedTuple):
    """The attacker knows the values that the study can only guess, and adapts to them."""

    attacks: list[Settings]
    usual: int  # The best attack in the middle of the uncertain ranges.
    gains: list[list[float]]  # For each attack, its gain as weights on `features`; or empty.
    on_bound: dict[str, str]  # The keys, with "low" or "high", where a wider range might pay.
    flat: list[str]  # The keys for which nearby values gain the same.
    tried: int
    failures: list[dict[str, Any]]
    # Where a threshold is uncertain, `push_to` moves with it: its key, the threshold's key, the
    # threshold that `attacks` are written for, and the least and the most that `push_to` may be.
    follows: tuple[str, str, float, float, float] | None = None

    def choose(self, uncertain: Mapping[str, Uncertain], shares: Sequence[float]) -> int:
        if not self.gains:
            return self.usual
        return first_highest(np.dot(self.gains, features(uncertain, shares)).tolist())

    def settings(self, attack: int, drawn: Settings) -> Settings:
        settings = self.attacks[attack]
        if self.follows is None or not isinstance(settings.get(self.follows[0]), float):
            return settings
        aim, threshold, middle, low, high = self.follows
        moved = drawn.get(threshold, middle) + (settings[aim] - middle)
        return settings | {aim: min(max(moved, low), high)}


AS_WRITTEN = Tactics([{}], 0, [], {}, [], 0, [])


def features(uncertain: Mapping[str, Uncertain], shares: Sequence[float]) -> list[float]:
    """A quadratic in where the values fall in their ranges, and terms linear in the values.

    The second kind matters for a stake: gains are linear in it, however skewed its law.
    """
    places = [1.0, *(2 * share - 1 for share in shares)]
    values = [
        quantile(law, share) / (abs(quantile(law, 0.1)) + abs(quantile(law, 0.9)) or 1.0)
        for law, share in zip(uncertain.values(), shares, strict=True)
    ]
    pairs = (*combinations_with_replacement(places, 2), *product(values, places))
    return [one * other for one, other in pairs]
