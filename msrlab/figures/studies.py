"""A study's frontier, its metrics with their intervals, and how its choice may turn."""

import altair as alt
import pandas as pd

from msrlab.figures.colours import INK, colour_by, colours_for
from msrlab.figures.figure import PICK, Figure, figure_of
from msrlab.figures.legends import named, patch, stroke
from msrlab.report.palette import GREY, PALETTE
from msrlab.report.study_charts import frontier_points, response_lines, span
from msrlab.report.study_numbers import Summary, axis_title
from msrlab.studies.catalogue import describe

ON_FRONTIER, DOMINATED = "On the frontier", "Dominated"
INTERVAL = "95% interval"
MOST_LABELLED = 15
TICKS = alt.Axis(tickCount=7)


def frontier(summary: Summary) -> Figure:
    """A mark that is picked gives the number of its cell."""
    columns = ["number", "cell", "standing", "x_low", "x", "x_high", "y_low", "y", "y_high"]
    rows = [
        (
            summary["cells"].index(cell),
            cell["label"],
            DOMINATED if cell["dominated_by"] else ON_FRONTIER,
            *across,
            *upward,
        )
        for cell, across, upward in frontier_points(summary)
    ]
    points = pd.DataFrame(rows, columns=columns)
    across, upward = map(axis_title, summary["frontier"])
    x = alt.X(
        field="x",
        type="quantitative",
        title=across,
        scale=alt.Scale(zero=False, padding=60, nice=False),
        axis=TICKS,
    )
    y = alt.Y(
        field="y",
        type="quantitative",
        title=upward,
        scale=alt.Scale(zero=False, padding=24, nice=False),
    )
    colour = colour_by("standing", "", {ON_FRONTIER: PALETTE[0], DOMINATED: GREY})
    base, edge = alt.Chart(points), points[points["standing"] == ON_FRONTIER]
    layers = [
        alt.Chart(edge).mark_line(color=PALETTE[0], opacity=0.35).encode(x, y),
        named(
            base.mark_rule().encode(x.field("x_low"), y, colour, x2="x_high:Q"), INTERVAL, stroke()
        ),
        base.mark_rule().encode(x, y.field("y_low"), colour, y2="y_high:Q"),
        base.mark_circle(size=110, opacity=1)
        .encode(x, y, colour, tooltip=["cell:N"])
        .add_params(alt.selection_point(PICK, fields=["number"], toggle=False)),
    ]
    if len(points) <= MOST_LABELLED:
        # Off to one corner, so that neither interval runs through a label.
        labels = alt.Chart(_labels(points)).mark_text(
            align="left", dx=7, dy=12, color=INK, fontSize=13, limit=220
        )
        layers.append(labels.encode(x, y, text="label:N"))
    return figure_of("frontier", "The frontier", [], alt.layer(*layers), 350)


def _labels(points: pd.DataFrame) -> pd.DataFrame:
    """Cells at one spot share a label."""
    spots = points.round({"x": 9, "y": 9}).groupby(["x", "y"])["cell"].agg(list)
    labels = [f"{first} and {len(rest)} more" if rest else first for first, *rest in spots]
    return spots.index.to_frame(index=False).assign(label=labels)


def intervals(summary: Summary, name: str, part: str = "metrics") -> Figure:
    """`part` is "metrics" or "differences"."""
    rows = [(cell["label"], *s) for cell in summary["cells"] if (s := span(cell, name, part))]
    base = alt.Chart(pd.DataFrame(rows, columns=["cell", "low", "mean", "high"]))
    y = alt.Y("cell:N", title="Cell", sort=None)
    x = alt.X(
        field="mean",
        type="quantitative",
        title=axis_title(name) + (", less the baseline's" if part == "differences" else ""),
        scale=alt.Scale(zero=part == "differences", padding=12),
        axis=TICKS,
    )
    tooltip = [
        "cell:N",
        *(alt.Tooltip(f"{end}:Q", format=".4~r") for end in ("low", "mean", "high")),
    ]
    bars = base.mark_rule(color=PALETTE[0], strokeWidth=2).encode(x.field("low"), y, x2="high:Q")
    dots = base.mark_circle(color=PALETTE[0], size=70).encode(x, y, tooltip=tooltip)
    chart = alt.LayerChart(
        layer=[
            named(dots, "Mean", patch(PALETTE[0], "circle")),
            named(bars, INTERVAL, stroke(PALETTE[0])),
        ]
    )
    return figure_of(part, describe(name).label, [name], chart, max(330, 100 + 18 * len(rows)))


def response(summary: Summary, key: str) -> Figure:
    values, lines = summary["uncertain"][key]["curve"]["values"], response_lines(summary, key)
    rows = [
        (label, value, lead)
        for label, line in lines.items()
        for value, lead in zip(values, line, strict=True)
    ]
    chart: alt.Chart = alt.Chart(pd.DataFrame(rows, columns=["cell", "value", "lead"])).mark_line()
    chart = chart.encode(
        alt.X("value:Q", title=f"{key} (scenario units)", scale=alt.Scale(zero=False), axis=TICKS),
        alt.Y("lead:Q", title=axis_title("objective") + ", less the baseline's", axis=TICKS),
        colour_by("cell", "", colours_for(lines)),
    )
    return figure_of("response", f"How the choice depends on {key}", [key], chart, 400)
