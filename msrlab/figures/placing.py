"""Places for the labels of points, so that none lies on a point or on another label."""

from collections.abc import Sequence
from typing import NamedTuple

from msrlab.figures.labels import LETTER, LINE

DOT = 7  # Half the size of a point, in pixels.


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class Offset(NamedTuple):
    """Of a label's near end and its middle height from its point."""

    dx: float
    dy: float


def offsets(
    spots: Sequence[tuple[float, float]], texts: Sequence[str], size: tuple[int, int], reach: int
) -> list[Offset | None]:
    """The first labels choose first. None where there is no room within `reach` lines.

    Each stands off a corner, so that the point's own intervals do not run through it.
    """
    taken = [Box(x - DOT, y - DOT, x + DOT, y + DOT) for x, y in spots]
    found: list[Offset | None] = []
    for (x, y), text in zip(spots, texts, strict=False):
        length, free = LETTER * len(text) + 3, {}
        for rise in (side * (DOT + LINE * (n + 0.5)) for n in range(reach) for side in (1, -1)):
            for dx, left in ((DOT, x + DOT), (-DOT, x - DOT - length)):
                box = Box(left, y + rise - LINE / 2, left + length, y + rise + LINE / 2)
                inside = min(box) >= 0 and box.right <= size[0] and box.bottom <= size[1]
                if inside and not any(map(box.meets, taken)):
                    free[Offset(dx, rise)] = box
        found.append(nearest := next(iter(free), None))
        taken += [free[nearest]] if nearest else []
    return found
