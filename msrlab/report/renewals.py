"""The terminal report of a `[renewals]` table."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from msrlab.report.text import Tabulated, add_row, amount, heading, paragraph, table

CASES = {
    "singular": "The affinities multiply to 0, so an endless record would show without error "
    "which forecast is the true law. No finite record can.",
    "equivalent_finite": "The affinities' product stays above 0, so even an endless record "
    "leaves room for error. The payments converge, and both sides expect a finite total.",
    "equivalent_infinite": "The affinities' product stays above 0, so even an endless record "
    "leaves room for error. The payments converge, yet rare huge ones make an expected total "
    "infinite. Discounting makes it finite.",
}
TOTALS = ("buyer_expects", "seller_expects", "buyer_discounted", "seller_discounted")


def renewals_section(summary: dict[str, Any]) -> Iterator[RenderableType]:
    seller = summary["names"][1]
    yield heading(f"Renewals until the account against {seller} reaches {summary['threshold']:,g}")
    yield _wait(summary)
    yield paragraph(*remarks(summary))
    yield heading("The long run")
    yield from totals_table(summary).rendered()
    yield paragraph(CASES[summary["case"]])


def _wait(summary: dict[str, Any]) -> Table:
    buyer, seller = summary["names"]
    horizon, law, simulation = summary["horizon"], summary["wait"], summary["simulation"]
    sources = {"exact" if law["exact"] else "approximate": law}
    if simulation:
        sources[f"{simulation['runs']:,} runs"] = simulation
    grid = table("", *sources)
    for label, key, style in (
        (f"If {buyer} is right:", None, ""),
        ("  mean wait", "mean", ",.2f"),
        ("  a quarter have crossed by", "lower_quartile", ","),
        ("  half by", "median", ","),
        ("  three quarters by", "upper_quartile", ","),
        (f"  still waiting after {horizon:,}", "beyond_horizon", ".2%"),
        (f"If {seller} is right:", None, ""),
        (f"  crossed by {horizon:,}", "false_alarm_by_horizon", ".2%"),
        ("  ever crossed", "false_alarm_ever", ".2%"),
    ):
        figures = [source.get(key) for source in sources.values()]
        if key is None or any(figure is not None for figure in figures):
            add_row(grid, label, *("" if f is None else format(f, style) for f in figures))
    return grid


def remarks(summary: dict[str, Any]) -> list[str]:
    law = summary["wait"]
    said = [f"Ville's bound on a false alarm is {100 * law['ville_bound']:.3g}%."]
    if law["mean"] is not None and summary["period"] != 1:
        said.append(
            f"At {summary['period']:g} units of time a renewal, the mean wait is "
            f"{amount(law['mean_time'])}."
        )
    low, high = law["mean_bounds"]
    if low is not None and high - low > 0.005:
        said.append(f"The mean lies between {low:,.2f} and {high:,.2f} renewals.")
    if law["false_alarm_ever"] is None:
        said.append(f"The law was followed for {law['followed']:,} renewals.")
    if not law["exact"]:
        said.append("There were too many different balances to list, so near ones were merged.")
    return said


def totals_table(summary: dict[str, Any]) -> Tabulated:
    """A row for each number of renewals."""
    expects = [f"{name}\nexpects" for name in summary["names"]]
    present = [f"{name},\ndiscounted\nat {summary['discount']:g}" for name in summary["names"]]
    columns = ["renewals", "last\naffinity", "their\nproduct", *expects, *present]
    rows = [
        [
            f"{row['renewals']:,}" if "renewals" in row else "endless",
            f"{row['affinity']:.6f}" if "affinity" in row else "",
            f"{row['affinity_product']:.4g}",
            *(amount(row[key]) for key in TOTALS),
        ]
        for row in [*summary["totals"], summary["limit"]]
    ]
    return Tabulated(columns, rows, words=())
