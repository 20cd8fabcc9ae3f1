"""Words on figures."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise, takewhile
from operator import eq

from msrlab.report.text import instant, printable

LETTER = 6.6  # Roughly, the width of one in pixels.
LINE = 15


def in_market(name: str) -> str:
    return f"market {name}"


def for_outcomes(*names: str) -> str:
    return f"outcome{'s' if len(names) > 1 else ''} {', '.join(names)}"


def at_time(time: float) -> str:
    return f"time {instant(time)}"


def shortened(names: Sequence[str], most: int) -> list[str]:
    """Each in about `most` letters. What is cut is never what tells it from the others."""
    names = [" ".join(printable(name).split()) for name in names]
    names = _without_common_words(names, most)
    ranked = sorted(set(names))
    shared = dict.fromkeys(ranked, 0)
    for pair in pairwise(ranked):
        alike = sum(1 for _ in takewhile(lambda both: eq(*both), zip(*pair, strict=False)))
        for name in pair:
            shared[name] = max(shared[name], alike)
    cut = [_around(name, shared[name], most) for name in names]
    counts = Counter(cut)
    return [f"{each} ({n})" if counts[each] > 1 else each for n, each in enumerate(cut, 1)]


def _without_common_words(names: list[str], most: int) -> list[str]:
    """Each run of words that all names have is cut to its start, by no more than is needed."""
    if len(names) < 2 or max(map(len, names)) <= most:
        return names
    common = set(names[0].split()).intersection(*(name.split() for name in names))
    runs = [
        [(shared, " ".join(words)) for shared, words in groupby(name.split(), common.__contains__)]
        for name in names
    ]
    for kept in range(most, 2, -1):
        names = [
            " ".join(_around(text, 0, kept + 1) if shared else text for shared, text in parts)
            for parts in runs
        ]
        if max(map(len, names)) <= most:
            break
    return names


def _around(name: str, place: int, most: int) -> str:
    """Its start, and the part about `place`."""
    half = most // 2
    if len(name) <= most:
        return name
    if place <= max(0, most - 5):
        return f"{name[: most - 1]}…"
    start = min(max(name.rfind(" ", 0, place) + 1, place - half + 3), len(name) - half)
    start = name.find(" ", start - 1, place) + 1 or start  # At a word, if one starts in time.
    end = "…" if start + half < len(name) else ""
    return f"{name[: half - 1].rsplit(' ', 1)[0]}…{name[start : start + half]}{end}"


def wrapped(names: Sequence[str], width: int, lines: int = 2) -> list[list[str]]:
    """Each on about so many lines of `width` letters, broken after its commas if they allow."""

    def broken(name: str) -> list[str]:
        parts = name.replace(", ", ",\n").splitlines()
        if len(name) > width and len(parts) <= lines and max(map(len, parts)) <= width:
            return parts
        return textwrap.wrap(name, width) or [""]

    return [broken(name) for name in shortened(names, width * lines)]
