"""The terminal report of `msrlab score`."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from msrlab.report import evidence
from msrlab.report.text import add_row, counted, heading, listed, note, paragraph, percent, table

COLUMNS = ("", "questions", "Brier", "rank", "skill", "log", "rank", "skill", "hits")
ADJUSTED_COLUMNS = ("", "answers", "Brier", "adj.", *COLUMNS[3:])
MOST_DETAILED = 8
FEW = 10  # Forecasts in a bin.


def render(summary: dict[str, Any], top: int) -> Iterator[RenderableType]:
    everyone, pools = summary["forecasters"], summary["pools"]
    shown = leaders(summary, top)
    people = counted(len(everyone) - len(pools), "forecaster")
    yield heading(f"{summary['file']}: {people}, {counted(summary['questions'], 'question')}")
    yield _scores(summary, shown)
    if unlisted := len(everyone) - len(shown):
        yield note(f"and {counted(unlisted, 'more forecaster')} (see --top)")
    yield paragraph(*remarks(summary))
    yield from _misses(shown, summary["confident_below"])
    yield heading("Calibration: how often it happened, by the probability stated")
    yield _calibration(shown)
    yield paragraph(f"A figure in brackets rests on fewer than {FEW} forecasts.")
    if summary["breakdown"]:
        yield heading(f"By {summary['breakdown']['by']}")
        yield _breakdown(
            summary["breakdown"], [*dict.fromkeys([*list(shown)[:MOST_DETAILED], *pools])]
        )
    if summary["comparison"]:
        yield from evidence.comparison(summary["comparison"], summary["ordered_by"])
    for name, by_outcome in summary["sceptics"].items():
        for outcome, found in by_outcome.items():
            yield from evidence.sceptics(f"{name} on {outcome!r}", found, summary["ordered_by"])


def _scores(summary: dict[str, Any], shown: dict[str, Any]) -> Table:
    """Each league, and below them the pools."""
    adjusted, several = _is_adjusted(summary), len(_leagues(summary)) > 1
    grid = table(*(ADJUSTED_COLUMNS if adjusted else COLUMNS))
    for league, entries in groupby(shown.items(), lambda pair: pair[1]["league"]):
        grid.add_section()
        if several and league:
            add_row(grid, f"League {league}", style="bold")
        for name, entry in entries:
            cells = score_cells(name, entry)
            add_row(grid, *cells[:3], *[_score(entry["brier_adjusted"])] * adjusted, *cells[3:])
    return grid


def _leagues(summary: dict[str, Any]) -> set[int]:
    return {entry["league"] for entry in summary["forecasters"].values() if entry["brier_rank"]}


def _is_adjusted(summary: dict[str, Any]) -> bool:
    return any(e["questions"] < summary["questions"] for e in summary["forecasters"].values())


def leaders(summary: dict[str, Any], top: int) -> dict[str, Any]:
    """The entries of the best by Brier rank, or else the busiest, by league; then the pools'."""
    everyone, pools = summary["forecasters"], summary["pools"]
    people = [name for name in everyone if name not in pools]
    people.sort(
        key=lambda name: (everyone[name]["brier_rank"] or math.inf, -everyone[name]["questions"])
    )
    best = sorted(people[:top], key=lambda name: everyone[name]["league"])
    return {name: everyone[name] for name in [*best, *pools]}


def score_cells(name: str, entry: dict[str, Any]) -> list[str]:
    cells = [name, f"{entry['questions']:,}"]
    for score in ("brier", "log"):
        rank, skill = entry[f"{score}_rank"], entry[f"{score}_skill"]
        cells += [_score(entry[score]), str(rank or ""), _skill(skill)]
    return [*cells, f"{entry['favourite_won']:,}"]


def remarks(summary: dict[str, Any]) -> Iterator[str]:
    """What a reader must know before trusting the table."""
    yield "Lower scores are better. Skill is the gain on always stating"
    yield _reference(summary)
    yield "A hit is a question that the forecaster's favourite won."
    yield from _on_ranks(summary)
    yield from summary["notes"]
    yield from _left_out(summary)
    yield from _on_zeros(summary)


def _reference(summary: dict[str, Any]) -> str:
    if summary["base_rate"] is not None:
        rates = zip(summary["outcomes"], summary["base_rate"], strict=True)
        return f"the base rate ({listed([f'{name} {percent(rate)}' for name, rate in rates])})."
    if (even := summary["even_chance_questions"]) == summary["questions"]:
        return "an even chance among each question's own outcomes."
    rare = f", or an even chance in {counted(even, 'question')} with rare ones" if even else ""
    return f"the base rate of the questions with the same outcomes{rare}."


def _on_ranks(summary: dict[str, Any]) -> Iterator[str]:
    if _is_adjusted(summary):
        yield "Not all answered the same questions, so ranks go by scores adjusted for how hard"
        yield "each question proved (see also --common)."
    if (leagues := len(_leagues(summary))) > 1:
        yield f"The forecasters fall into {leagues:,} leagues that share no question, and ranks"
        yield "hold only within a league."
    people = [e for name, e in summary["forecasters"].items() if name not in summary["pools"]]
    unranked = [entry for entry in people if entry["brier_rank"] is None]
    if few := sum(entry["questions"] < summary["min_questions"] for entry in unranked):
        yield f"Not ranked, with fewer than {summary['min_questions']} questions: {few:,}"
        yield "(see --min-questions)."
    if apart := len(unranked) - few:
        yield f"Not ranked, with no question in common with the rest: {apart:,}."


def _left_out(summary: dict[str, Any]) -> Iterator[str]:
    for reason in dict.fromkeys(summary["left_out"].values()):
        names = [name for name, why in summary["left_out"].items() if why == reason]
        yield f"Left out ({reason}): {listed(names)}."
    if count := summary["without_result"]["count"]:
        example = summary["without_result"]["first"][0]
        yield f"Left out (no result): {counted(count, 'question')}, such as {example!r}."
    if late := summary["late_forecasts"]:
        yield f"Left out (dated after the result): {counted(late, 'forecast')}."
    if marked := summary["marked_missing"]:
        yield f"Left out (marked as missing): {counted(marked, 'value')}."


def _on_zeros(summary: dict[str, Any]) -> Iterator[str]:
    if floor := summary["floor"]:
        yield f"For pools and accounts, a floor of {floor['floor']:g} changed"
        yield f"{counted(floor['changed'], 'forecast')}, each by {floor['moved']:.2g} on average."
    elif pools := summary["pools"]:
        geometric = summary["forecasters"][pools[1]] if pools[1:] else {"questions": 0}
        lost = summary["questions"] - geometric["questions"]
        if lost or geometric["log"] == "inf":
            yield "A single 0 rules an outcome out of the geometric pool (see --floor)."
        if lost:
            yield f"That leaves it undefined in {counted(lost, 'question')}."


def _score(value: float | str | None) -> str:
    return "n/a" if value is None else f"{float(value):.4f}"


def _skill(value: float | str | None) -> str:
    return "n/a" if value is None else value if isinstance(value, str) else f"{value:+.0%}"


def _misses(shown: dict[str, Any], below: float | None) -> Iterator[RenderableType]:
    """The log score punishes confident misses without limit, and the Brier score does not."""
    fallen = {
        name: entry
        for name, entry in shown.items()
        if entry["confident_misses"]
        and entry["log_rank"]
        and entry["log_rank"] > entry["brier_rank"]
    }
    if not fallen:
        return
    little = f"{100 * below:.2g}%" if below else "a tenth of an even chance"
    yield heading(f"Where the rankings differ: results that were given less than {little}")
    grid = table(
        "",
        "Brier\nrank",
        "log\nrank",
        "misses",
        "log score\nwithout",
        "the worst",
        "it gave",
        words=(0, 5),
    )
    for name, entry in fallen.items():
        worst = entry["worst_misses"][0]
        counts = (f"{entry[key]:,}" for key in ("brier_rank", "log_rank", "confident_misses"))
        given = f"{100 * worst['chance']:.2g}%"
        add_row(
            grid,
            name,
            *counts,
            _score(entry["log_without_misses"]),
            f"{worst['question']}: {worst['result']}",
            given,
        )
    yield grid


def _calibration(entries: dict[str, Any]) -> Table:
    """Pairs of bins are joined, to fit a terminal."""
    grid = table("", *(f"{low}-{low + 20}%" for low in range(0, 100, 20)), "mean gap")
    for name, entry in entries.items():
        counts, observed = entry["calibration"]["count"], entry["calibration"]["observed"]
        pairs = (slice(low, low + 2) for low in range(0, len(counts), 2))
        cells = (_frequency(counts[pair], observed[pair]) for pair in pairs)
        add_row(grid, name, *cells, percent(entry["calibration_error"]))
    return grid


def _frequency(counts: list[int], observed: list[float]) -> str:
    if not (total := sum(counts)):
        return ""
    hits = sum(n * share for n, share in zip(counts, observed, strict=True) if n)
    return f"{hits / total:.0%}" if total >= FEW else f"({hits / total:.0%})"


def _breakdown(breakdown: dict[str, Any], overall: list[str]) -> Table:
    """In each group the overall leaders and the pools, or else the group's own best."""
    grid = table(breakdown["by"], "", "questions", "Brier", "log", words=(0, 1))
    for group, entries in breakdown["groups"].items():
        best = sorted(entries, key=lambda name: entries[name]["brier"])
        names = [name for name in overall if name in entries] or best[:MOST_DETAILED]
        for place, name in enumerate(names):
            entry = entries[name]
            scores = _score(entry["brier"]), _score(entry["log"])
            add_row(grid, "" if place else group, name, f"{entry['questions']:,}", *scores)
    return grid
