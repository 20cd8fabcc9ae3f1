"""The ladder from the mean belief to the quote, at one time and over time."""

from functools import cache
from itertools import cycle
from typing import Any

import altair as alt
import pandas as pd

from msrlab.analysis.history import MEAN, STEPS, History
from msrlab.analysis.ladder import Step, ladder
from msrlab.figures.axes import PERCENT, points_axis, time_axis
from msrlab.figures.colours import INK, colour_by
from msrlab.figures.figure import Figure, Layout, slot
from msrlab.figures.labels import at_time, for_outcomes, in_market
from msrlab.figures.legends import LONG_SYMBOL, named, patch
from msrlab.figures.style import ROOM
from msrlab.figures.timeline import SOLID, cursor_at, cursor_rule, in_steps, line_tips
from msrlab.report.text import decimals, percent, points
from msrlab.simulation.world import World

# From Paul Tol's muted scheme, so that no step looks like an outcome. Dashes set them apart too.
SHADES = ("#8172D5", "#CC6677", "#A0623C", "#44AA99", "#999933", "#8A8F98", "#AA4499")
COLOURS = dict(zip(STEPS, cycle(SHADES)))
DASHES = (SOLID, [10, 3], [14, 3, 5, 3], [5, 3], [2, 2], SOLID, [10, 3, 2, 3])
ROOMY = 560  # Pixels. With fewer, a step's reason is left to its tooltip.


class Ladder:
    def __init__(self, history: History, band: int) -> None:
        self._history, self._band = history, band
        self._about = in_market(history.listing.name), for_outcomes(history.listing.bands[band])
        self.steps = history.steps(band)
        self._over_time = _over_time(history.duration, list(self.steps["line"].unique()))

    def at(self, world: World, now: dict[str, Any]) -> Figure | None:
        """`now` is the market's reading in `world`. None where that has no explanation."""
        if not (steps := ladder(now)):
            return None
        about, data = (*self._about, at_time(world.time)), _rungs(now, steps, self._band)
        return Figure("ladder", "From the mean belief to the quote", about, _ladder_chart(), data)

    def over_time(self, world: World) -> Figure | None:
        if not self._history.defined(STEPS[0]):
            return None
        title = f"The steps over time{', sampled' if self._history.sampled else ''}"
        data = {"steps": self.steps} | cursor_at(world.time)
        return Figure("steps", title, (*self._about, at_time(world.time)), self._over_time, data)


def _rungs(now: dict[str, Any], steps: list[Step], band: int) -> dict[str, pd.DataFrame]:
    """A row for each step, and one for each price with a name."""
    price = now["linear_pool"][band]
    beside = min(price, *(step.price[band] for step in steps), key=decimals)
    rows = [(MEAN, "", price, price, percent(price))]
    for step in steps:
        before, price, text = price, step.price[band], points(step.change[band], beside)
        rows.append((f"{step.name}: {step.reason}", step.name, before, price, text))
        if step.reaches:
            rows.append((step.reaches, "", price, price, percent(price)))
    frame = pd.DataFrame(rows, columns=["rung", "line", "start", "value", "text"])
    frame["right"] = frame[["start", "value"]].max(axis=1)
    low, high = frame["value"].min(), frame["value"].max()
    room = max(0.1 * (high - low), 5 * 0.1 ** (decimals(beside) + 2))  # No dust may look large.
    return {
        "rungs": frame,
        "span": pd.DataFrame({"value": [max(0, low - room), min(1, high + room)]}),
    }


@cache
def _ladder_chart() -> Layout:
    def x(field: str) -> alt.X:
        axis = alt.Axis(format=PERCENT, tickCount=4, grid=True, labelSeparation=8)
        return alt.X(f"{field}:Q", title="Probability (%)").axis(axis).scale(zero=False, nice=False)

    weight = alt.ExprRef("indexof(datum.value, ':') < 0 ? 'bold' : 'normal'")
    names = alt.Axis(
        labelExpr=f"{ROOM} < {ROOMY} ? split(datum.value, ':')[0] : datum.value",
        labelLimit=420,
        labelOverlap=False,
        labelFontSize=14,
        labelFontWeight=weight,
        labelColor=INK,
    )
    rungs = slot("rungs").encode(
        alt.Y("rung:N", title="From belief to quote", sort=None, axis=names)
    )
    steps, prices = rungs.transform_filter("datum.line"), rungs.transform_filter("!datum.line")
    colour = colour_by("line", "", COLOURS).legend(None)
    bars = steps.mark_bar(height=15).encode(
        x("start"),
        colour,
        x2="value:Q",
        tooltip=[alt.Tooltip("rung:N", title="Step"), alt.Tooltip("text:N", title="Points")],
    )
    dots = prices.mark_point(filled=True, color=INK, size=90).encode(x("value"))
    layers = [
        rungs.mark_text(align="left", dx=10, color=INK, fontSize=14).encode(
            x("right"), text="text:N"
        ),
        named(bars, "A step, in points", patch()),
        named(dots, "Where it leads", patch(INK, "circle")),
        slot("span").mark_point(opacity=0).encode(x("value")),
    ]
    return Layout(alt.LayerChart(layer=layers, padding={"right": 30}), 290, width=ROOMY)


def _over_time(duration: float, steps: list[str]) -> Layout:
    dashes = dict(zip(STEPS, cycle(DASHES)))
    dash = alt.StrokeDash("line:N", title="").scale(domain=steps, range=[dashes[k] for k in steps])
    colour = colour_by("line", "", COLOURS, steps, **LONG_SYMBOL)
    lines = in_steps(slot("steps")).encode(
        time_axis(duration), points_axis("value", "Step"), colour, dash, tooltip=line_tips()
    )
    return Layout(alt.LayerChart(layer=[cursor_rule(duration), lines]), 165)
