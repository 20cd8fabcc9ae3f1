"""Bilateral business in the report."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from msrlab.report.contract_story import why_no_deal
from msrlab.report.contracts import contract_section
from msrlab.report.markets import left_out, likeliest
from msrlab.report.text import (
    add_row,
    amount,
    chance,
    counted,
    heading,
    listed,
    note,
    paragraph,
    percent,
    table,
)

MOST_CONTRACTS = 10


def bilateral_section(summary: dict[str, Any]) -> Iterator[RenderableType]:
    if "business" not in summary:
        return
    contracts = list(summary["contracts"].items())
    for name, contract in contracts[:MOST_CONTRACTS]:
        yield from contract_section(name, contract)
    if hidden := len(contracts[MOST_CONTRACTS:]):
        yield paragraph(
            f"The report leaves out {counted(hidden, 'more contract')}; --json has all."
        )
    for name, sharing in summary["sharing"].items():
        yield from _sharing(name, sharing)
    for name, meetings in summary["meetings"].items():
        yield from _meetings(name, meetings, summary)
    if summary["markets"] and summary["business"]["bilateral_share"] is not None:
        yield heading("On and off the exchange")
        yield note(business_in_words(summary["business"]))


def business_in_words(business: dict[str, Any]) -> str:
    return (
        f"By size, trades came to {amount(business['traded'])} and "
        f"{counted(business['deals'], 'deal')} to {amount(business['dealt'])}: "
        f"{percent(business['bilateral_share'])} of the business was bilateral."
    )


def _sharing(name: str, sharing: dict[str, Any]) -> Iterator[RenderableType]:
    if sharing["prices"] is None:
        return
    parties, honest, shown = sharing["between"], sharing["if_honest"], likeliest(sharing["prices"])
    rows = [*zip((f"{party} declares" for party in parties), sharing["reports"], strict=True)]
    rows += [("Price", sharing["prices"])]
    rows += [("Price if both were honest", honest["prices"])] if sharing["strategic"] else []
    grid = table("", *(sharing["bands"][band] for band in shown))
    for label, chances in rows:
        add_row(grid, label, *(chance(chances[band]) for band in shown))
    paid = (amount(sharing["transfer"][band], signed=True) for band in shown)
    add_row(grid, f"Paid to {parties[0]}", *paid)
    yield heading(f"Sharing {name}")
    yield grid
    yield note(" ".join(sharing_in_words(sharing)) + left_out(shown, sharing["bands"]))


def sharing_in_words(sharing: dict[str, Any]) -> Iterator[str]:
    if sharing["obstacle"]:
        yield why_no_deal(sharing["obstacle"], sharing["between"])
        return
    gains = zip(sharing["between"], sharing["gains"], sharing["if_honest"]["gains"], strict=True)
    for party, gain, honest in gains:
        against = f", against {amount(honest)} if both were honest" if sharing["strategic"] else ""
        yield f"{party} gains {amount(gain)}{against}."


def _meetings(
    name: str, meetings: dict[str, Any], summary: dict[str, Any]
) -> Iterator[RenderableType]:
    yield heading(f"Meetings {name}")
    hidden = ""
    if prices := meetings["marginal_prices"]:
        shown = likeliest(prices["mean"])
        rows = {f"{which.capitalize()} marginal price": row for which, row in prices.items()}
        if meetings["bands"] == summary["outcomes"] and summary["economy"]["state_prices"]:
            rows["State price"] = summary["economy"]["state_prices"]
        grid = table("", *(meetings["bands"][band] for band in shown))
        for label, row in rows.items():
            add_row(grid, label, *(chance(row[band]) for band in shown))
        yield grid
        hidden = left_out(shown, meetings["bands"])
    yield note(" ".join(meetings_in_words(meetings)) + hidden)


def meetings_in_words(meetings: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{counted(meetings['members'], 'member')} struck {counted(meetings['deals'], 'deal')}, "
        f"of size {amount(meetings['dealt'])} in all."
    )
    if meetings["barred"]:
        yield f"A mandate that bars swaps keeps out {listed(meetings['barred'])}."
