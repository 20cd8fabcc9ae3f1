"""Calibration, an evidence account and the wait for evidence."""

import math
from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from msrlab.figures.axes import (
    TIP,
    count_axis,
    percent_axis,
)
from msrlab.figures.colours import colour_by, colours_for
from msrlab.figures.figure import Chart, Figure, figure_of
from msrlab.figures.legends import named, stroke
from msrlab.report.palette import GREY, PALETTE


def calibration(bins: pd.DataFrame, forecasters: Sequence[str]) -> Figure:
    colours = colours_for(forecasters)
    stated = alt.X(
        "forecast:Q",
        title="Probability stated (%)",
        scale=alt.Scale(domain=[0, 1]),
        axis=alt.Axis(format=".0%", tickCount=6),
    )
    observed = percent_axis("observed", "How often it happened", (0, 1))
    diagonal = alt.Chart(pd.DataFrame({"forecast": [0, 1], "observed": [0, 1]}))
    curves = alt.Chart(bins[bins["forecaster"].isin(colours)]).encode(
        stated, observed, colour_by("forecaster", "", colours)
    )
    dots = curves.mark_circle(opacity=1).encode(
        alt.Size("count:Q", legend=None, scale=alt.Scale(range=[10, 220])),
        tooltip=[
            alt.Tooltip("forecaster:N", title="Forecaster"),
            alt.Tooltip("count:Q", title="Forecasts"),
            alt.Tooltip("forecast:Q", title="Stated", format=".1%"),
            alt.Tooltip("observed:Q", title="Happened", format=".1%"),
        ],
    )
    perfect = diagonal.mark_line(color=GREY, strokeDash=[4, 4]).encode(stated, observed)
    perfect = named(perfect, "Calibrated", stroke(symbolDash=[4, 4]))
    chart = alt.LayerChart(layer=[perfect, curves.mark_line(strokeWidth=1.5), dots])
    return figure_of(
        "calibration", "Calibration", [], chart, 240, "Larger dots stand for more forecasts."
    )


def account(pair: dict[str, Any], threshold: float) -> Figure:
    about = [f"first {pair['first']}", f"second {pair['second']}"]
    return figure_of("account", "The evidence so far", about, _account(pair, threshold), 190)


def _account(pair: dict[str, Any], threshold: float) -> Chart:
    """The account in bits, which is the payment of a contract with a unit of 1."""
    running = pd.DataFrame(pair["running"]).astype({"payment": float})
    bits = alt.Y("payment:Q", title="Evidence for the first (bits)")
    line = alt.Chart(running[running["payment"].abs() < math.inf]).mark_line(color=PALETTE[0])
    line = line.encode(count_axis("questions", "Questions"), bits)
    line = named(line, "Bits paid so far", stroke(PALETTE[0]))
    if pair["overlapping"]:
        return alt.LayerChart(layer=[line])
    names = [f"against {pair[side]}" for side in ("second", "first")]
    edge = math.log2(threshold)
    edges = alt.Chart(pd.DataFrame({"payment": [edge, -edge], "name": names})).encode(bits)
    labels = edges.mark_text(align="right", dy=-8, color=GREY, fontSize=13)
    rules = edges.mark_rule(color=GREY, strokeDash=[4, 4])
    rules = named(rules, "Enough evidence", stroke(symbolDash=[4, 4]))
    return alt.LayerChart(layer=[rules, labels.encode(x=alt.value("width"), text="name:N"), line])


def wait(renewals: dict[str, Any]) -> Figure:
    survival, (buyer, seller) = renewals["wait"]["survival"], renewals["names"]
    waits = pd.DataFrame({"renewals": range(len(survival)), "waiting": survival})
    line = alt.Chart(waits).mark_line(color=PALETTE[0], interpolate="step-after")
    line = line.encode(
        count_axis("renewals", "Renewals"),
        percent_axis("waiting", "Still waiting", (0, 1)),
        tooltip=[
            alt.Tooltip("renewals:Q", title="Renewals"),
            alt.Tooltip("waiting:Q", title="Still waiting", format=TIP),
        ],
    )
    line = named(line, "Chance of too little evidence", stroke(PALETTE[0]))
    about = f"if {buyer} is right", f"for evidence of {renewals['threshold']:,g} against {seller}"
    return figure_of("wait", "The wait for evidence", about, line, 190)
