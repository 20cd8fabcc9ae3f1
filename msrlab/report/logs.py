"""How each replayed log and each panel was read, in the report."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from msrlab.report.text import counted, note


def log_notes(summary: dict[str, Any]) -> Iterator[RenderableType]:
    for name, log in summary.get("logs", {}).items():
        order = "newest" if log["newest_first"] else "oldest"
        said = [f"The log of {name} gives {counted(log['rows'], 'price')}, {order} first."]
        if log["dated"]:
            said.append("Time counts in days from the earliest.")
        if log["rows_without_price"]:
            said.append(f"Left out: {counted(log['rows_without_price'], 'row')} with no price.")
        if certain := log.get("rows_at_0_or_1"):
            said.append(f"Left out: {counted(certain, 'row')} at 0 or 1, which no maker quotes.")
        said += [f"The labels {text}." for text in log.get("notes", ())]
        yield note(" ".join(said))


def panel_notes(summary: dict[str, Any]) -> Iterator[RenderableType]:
    for name, notes in summary.get("panel_notes", {}).items():
        yield note(f"In the forecasts of {name}, {'; '.join(notes)}.")
