"""A series of markets: who gains wealth, and where that takes the fixing."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from msrlab.figures.axes import (
    count_axis,
    percent_axis,
)
from msrlab.figures.colours import INK, colour_by, colours_for
from msrlab.figures.figure import Figure, figure_of
from msrlab.figures.labels import in_market
from msrlab.figures.legends import named, patch, stroke

MOST_POINTS = 500


def cash_frame(series: dict[str, Any]) -> pd.DataFrame:
    """What each agent holds as each round opens."""
    return pd.concat(
        pd.DataFrame({"round": 1 + np.arange(len(own)), "agent": name, "cash": own})
        for name, own in series["cash"].items()
    )


def cash(series: dict[str, Any]) -> Figure:
    rows = cash_frame(series)
    share = alt.Y("cash:Q", title="Share of the cash (%)", stack="normalize")
    colour = colour_by("agent", "Agent", colours_for(series["cash"]))
    chart = alt.Chart(rows[(rows["round"] - 1) % _every(series) == 0]).mark_area()
    chart = chart.encode(_rounds(series), share, colour)
    return figure_of("cash", "Who holds the cash", [f"{series['rounds']:,} rounds"], chart, 290)


def fixings(series: dict[str, Any], summary: dict[str, Any], market: str, band: int = 0) -> Figure:
    fixing = [each[band] for each in series["fixing"][market]]
    path = pd.DataFrame({"round": 1 + np.arange(len(fixing)), "fixing": fixing})[:: _every(series)]
    base = alt.Chart(path).encode(_rounds(series), percent_axis("fixing", "Fixing"))
    if len(path) > 1:
        chart = named(base.mark_line(color=INK), "Each round's fixing", stroke(INK))
    else:
        chart = named(base.mark_circle(color=INK, size=90), "Fixing", patch(INK, "circle"))
    about = in_market(market), summary["markets"][market]["bands"][band]
    return figure_of("fixings", "The fixing in each round", about, chart, 270)


def _rounds(series: dict[str, Any]) -> alt.X:
    return count_axis("round", "Round", (1, series["rounds"] + 1))


def _every(series: dict[str, Any]) -> int:
    return 1 + int(series["rounds"]) // MOST_POINTS
