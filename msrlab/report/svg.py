"""Small charts as SVG, for a page that must open offline and run no script."""

import math
from collections.abc import Iterable, Sequence

from msrlab.report.text import as_html

LETTER = 7.0  # Roughly, the width of one in pixels.
LINE = 16.0
Spot = tuple[float, float]
DUST = 1e-9  # Less than this is a rounding error.
FINEST = 1e-5  # The narrowest range that is worth an axis, as a share of its values.


def flat(values: Sequence[float]) -> bool:
    """Whether an axis that just held them would show nothing, or only rounding errors."""
    low, high = min(values, default=0.0), max(values, default=0.0)
    return high - low <= max(DUST, FINEST * abs(high))


def widened(values: Sequence[float], unit: float = 1.0) -> tuple[float, float]:
    """Their range. If it is flat, a tenth to each side, or from 0 to `unit` if all are 0."""
    low, high = min(values, default=0.0), max(values, default=0.0)
    if not flat(values):
        return low, high
    size = abs(high)
    return (low - size / 10, high + size / 10) if size > DUST else (0.0, unit)


class Axis:
    """A linear scale from data to pixels, with round ticks."""

    def __init__(self, values: Iterable[float], start: float, end: float) -> None:
        low, high = widened([*values])
        margin = 0.06 * (high - low)
        self.low, self.high, self.start, self.end = low - margin, high + margin, start, end

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / max(2, abs(self.end - self.start) / 55)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self(count * step), f"{count * step:,.10g}") for count in counts]


class Drawing:
    def __init__(self, width: float, height: float, title: str) -> None:
        self._size, self._title = (width, height), title
        self._parts: list[str] = []
        self._taken: list[tuple[float, float, float]] = []  # Left, right and middle height.

    def line(
        self, spots: Sequence[Spot], colour: str, width: float = 1.5, opacity: float = 1
    ) -> None:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in spots)
        self._parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}" '
            f'opacity="{opacity}"/>'
        )

    def dot(self, spot: Spot, colour: str, tip: str, *, filled: bool = True) -> None:
        self._taken.append((spot[0] - 5, spot[0] + 5, spot[1]))
        self._parts.append(
            f'<circle cx="{spot[0]:.1f}" cy="{spot[1]:.1f}" r="4.5" stroke="{colour}" '
            f'stroke-width="2" fill="{colour if filled else "Canvas"}">'
            f"<title>{as_html(tip)}</title></circle>"
        )

    def text(
        self, spot: Spot, text: str, anchor: str = "start", colour: str = "currentColor"
    ) -> None:
        self._parts.append(
            f'<text x="{spot[0]:.1f}" y="{spot[1] + 4.5:.1f}" text-anchor="{anchor}" '
            f'fill="{colour}">{as_html(text)}</text>'
        )

    def label(self, spot: Spot, text: str) -> None:
        """Text beside `spot`, in the nearest free place. In a crowd it is left out."""
        length = LETTER * len(text)
        for rise in (-12, 12, -28, 28, -44, 44):
            for left in (spot[0] + 8, spot[0] - 8 - length):
                y, right = spot[1] + rise, left + length
                inside = left >= 70 and right <= self._size[0] and 8 <= y <= self._size[1] - 52
                if inside and not any(
                    left < end and start < right and abs(y - at) < LINE - 5
                    for start, end, at in self._taken
                ):
                    self._taken.append((left, right, y))
                    on_right = left > spot[0]
                    self.text(
                        (left if on_right else right, y), text, "start" if on_right else "end"
                    )
                    return

    def across(self, x: Axis, top: float, bottom: float, title: str) -> None:
        for at, text in x.ticks():
            self.line([(at, top), (at, bottom)], "currentColor", 1, 0.12)
            self.text((at, bottom + 12), text, "middle")
        self.text(((x.start + x.end) / 2, bottom + 32), title, "middle")

    def upward(self, y: Axis, left: float, right: float, title: str) -> None:
        for at, text in y.ticks():
            self.line([(left, at), (right, at)], "currentColor", 1, 0.12)
            self.text((left - 6, at), text, "end")
        self.text((0, 8), title)

    def svg(self) -> str:
        width, height = self._size
        return (
            f'<svg role="img" aria-label="{as_html(self._title)}" width="{width:g}" '
            f'height="{height:g}" viewBox="0 0 {width:g} {height:g}" font-size="13">'
            f"{''.join(self._parts)}</svg>"
        )
