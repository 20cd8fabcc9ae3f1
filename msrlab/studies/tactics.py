"""Which attack a cell's attacker makes."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from msrlab.studies.design import Settings

STAYS_OUT = 0  # Its place among the attacks of a search.


class Tactics(NamedTuple):
    """The attacker knows the values that the study can only guess, and adapts to them."""

    attacks: list[Settings]
    usual: int  # The best attack in the middle of the uncertain ranges.
    gains: list[list[float]]  # For each attack, its gain as weights on `features`; or empty.
    on_bound: dict[str, str]  # The keys, with "low" or "high", where a wider range might pay.
    tried: int
    failures: list[dict[str, Any]]

    def choose(self, shares: Sequence[float]) -> int:
        return int(np.argmax(np.dot(self.gains, features(shares)))) if self.gains else self.usual


AS_WRITTEN = Tactics([{}], 0, [], {}, 0, [])


def features(shares: Sequence[float]) -> list[float]:
    """The terms of a quadratic in where the uncertain values fall."""
    centred = [1.0, *(2 * share - 1 for share in shares)]
    return [one * other for one, other in combinations_with_replacement(centred, 2)]


def staying_out(agent: str) -> Settings:
    return {f"agents.{agent}.times": [], f"agents.{agent}.accounts": 1}
