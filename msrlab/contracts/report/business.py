"""Bilateral business in the report."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from msrlab.contracts.report.contract import contract_section
from msrlab.contracts.report.story import why_no_deal
from msrlab.report.markets import left_out, likeliest
from msrlab.report.text import (
    Tabulated,
    amount,
    chance,
    counted,
    heading,
    listed,
    note,
    paragraph,
    percent,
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
        if sharing["prices"] is not None:
            yield heading(f"Sharing {name}")
            yield from sharing_table(sharing).rendered()
            yield note(" ".join(sharing_in_words(sharing)))
    for name, meetings in summary["meetings"].items():
        yield heading(f"Meetings {name}")
        if meetings["members"]:
            yield from meetings_table(meetings, summary).rendered()
        yield note(" ".join(meetings_in_words(meetings)))
    if summary["markets"] and summary["business"]["bilateral_share"] is not None:
        yield heading("On and off the exchange")
        yield note(business_in_words(summary["business"]))


def business_in_words(business: dict[str, Any]) -> str:
    return (
        f"By size, trades came to {amount(business['traded'])} and "
        f"{counted(business['deals'], 'deal')} to {amount(business['dealt'])}: "
        f"{percent(business['bilateral_share'])} of the business was bilateral."
    )


def sharing_table(sharing: dict[str, Any]) -> Tabulated:
    (first, second), shown = sharing["between"], likeliest(sharing["prices"])
    chances = {
        f"Declared by {first}": sharing["reports"][0],
        f"Declared by {second}": sharing["reports"][1],
        "Price": sharing["prices"],
    }
    if sharing["strategic"]:
        chances["Price if both were honest"] = sharing["if_honest"]["prices"]
    tabulated = _chances(sharing["bands"], shown, chances)
    paid = (amount(sharing["transfer"][band], signed=True) for band in shown)
    return tabulated._replace(rows=[*tabulated.rows, [f"Paid to {first}", *paid]])


def _chances(bands: list[str], shown: list[int], chances: dict[str, list[float]]) -> Tabulated:
    rows = [[label, *(chance(row[band]) for band in shown)] for label, row in chances.items()]
    return Tabulated(["", *(bands[band] for band in shown)], rows, left_out(shown, bands).strip())


def sharing_in_words(sharing: dict[str, Any]) -> Iterator[str]:
    if sharing["obstacle"]:
        yield why_no_deal(sharing["obstacle"], sharing["between"])
        return
    gains = zip(sharing["between"], sharing["gains"], sharing["if_honest"]["gains"], strict=True)
    for party, gain, honest in gains:
        against = f", against {amount(honest)} if both were honest" if sharing["strategic"] else ""
        yield f"{party} gains {amount(gain)}{against}."


def meetings_table(meetings: dict[str, Any], summary: dict[str, Any]) -> Tabulated:
    prices = meetings["marginal_prices"]
    chances = {f"{which.capitalize()} marginal price": row for which, row in prices.items()}
    if meetings["bands"] == summary["outcomes"] and summary["economy"]["state_prices"]:
        chances["State price"] = summary["economy"]["state_prices"]
    return _chances(meetings["bands"], likeliest(prices["mean"]), chances)


def meetings_in_words(meetings: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{counted(meetings['members'], 'member')} struck {counted(meetings['deals'], 'deal')}, "
        f"of size {amount(meetings['dealt'])} in all."
    )
    if meetings["barred"]:
        yield f"A mandate that bars swaps keeps out {listed(meetings['barred'])}."
