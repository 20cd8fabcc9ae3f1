"""Words and numbers as every report writes them."""

import math
from collections.abc import Iterator
from decimal import ROUND_CEILING, Context
from html import escape
from typing import NamedTuple

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

RARE = 0.001  # A probability this near to 0 or 1 is given more decimals.
DUST = 1e-12  # Rounding errors are smaller.
MOST_DECIMALS = 6


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a name cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def as_html(text: object) -> str:
    return escape(printable(str(text)))


def title_and_description(title: str, description: str) -> Iterator[Text]:
    if title:
        yield Text(printable(title), style="bold")
    if description:
        yield note(" ".join(description.split()))


def heading(title: str) -> Text:
    return Text(f"\n{printable(title)}", style="bold")


def note(text: str) -> Text:
    return Text(printable(text))


def table(*columns: str, words: tuple[int, ...] = (0,)) -> Table:
    """An empty table. Columns hold numbers, set to the right, except those listed in `words`."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(columns):
        justify = "left" if index in words else "right"
        grid.add_column(Text(printable(name)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    return grid


def add_row(grid: Table, *cells: str, style: str | None = None) -> None:
    grid.add_row(*(Text(printable(cell)) for cell in cells), style=style)


class Tabulated(NamedTuple):
    """A table already in words, for the terminal or a page."""

    columns: list[str]
    rows: list[list[str]]
    note: str = ""
    words: tuple[int, ...] = (0,)

    def rendered(self) -> Iterator[RenderableType]:
        grid = table(*self.columns, words=self.words)
        for row in self.rows:
            add_row(grid, *row)
        yield grid
        if self.note:
            yield note(self.note)


def amount(value: float | str | None, *, signed: bool = False) -> str:
    """Money or shares from a summary, with about as many digits as a reader can use."""
    if value is None:
        return "n/a"
    number = float(value)
    if not math.isfinite(number):
        return str(number)
    digits = 0 if abs(number) >= 1000 else 2 if abs(number) >= 0.1 else 4
    if round(number, digits) == 0:
        return "0"
    return f"{number:{'+' if signed else ''},.{digits}f}"


def percent(probability: float) -> str:
    """Near 0 or 1 it keeps two digits of the distance, so that a rare outcome can be read."""
    digits = decimals(probability)
    if digits > MOST_DECIMALS:
        return "<0.00001%" if probability < RARE else ">99.99999%"
    return f"{100 * probability:.{digits}f}%"


def decimals(probability: float) -> int:
    """How many a percentage needs."""
    distance = min(probability, 1 - probability)
    return 1 - math.floor(math.log10(100 * distance)) if DUST < distance < 0.995 * RARE else 1


def chance(probability: float) -> str:
    """Like `percent`, but a small probability keeps two digits, since a payment may turn on it."""
    if 0 < probability < 1e-6:
        return "<0.0001%"
    return f"{100 * probability:.2g}%" if 0 < probability < 0.01 else percent(probability)


def points(change: float, beside: float = 0.5) -> str:
    """A change of probability in percentage points, as precise as the probability `beside` it."""
    digits = min(decimals(beside), MOST_DECIMALS)
    return f"{100 * change:+.{digits}f}" if round(100 * change, digits) else "0.0"


def instant(time: float, before: float = math.inf) -> str:
    """Rounded up, though not as far as `before`, so that what happened then has happened by it."""
    for digits in range(6, 18):
        rounded = Context(digits, ROUND_CEILING).create_decimal(repr(float(time)))
        if float(rounded) < before:
            break
    return f"{rounded.normalize():f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def paragraph(*sentences: str) -> Text:
    """Sentences under a table, after an empty line."""
    return note("\n" + " ".join(sentences))


def listed(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
