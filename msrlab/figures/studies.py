"""A study's frontier, its metrics with their intervals, and how its choice may turn."""

import math
from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd

from msrlab.figures.axes import name_axis
from msrlab.figures.colours import INK, colour_by, colours_for
from msrlab.figures.figure import PICK, Figure, figure_of
from msrlab.figures.labels import LINE, shortened, wrapped
from msrlab.figures.legends import named, patch, stroke
from msrlab.figures.placing import offsets
from msrlab.figures.ranges import widened
from msrlab.figures.style import ROOM
from msrlab.report.palette import GREY, PALETTE
from msrlab.report.study_numbers import Summary, axis_title, mean, scale
from msrlab.report.text import counted
from msrlab.scenario.metrics import describe

ON_FRONTIER, DOMINATED, CHOSEN = "On the frontier", "Dominated", "Best objective"
INTERVAL = "95% interval"
TICKS = alt.Axis(tickCount=6)
HEIGHT, PADDING = 300, 30  # Of the frontier's plot.
WIDTHS = (240, 400, 600)  # Its labels are placed for each, and the widest that fits is shown.
FRONTIER_NOTE = "A cell is dominated if another's means are as good on both counts."


class Span(NamedTuple):
    low: float
    mean: float
    high: float


def span(cell: dict[str, Any], name: str, part: str = "metrics") -> Span | None:
    """A mean and its interval in the unit shown; None unless it is finite."""
    if (middle := mean({"metrics": cell[part]}, name)) is None:
        return None
    ends = (cell[part][name][end] for end in ("low", "mean", "high"))
    return Span(*(scale(name) * (middle if end is None else end) for end in ends))


def frontier(summary: Summary) -> Figure:
    """A point that is picked gives the number of its cell."""
    points, (across, upward) = _points(summary), map(axis_title, summary["frontier"])
    padded = alt.Scale(zero=False, padding=PADDING, nice=False)
    x = alt.X(field="x", type="quantitative", title=across, scale=padded, axis=TICKS)
    y = alt.Y(field="y", type="quantitative", title=upward, scale=padded, axis=TICKS)
    colour = colour_by("standing", "", {ON_FRONTIER: PALETTE[0], DOMINATED: GREY})
    base, edge = alt.Chart(points), points[points["standing"] == ON_FRONTIER]
    tooltip = [
        alt.Tooltip("cell:N", title="Cell"),
        alt.Tooltip("x:Q", title=across, format=",.4~r"),
        alt.Tooltip("y:Q", title=upward, format=",.4~r"),
    ]
    bars = base.mark_rule().encode(x.field("x_low"), y, colour, x2="x_high:Q")
    layers = [
        alt.Chart(edge).mark_line(color=PALETTE[0], opacity=0.35).encode(x, y),
        named(bars, INTERVAL, stroke()),
        base.mark_rule().encode(x, y.field("y_low"), colour, y2="y_high:Q"),
    ]
    if points["chosen"].any():
        ring = base.transform_filter("datum.chosen").mark_point(size=330, color=PALETTE[5])
        layers.append(named(ring.encode(x, y), CHOSEN, alt.Legend(symbolStrokeColor=PALETTE[5])))
    dots = base.mark_circle(size=110, opacity=1).encode(x, y, colour, tooltip=tooltip)
    dots = dots.add_params(alt.selection_point(PICK, fields=["number"], toggle=False))
    chart = alt.LayerChart(layer=[*layers, *_labels(points, x, y), dots])
    return figure_of("frontier", "The frontier", _about(summary), chart, HEIGHT, FRONTIER_NOTE)


def _points(summary: Summary) -> pd.DataFrame:
    across, upward = summary["frontier"]
    rows = [
        (number, cell["label"], DOMINATED if cell["dominated_by"] else ON_FRONTIER, *x, *y)
        for number, cell in enumerate(summary["cells"])
        if (x := span(cell, across)) and (y := span(cell, upward))
    ]
    columns = ["number", "cell", "standing", "x_low", "x", "x_high", "y_low", "y", "y_high"]
    points = pd.DataFrame(rows, columns=columns).sort_values("x", kind="stable")
    return points.assign(chosen=points["number"] == summary.get("choice"))


def _labels(points: pd.DataFrame, x: alt.X, y: alt.Y) -> Iterator[alt.Chart]:
    if points.empty:
        return
    ranked = points.sort_values(["chosen", "standing"], ascending=False, kind="stable")
    bounds = zip(WIDTHS, (0, *WIDTHS[1:]), (*WIDTHS[1:], 1e9), strict=True)
    rows = pd.concat(_placed(ranked, w).assign(least=a, most=b) for w, a, b in bounds)
    fitting = alt.Chart(rows).transform_filter(f"datum.least <= {ROOM} && {ROOM} < datum.most")
    words: dict[str, Any] = {"color": INK, "fontSize": 13, "baseline": "middle"}
    placed = fitting.transform_filter("isValid(datum.dx)")
    placed = placed.encode(x.field("across"), y.field("upward"))
    dx, dy = alt.ExprRef("datum.dx"), alt.ExprRef("datum.dy")
    leaders = placed.mark_rule(color=INK, opacity=0.6, x2Offset=dx, y2Offset=dy)
    yield leaders.encode(x2="across:Q", y2="upward:Q")
    outwards = alt.ExprRef("datum.dx > 0 ? 'left' : 'right'")
    beyond = alt.ExprRef("datum.dx * 1.25")
    yield placed.mark_text(align=outwards, dx=beyond, dy=dy, **words).encode(text="label:N")
    below = alt.ExprRef(f"height + 72 + {LINE + 2} * datum.row")
    key = fitting.transform_filter("datum.key").mark_text(align="left", x=-40, y=below, **words)
    yield key.encode(text="key:N")


def _placed(points: pd.DataFrame, width: int) -> pd.DataFrame:
    """Names if all find room beside their points. Otherwise letters, and a key to them."""

    def pixels(side: str, size: int) -> Any:
        ends = points[[f"{side}_low", f"{side}_high"]].to_numpy(float).ravel().tolist()
        return np.interp(points[side].to_numpy(float), widened(ends), (PADDING, size - PADDING))

    spots = list(zip(pixels("x", width), HEIGHT - pixels("y", HEIGHT), strict=True))
    shown = points.head(len(ascii_uppercase))[["number", "cell", "x", "y"]]
    labels, keys = shortened(list(shown["cell"]), width // 7), [""] * len(shown)
    rows = np.argsort(np.argsort(shown["number"].to_numpy()))
    found = offsets(spots, labels, (width, HEIGHT), reach=1)
    if not all(found):
        letters = [ascii_uppercase[row] for row in rows]
        labels = shortened(list(shown["cell"]), width // 6)
        keys = [f"{letter}: {label}" for letter, label in zip(letters, labels, strict=True)]
        labels, found = letters, offsets(spots, letters, (width, HEIGHT), reach=3)
    dx, dy = zip(*(each or (math.nan, math.nan) for each in found), strict=True)
    shown = shown.rename(columns={"x": "across", "y": "upward"})
    return shown.assign(label=labels, key=keys, row=rows, dx=dx, dy=dy)


def intervals(summary: Summary, name: str, part: str = "metrics") -> Figure:
    """`part` is "metrics" or "differences"."""
    paired, cells = part == "differences", summary["cells"]
    rows = [(cell["label"], *s) for cell in cells if (s := span(cell, name, part))]
    base = alt.Chart(pd.DataFrame(rows, columns=["cell", "low", "mean", "high"]))
    labels = [label for label, *_ in rows]
    lines = wrapped(labels, 28, 3)
    y = alt.Y("cell:N", title="Cell", scale=alt.Scale(domain=labels), axis=name_axis("y", lines))
    x = alt.X(
        field="mean",
        type="quantitative",
        title=axis_title(name) + (", less the baseline's" if paired else ""),
        scale=alt.Scale(zero=paired, padding=12),
        axis=TICKS,
    )
    ends = {"mean": "Mean", "low": "Interval from", "high": "Interval to"}
    tooltip = [
        alt.Tooltip("cell:N", title="Cell"),
        *(alt.Tooltip(f"{end}:Q", title=title, format=",.4~r") for end, title in ends.items()),
    ]
    bars = base.mark_rule(color=PALETTE[0], strokeWidth=2).encode(x.field("low"), y, x2="high:Q")
    dots = base.mark_circle(color=PALETTE[0], size=70).encode(x, y, tooltip=tooltip)
    layers = [
        named(dots, "Mean", patch(PALETTE[0], "circle")),
        named(bars, INTERVAL, stroke(PALETTE[0])),
    ]
    height = max(60, len(rows) * (10 + LINE * max(map(len, lines), default=1)))
    return figure_of(
        f"{'difference' if paired else 'metric'}_{name}",
        describe(name).label,
        _about(summary, paired=paired),
        alt.LayerChart(layer=layers),
        height,
    )


def response(summary: Summary, key: str) -> Figure:
    found, lines = summary["uncertain"][key], _response_lines(summary, key)
    rows = [
        (label, value, lead)
        for label, line in lines.items()
        for value, lead in zip(found["curve"]["values"], line, strict=True)
    ]
    x = alt.X("value:Q", title=f"{key} (scenario units)", scale=alt.Scale(zero=False), axis=TICKS)
    y = alt.Y("lead:Q", title=axis_title("objective") + ", less the baseline's", axis=TICKS)
    curves = alt.Chart(pd.DataFrame(rows, columns=["cell", "value", "lead"])).mark_line()
    colour, tooltip = colour_by("cell", "", colours_for(lines)), alt.Tooltip("cell:N", title="Cell")
    layers = [curves.encode(x, y, colour, tooltip=tooltip)]
    if found["flips"]:
        flips = alt.Chart(pd.DataFrame({"value": [flip["at"] for flip in found["flips"]]}))
        rules = flips.mark_rule(color=GREY, strokeDash=[4, 4]).encode(x)
        layers.append(named(rules, "The best cell changes", stroke(symbolDash=[4, 4])))
    title, about = f"How the choice depends on {key}", _about(summary, paired=True)
    return figure_of(f"response_{key}", title, about, alt.LayerChart(layer=layers), 310)


def _response_lines(summary: Summary, key: str) -> dict[str, list[float]]:
    """The objective less the baseline's, for the few cells that come nearest to leading."""
    curves = summary["uncertain"][key]["curve"]["objective"]
    best = [max(column) for column in zip(*curves, strict=True)]
    lags = [min(b - v for b, v in zip(best, curve, strict=True)) for curve in curves]
    shown = sorted(sorted(range(len(curves)), key=lags.__getitem__)[: len(PALETTE)])
    base, cells = curves[summary["baseline"]], summary["cells"]
    return {cells[i]["label"]: [v - b for v, b in zip(curves[i], base, strict=True)] for i in shown}


def _about(summary: Summary, *, paired: bool = False) -> list[str]:
    baseline = summary["cells"][summary["baseline"]]["label"]
    runs = f"{counted(summary['replications'], 'run')} a cell"
    judged = [f"{kind} {name}" for kind, name in (summary.get("judged") or {}).items()]
    return [*judged, runs, *[f"baseline {baseline}"] * paired]
