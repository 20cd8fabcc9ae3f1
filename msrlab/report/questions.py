"""The questions of an event in the report, and what each market has to do with them."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import RenderableType

from msrlab.report.text import add_row, heading, listed, note, percent, table

MOST_ANSWERS = 4


def subject_of(market: Mapping[str, Any]) -> str:
    """Such as "growth, given bill = passes". It is empty unless the event has questions."""
    given = " and ".join(f"{name} = {answer}" for name, answer in market.get("given", {}).items())
    return " and ".join(market.get("on", ())) + (f", given {given}" if given else "")


def subject_notes(market: Mapping[str, Any]) -> Iterator[RenderableType]:
    if subject := subject_of(market):
        off = " Its trades were called off, and refunded with their fees." * market["called_off"]
        yield note(f"It trades {subject}.{off}")
    if len(market.get("on", ())) > 1:
        for name, prices in market["quote_by_question"].items():
            yield note(f"Its quote for {name}: {_chances(prices)}.")


def questions_section(summary: dict[str, Any]) -> Iterator[RenderableType]:
    grid = table("Question", "Resolves", "Result", "Mean belief", words=(0, 2, 3))
    for name, question in summary["questions"].items():
        pool, result = question["linear_pool"], question["outcome"] or "open"
        believed = (
            "" if pool is None else _chances(dict(zip(question["outcomes"], pool, strict=True)))
        )
        add_row(grid, name, f"{question['resolves']:g}", result, believed)
    yield heading("Questions")
    yield grid
    for name, question in summary["questions"].items():
        if (decision := question.get("decision")) and decision["chances"]:
            chances = _chances(dict(zip(question["outcomes"], decision["chances"], strict=True)))
            yield note(
                f"The fixings of {decision['favours']} in {listed(decision['markets'])} decided "
                f"{name}, with these chances: {chances}."
            )


def _chances(by_answer: Mapping[str, float]) -> str:
    likeliest = sorted(by_answer, key=lambda answer: -by_answer[answer])[:MOST_ANSWERS]
    shown = [f"{name} {percent(chance)}" for name, chance in by_answer.items() if name in likeliest]
    return ", ".join(shown) + (", ..." if len(by_answer) > MOST_ANSWERS else "")
