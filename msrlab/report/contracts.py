"""A contract in the report: its terms, its payments, the bargaining and the settlement."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from msrlab.report.contract_reading import reading_section, shown_bands
from msrlab.report.contract_story import story, terms_in_words
from msrlab.report.text import add_row, amount, chance, heading, note, paragraph, table


def contract_section(name: str, contract: dict[str, Any]) -> Iterator[RenderableType]:
    yield heading(f"Contract {name}")
    yield note(" ".join(terms_in_words(contract)))
    if contract["payments"] is not None:
        yield from _payment_table(contract)
    for sentences in story(contract):
        yield paragraph(*sentences)
    if contract["payments"] is not None:
        yield from reading_section(contract)


def _payment_table(contract: dict[str, Any]) -> Iterator[RenderableType]:
    buyer, stages = contract["buyer"], contract["stages"]
    amounts = {f"Paid to {buyer}": contract["payments"]}
    if stages:
        early = [sum(parts) for parts in zip(*stages["payments"][:-1], strict=True)]
        amounts = {"Early": early, "Last": stages["payments"][-1]} | amounts
        amounts["If at once"] = stages["at_once"]
    grid, shown = table("Band", buyer, contract["seller"], *amounts), shown_bands(contract)
    for band in shown:
        declared = (chance(forecast[band]) for forecast in contract["forecasts"].values())
        paid = (amount(column[band], signed=True) for column in amounts.values())
        add_row(grid, contract["bands"][band], *declared, *paid)
    yield note("")
    yield grid
    if len(shown) < len(contract["bands"]):
        count = len(contract["bands"])
        yield note(
            f"These are the likeliest of {count:,} bands, and those that pay most and least; "
            "--json has all."
        )
