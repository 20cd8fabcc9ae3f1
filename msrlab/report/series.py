"""A series of markets in the report: whose cash grows, and where that takes the fixing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from rich.console import RenderableType

from msrlab.report.text import add_row, amount, counted, heading, note, percent, table

MOST_AGENTS = 5
MOST_ROWS = 9


def series_section(summary: dict[str, Any]) -> Iterator[RenderableType]:
    series = summary["series"]
    cash, rounds = series["cash"], series["rounds"]
    richest = set(sorted(cash, key=lambda name: -cash[name][-1])[:MOST_AGENTS])
    names = [name for name in cash if name in richest]
    market = next(iter(summary["markets"]), None)
    fixing = [] if market is None else [f"Fixing of {summary['markets'][market]['bands'][0]}"]
    grid = table("Round", *fixing, *names, words=())
    for number in np.unique(np.geomspace(1, rounds, MOST_ROWS).round().astype(int)).tolist():
        price = [] if market is None else [percent(series["fixing"][market][number - 1][0])]
        add_row(grid, f"{number:,}", *price, *(amount(cash[name][number - 1]) for name in names))
    add_row(grid, "End", *("" for _ in fixing), *(amount(cash[name][-1]) for name in names))
    yield heading(f"Cash over {counted(rounds, 'round')}")
    yield grid
    yield note(
        "Cash is as each round opens, summed over members. The tables above are of the first "
        "round; --json has every round and agent."
    )
