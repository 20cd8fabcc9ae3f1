"""Why this quote: the ladder from the mean belief to the quote, now and over time."""

from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from msrlab.analysis.history import STEPS, History, reading
from msrlab.analysis.ladder import Step, ladder, why_no_ladder
from msrlab.dashboard.charts import draw
from msrlab.dashboard.choices import choose_band, choose_market
from msrlab.dashboard.cursor import follow_cursor
from msrlab.dashboard.tables import download_csv
from msrlab.dashboard.view import View, toolbar
from msrlab.dashboard.words import say
from msrlab.figures.ladder import Ladder
from msrlab.figures.triangle import WIDTH, Triangle
from msrlab.report.text import decimals, percent, points
from msrlab.runs import Run
from msrlab.subjects import Subject


class Scene(NamedTuple):
    history: History
    band: int
    ladder: Ladder
    triangle: Triangle | None


def show(subject: Subject) -> None:
    run = subject.run
    with toolbar():
        history = choose_market(subject)
        band = choose_band(subject, history)
    scene = subject.keep(("why", history.market, band), lambda: _scene(history, band))
    follow_cursor(run, history, partial(_frame, scene))
    if history.defined(STEPS[0]):
        download_csv(
            "explanation",
            lambda: scene.ladder.steps.rename(columns={"line": "step"}),
            market=history.listing.name,
        )


def _scene(history: History, band: int) -> Scene:
    triangle = Triangle(history) if len(history.quoted) == 3 else None
    return Scene(history, band, Ladder(history, band), triangle)


def _frame(scene: Scene, run: Run) -> None:
    history, band = scene.history, scene.band
    now = reading(run.world, history.market)
    steps = ladder(now)
    page = st.container(key="ladder")
    left, right = page.columns([3, 2], gap="large") if scene.triangle else (page, None)
    with left:
        say(
            _in_words(history.listing.bands[band], now, steps, band)
            if steps
            else why_no_ladder(now)
        )
        draw(scene.ladder.at(run.world, now))
        draw(scene.ladder.over_time(run.world))
    if right and scene.triangle:
        with right, st.container(width=WIDTH):
            draw(scene.triangle.at(run.world, history.prices(now)))


def _in_words(name: str, now: dict[str, Any], steps: list[Step], band: int) -> str:
    mean, quote = percent(now["linear_pool"][band]), percent(now["quote"][band])
    opening = f"On average, traders give “{name}” a chance of {mean}. Its quote is {quote}."
    largest = max(steps, key=lambda step: abs(step.change[band]))
    change, beside = (
        largest.change[band],
        max(now["linear_pool"][band], now["quote"][band], key=decimals),
    )
    if not round(100 * change, decimals(beside)):
        return f"{opening} Nothing pulls the two apart."
    size = points(change, beside)
    return f"{opening} The largest step is {largest.name}, {size} points: {largest.reason}."


def _has_reasons(subject: Subject) -> bool:
    """Whether some market has a ladder at some time, or beliefs to put in a triangle."""
    if subject.plan is None:
        return False
    believers = any(group.beliefs is not None for group in subject.plan.groups)
    histories = map(subject.history, range(len(subject.plan.listings)))
    return believers and any(len(h.quoted) == 3 or h.defined(STEPS[0]) for h in histories)


VIEW = View("Why this quote", show, _has_reasons)
