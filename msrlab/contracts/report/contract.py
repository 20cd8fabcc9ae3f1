"""A contract in the report: its terms, its payments, the bargaining and the settlement."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from msrlab.contracts.report.reading import reading_section, shown_bands
from msrlab.contracts.report.story import story, terms_in_words
from msrlab.report.text import Tabulated, amount, chance, heading, note, paragraph


def contract_section(name: str, contract: dict[str, Any]) -> Iterator[RenderableType]:
    yield heading(f"Contract {name}")
    if contract["payments"] is None:
        yield note(f"Talks open at time {contract['opens']:g}.")
        return
    yield note(" ".join(terms_in_words(contract)) + "\n")
    yield from payment_table(contract).rendered()
    for sentences in story(contract):
        yield paragraph(*sentences)
    yield from reading_section(contract)


def payment_table(contract: dict[str, Any]) -> Tabulated:
    buyer, stages = contract["buyer"], contract["stages"]
    amounts = {f"Paid to {buyer}": contract["payments"]}
    if stages:
        early = [sum(parts) for parts in zip(*stages["payments"][:-1], strict=True)]
        amounts = {"Early": early, "Last": stages["payments"][-1]} | amounts
        amounts["If at once"] = stages["at_once"]
    shown, count = shown_bands(contract), len(contract["bands"])
    rows = [
        [
            contract["bands"][band],
            *(chance(forecast[band]) for forecast in contract["forecasts"].values()),
            *(amount(column[band], signed=True) for column in amounts.values()),
        ]
        for band in shown
    ]
    hidden = f"These are the likeliest of {count:,} bands, and those that pay most and least."
    columns = ["Band", buyer, contract["seller"], *amounts]
    legend = "Payments are before the fee." + (f" {hidden}" if len(shown) < count else "")
    return Tabulated(columns, rows, legend)
