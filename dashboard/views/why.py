"""Why this quote: the ladder from the mean belief to the quote, now and over time."""

from functools import cache, partial
from typing import Any, NamedTuple

import altair as alt
import pandas as pd
import streamlit as st

from msrlab.analysis.history import MEAN, STEPS, History, reading
from msrlab.analysis.ladder import Step, ladder, why_no_ladder
from msrlab.dashboard.charts import (
    PERCENT,
    Spec,
    filled,
    points_axis,
    redraw,
    slot,
    template,
    time_axis,
)
from msrlab.dashboard.choices import choose_band, choose_market
from msrlab.dashboard.colours import INK, colour_by, outcome_colours
from msrlab.dashboard.cursor import follow_cursor
from msrlab.dashboard.legends import named, patch
from msrlab.dashboard.tables import download_csv
from msrlab.dashboard.timeline import LONG_SYMBOL, SOLID, TOOLTIP, cursor_at, cursor_rule, in_steps
from msrlab.dashboard.triangle import Triangle
from msrlab.dashboard.view import View, lacks_market, toolbar
from msrlab.dashboard.words import heading, say
from msrlab.report.text import percent, points
from msrlab.runs import Run
from msrlab.subjects import Subject

# From Paul Tol's muted scheme, so that no step looks like an outcome. Dashes set them apart too.
COLOURS = dict(
    zip(STEPS, ("#8172D5", "#CC6677", "#44AA99", "#999933", "#8A8F98", "#AA4499"), strict=True)
)
DASHES = (SOLID, [10, 3], [5, 3], [2, 2], SOLID, [10, 3, 2, 3])
NOTICEABLE = 0.0005  # Less rounds to 0.0 points.


class Scene(NamedTuple):
    history: History
    band: int
    steps: pd.DataFrame
    chart: Spec
    triangle: Triangle | None


def show(subject: Subject) -> None:
    run = subject.run
    with toolbar():
        history = choose_market(subject)
        band = choose_band(subject, history)
    scene = subject.keep(("why", history.market, band), lambda: _scene(run, history, band))
    follow_cursor(run, history, partial(_frame, scene))
    if history.defined(STEPS[0]):
        download_csv("explanation", lambda: scene.steps.rename(columns={"line": "step"}))


def _scene(run: Run, history: History, band: int) -> Scene:
    triangle = Triangle(history, outcome_colours(run)) if len(history.quoted) == 3 else None
    steps = history.steps(band)
    return Scene(history, band, steps, filled(_over_time(run.time), {"steps": steps}), triangle)


def _frame(scene: Scene, run: Run) -> None:
    history, band = scene.history, scene.band
    now = reading(run.world, history.market)
    steps = ladder(now)
    left, right = st.columns([3, 2], gap="large") if scene.triangle else (st.container(), None)
    with left:
        say(
            _in_words(history.listing.bands[band], now, steps, band)
            if steps
            else why_no_ladder(now)
        )
        if steps:
            redraw(_ladder_chart(), _rungs(now, steps, band))
        if history.defined(STEPS[0]):
            heading(f"The six steps over time{', sampled' if history.sampled else ''}")
            redraw(scene.chart, cursor_at(run.time))
    if right and scene.triangle:
        with right:
            scene.triangle.show(run.world, history.prices(now))


def _in_words(name: str, now: dict[str, Any], steps: list[Step], band: int) -> str:
    mean, quote = percent(now["linear_pool"][band]), percent(now["quote"][band])
    opening = f"On average, traders give “{name}” a chance of {mean}. Its quote is {quote}."
    largest = max(steps, key=lambda step: abs(step.change[band]))
    if abs(change := largest.change[band]) < NOTICEABLE:
        return f"{opening} Nothing pulls the two apart."
    return (
        f"{opening} The largest step is {largest.name}, {points(change)} points: {largest.reason}."
    )


def _rungs(now: dict[str, Any], steps: list[Step], band: int) -> dict[str, pd.DataFrame]:
    """A row for each step, and one for each price with a name."""
    price = now["linear_pool"][band]
    rows = [(MEAN, "", price, price, percent(price))]
    for step in steps:
        before, price = price, step.price[band]
        label = f"{step.name}: {step.reason}"
        rows.append((label, step.name, before, price, points(step.change[band])))
        if step.reaches:
            rows.append((step.reaches, "", price, price, percent(price)))
    frame = pd.DataFrame(rows, columns=["rung", "line", "start", "value", "text"])
    frame["right"] = frame[["start", "value"]].max(axis=1)
    low, high = frame["value"].min(), frame["value"].max()
    room = max(0.1 * (high - low), 0.005)  # For the numbers, and so that no dust looks large.
    return {
        "rungs": frame,
        "span": pd.DataFrame({"value": [max(0, low - room), min(1, high + room)]}),
    }


@cache
def _ladder_chart() -> Spec:
    def x(field: str) -> alt.X:
        axis = alt.Axis(format=PERCENT, tickCount=6, grid=True)
        return alt.X(f"{field}:Q", title="Probability (%)").axis(axis).scale(zero=False, nice=False)

    weight = alt.ExprRef("indexof(datum.value, ':') < 0 ? 'bold' : 'normal'")
    names = alt.Axis(
        labelLimit=420, labelOverlap=False, labelFontSize=14, labelFontWeight=weight, labelColor=INK
    )
    rungs = slot("rungs").encode(
        alt.Y("rung:N", title="From belief to quote", sort=None, axis=names)
    )
    steps, prices = rungs.transform_filter("datum.line"), rungs.transform_filter("!datum.line")
    colour = colour_by("line", "", COLOURS).legend(None)
    bars = steps.mark_bar(height=15).encode(x("start"), colour, x2="value:Q")
    dots = prices.mark_point(filled=True, color=INK, size=90).encode(x("value"))
    layers = [
        rungs.mark_text(align="left", dx=10, color=INK, fontSize=14).encode(
            x("right"), text="text:N"
        ),
        named(bars, "A step, in points", patch()),
        named(dots, "Where it leads", patch(INK, "circle")),
        slot("span").mark_point(opacity=0).encode(x("value")),
    ]
    return template(alt.LayerChart(layer=layers, padding={"right": 30}), 345)


def _over_time(duration: float) -> Spec:
    dash = alt.StrokeDash("line:N", title="").scale(domain=STEPS, range=list(DASHES))
    colour = colour_by("line", "", COLOURS).legend(symbolSize=LONG_SYMBOL)
    lines = in_steps(slot("steps")).encode(
        time_axis(duration), points_axis("value", "Step"), colour, dash, tooltip=TOOLTIP
    )
    return template(alt.LayerChart(layer=[cursor_rule(duration), lines]), 240)


VIEW = View("Why this quote", show, lacks_market)
