"""The report on one run, for a reader who sees it for the first time."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from msrlab.contracts.report.business import bilateral_section
from msrlab.report.agents import gains_section, limits_section, rule_notes_section
from msrlab.report.attack import attack_section, conduct_section
from msrlab.report.counts import counts_section
from msrlab.report.logs import log_notes, panel_notes
from msrlab.report.markets import economy_section, market_section
from msrlab.report.questions import questions_section
from msrlab.report.renewals import renewals_section
from msrlab.report.series import series_section
from msrlab.report.text import counted, note, title_and_description


def render(summary: dict[str, Any], description: str) -> Iterator[RenderableType]:
    yield from title_and_description(summary["title"], description)
    if "renewals" in summary:
        yield from renewals_section(summary["renewals"])
        if not summary["agents"] and not summary["markets"]:
            return
    yield note(_overview(summary))
    yield from log_notes(summary)
    yield from panel_notes(summary)
    if "questions" in summary:
        yield from questions_section(summary)
    for name, market in summary["markets"].items():
        yield from market_section(name, market)
    if not summary["markets"]:
        yield from economy_section(summary)
    if "counts" in summary:
        yield from counts_section(summary["counts"])
    yield from bilateral_section(summary)
    yield from gains_section(summary)
    if summary["markets"]:
        yield from limits_section(summary)
    yield from rule_notes_section(summary)
    yield from conduct_section(summary)
    if "series" in summary:
        yield from series_section(summary)
    if summary.get("attack"):
        yield from attack_section(summary["attack"])


def _overview(summary: dict[str, Any]) -> str:
    members = sum(agent["members"] for agent in summary["agents"].values())
    outcome = summary["outcome"]
    result = "It ended unsettled." if outcome is None else f"The outcome was {outcome}."
    setting = f"Seed {summary['seed']}, {counted(members, 'trader')}, time 0 to {summary['time']:g}"
    return f"\n{setting}. {result}"
