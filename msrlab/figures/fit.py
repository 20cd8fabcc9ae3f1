"""A fit's real and simulated price paths, and its facts on markets that it did not see."""

from collections.abc import Callable, Iterable, Mapping

import altair as alt
import pandas as pd

from msrlab.figures.axes import percent_axis
from msrlab.figures.colours import colour_by
from msrlab.figures.figure import Figure, figure_of
from msrlab.figures.legends import named, patch, stroke
from msrlab.report.fit import FACT_LABELS
from msrlab.report.palette import GREY, PALETTE
from msrlab.report.study_numbers import Summary
from msrlab.report.text import counted

HALVES = {"Fitted on A, judged on B": PALETTE[0], "Fitted on B, judged on A": PALETTE[1]}
KINDS = {"real": ("Real markets", PALETTE[0]), "simulated": ("The fitted crowd", PALETTE[2])}


def of_fit(summary: Summary) -> Mapping[str, Callable[[], Iterable[Figure | None]]]:
    return {
        "real": lambda: [paths(summary, "real")],
        "simulated": lambda: [paths(summary, "simulated")],
        "held_out": lambda: [held_out(summary)],
    }


def paths(summary: Summary, kind: str) -> Figure:
    """Both kinds have the same axes."""
    markets, (title, colour) = summary["paths"][kind], KINDS[kind]
    rows = pd.concat([pd.DataFrame(path).assign(market=at) for at, path in enumerate(markets)])
    rows["trade"] = range(len(rows))
    life = alt.X(
        "life:Q",
        title="From the first trade to the last (%)",
        scale=alt.Scale(domain=[0, 1]),
        axis=alt.Axis(format="%", tickCount=5),
    )
    lines = alt.Chart(rows.reset_index(drop=True)).mark_line(
        interpolate="step-after", color=colour, strokeWidth=1.2
    )
    chart = lines.encode(
        life, percent_axis("quote", "Quote", (0, 1)), detail="market:N", order="trade:Q"
    )
    chart = named(chart, "One market", stroke(colour), opacity=0.55)
    return figure_of(kind, title, [counted(len(markets), "market")], chart, 260)


def held_out(summary: Summary) -> Figure | None:
    rows = [
        (FACT_LABELS[name], half, each["gap"])
        for name, fact in summary["facts"].items()
        for half, each in zip(HALVES, fact["held_out"], strict=False)
        if isinstance(each["gap"], float)
    ]
    if not rows:
        return None
    reach = max(3.0, *(abs(gap) + 0.3 for *_, gap in rows))
    x = alt.X(
        "gap:Q",
        title="The crowd's fact less the real one (standard errors)",
        scale=alt.Scale(domain=[-reach, reach], nice=False),
        axis=alt.Axis(tickCount=7),
    )
    y = alt.Y("fact:N", title="Fact", scale=alt.Scale(domain=list(FACT_LABELS.values())))
    band = alt.Chart(pd.DataFrame({"gap": [-2], "to": [2]})).mark_rect(color=GREY)
    dots = alt.Chart(pd.DataFrame(rows, columns=["fact", "half", "gap"]))
    tooltip = [
        alt.Tooltip("half:N", title="Half"),
        alt.Tooltip("gap:Q", title="Off", format="+.1f"),
    ]
    layers = [
        named(band.encode(x, x2="to:Q"), "Within two", patch(), opacity=0.18),
        dots.mark_circle(size=90, opacity=0.9).encode(
            x, y, colour_by("half", "", HALVES), tooltip=tooltip
        ),
    ]
    title, about = "The facts on unseen markets", [counted(summary["log"]["markets"], "market")]
    return figure_of("held_out", title, about, alt.LayerChart(layer=layers), 190)
