"""The terminal report of a `[renewals]` table."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from msrlab.report.text import add_row, amount, heading, paragraph, table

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
    buyer, seller = summary["names"]
    yield heading(f"Renewals until the account against {seller} reaches {summary['threshold']:,g}")
    yield _wait(summary)
    yield paragraph(*_remarks(summary))
    yield heading("The long run")
    yield _totals(summary, buyer, seller)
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


def _remarks(summary: dict[str, Any]) -> list[str]:
    law = summary["wait"]
    remarks = [f"Ville's bound on a false alarm is {100 * law['ville_bound']:.3g}%."]
    if law["mean"] is not None and summary["period"] != 1:
        remarks.append(
            f"At {summary['period']:g} units of time a renewal, the mean wait is "
            f"{amount(law['mean_time'])}."
        )
    low, high = law["mean_bounds"]
    if low is not None and high - low > 0.005:
        remarks.append(f"The mean lies between {low:,.2f} and {high:,.2f} renewals.")
    if law["false_alarm_ever"] is None:
        remarks.append(f"The law was followed for {law['followed']:,} renewals.")
    if not law["exact"]:
        remarks.append("There were too many different balances to list, so near ones were merged.")
    return remarks


def _totals(summary: dict[str, Any], buyer: str, seller: str) -> Table:
    discounted = f"discounted\nat {summary['discount']:g}"
    sides = (f"{buyer}\nexpects", f"{seller}\nexpects")
    present = (f"{buyer},\n{discounted}", f"{seller},\n{discounted}")
    grid = table("renewals", "last\naffinity", "their\nproduct", *sides, *present, words=())
    for row in [*summary["totals"], summary["limit"]]:
        add_row(
            grid,
            f"{row['renewals']:,}" if "renewals" in row else "endless",
            f"{row['affinity']:.6f}" if "affinity" in row else "",
            f"{row['affinity_product']:.4g}",
            *(amount(row[key]) for key in TOTALS),
        )
    return grid
