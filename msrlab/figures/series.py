"""A series of markets: who gains wealth, and where that takes the fixing."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from msrlab.figures.axes import (
    TIP,
    count_axis,
    level_axis,
)
from msrlab.figures.colours import INK, colour_by
from msrlab.figures.figure import Figure, figure_of
from msrlab.figures.labels import for_outcomes, in_market
from msrlab.figures.legends import named, patch, stroke
from msrlab.report.palette import GREY, MANY
from msrlab.report.text import counted

MOST_POINTS = 500


def cash_frame(series: dict[str, Any]) -> pd.DataFrame:
    """What each agent holds as each round opens."""
    return pd.concat(
        pd.DataFrame({"round": 1 + np.arange(len(own)), "agent": name, "cash": own})
        for name, own in series["cash"].items()
    )


def cash(series: dict[str, Any]) -> Figure:
    """Where colours would run out, the agents that never hold much are drawn as one."""
    rows = cash_frame(series)
    rows = rows[(rows["round"] - 1) % _every(series) == 0]
    rows = rows.assign(share=rows["cash"] / rows.groupby("round")["cash"].transform("sum"))
    peaks = rows.groupby("agent", sort=False)["share"].max()
    kept = peaks.nlargest(len(MANY)).index
    colours = dict(zip((name for name in peaks.index if name in kept), MANY, strict=False))
    if len(peaks) > len(MANY):
        colours[rest := f"The other {len(peaks) - len(MANY):,}"] = GREY
        rows["agent"] = rows["agent"].where(rows["agent"].isin(kept), rest)
        rows = rows.groupby(["round", "agent"], as_index=False).sum()
    rows["place"] = rows["agent"].map({name: -place for place, name in enumerate(colours)})
    chart = (
        alt.Chart(rows)
        .mark_area()
        .encode(
            _rounds(series),
            alt.Y("cash:Q", title="Share of the cash (%)", stack="normalize"),
            colour_by("agent", "", colours),
            order="place:Q",
            tooltip=[
                alt.Tooltip("agent:N", title="Agent"),
                alt.Tooltip("round:Q", title="Round"),
                alt.Tooltip("share:Q", title="Share", format=TIP),
            ],
        )
    )
    return figure_of("cash", "Who holds the cash", [counted(series["rounds"], "round")], chart, 220)


def fixings(series: dict[str, Any], summary: dict[str, Any], market: str, band: int = 0) -> Figure:
    laws, found = np.array(series["fixing"][market], float), summary["markets"][market]
    mean = "mean" in found
    fixing = laws @ np.array(found["bands"], float) if mean else laws[:, band]
    path = pd.DataFrame({"round": 1 + np.arange(len(fixing)), "fixing": fixing})[:: _every(series)]
    base = alt.Chart(path).encode(_rounds(series), level_axis("fixing", "Fixing", mean=mean))
    if len(path) > 1:
        chart = named(base.mark_line(color=INK), "Each round's fixing", stroke(INK))
    else:
        chart = named(base.mark_circle(color=INK, size=90), "Fixing", patch(INK, "circle"))
    about = [in_market(market), *([] if mean else [for_outcomes(found["bands"][band])])]
    return figure_of("fixings", "The fixing in each round", about, chart, 190)


def _rounds(series: dict[str, Any]) -> alt.X:
    return count_axis("round", "Round", (1, series["rounds"] + 1))


def _every(series: dict[str, Any]) -> int:
    return 1 + int(series["rounds"]) // MOST_POINTS
