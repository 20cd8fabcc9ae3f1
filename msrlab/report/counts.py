"""An event that is a count, in the report: each forecast's mean and tails."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from msrlab.report.markets import POOLS
from msrlab.report.text import add_row, amount, chance, heading, note, table

MOST_AGENTS = 8
MOST_TAILS = 5


def counts_section(counts: dict[str, Any]) -> Iterator[RenderableType]:
    rows = [
        ("Truth", counts["truth"]),
        *list(counts["agents"].items())[:MOST_AGENTS],
        *((POOLS[pool], implied) for pool, implied in counts["economy"].items()),
        *((f"Market {name}", implied) for name, implied in counts["markets"].items()),
    ]
    grid = table("", "Mean", *(f"{cut:,g} or more" for cut in counts["at_least"][:MOST_TAILS]))
    for label, implied in rows:
        if implied is not None:
            tails = ("n/a" if t is None else chance(t) for t in implied["tails"][:MOST_TAILS])
            add_row(grid, label, amount(implied["mean"]), *tails)
    yield heading("The count that each forecast implies")
    yield grid
    if any(implied["mean"] is None for implied in counts["markets"].values()):
        yield note("A market on bands gives no mean, and no tail that starts inside a band.")
    if len(counts["agents"]) > MOST_AGENTS or len(counts["at_least"]) > MOST_TAILS:
        yield note("Some agents or tails are left out; --json has all.")
