"""The layers that charts over time share: lines in steps, events and the cursor."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from msrlab.figures.axes import (
    TIP,
    time_axis,
)
from msrlab.figures.colours import INK
from msrlab.figures.figure import slot
from msrlab.figures.legends import LONG_SYMBOL
from msrlab.figures.ranges import flat
from msrlab.report.palette import GREY

LANE = 17  # Pixels for each kind of event, above the plot.
MOST_RULES = 24  # Beyond this, lines through the plot would hide it.
SOLID = [1, 0]
LABEL_GAP = 0.075  # Of the height of a plot.


def line_tips(*, mean: bool = False) -> list[alt.Tooltip]:
    return [
        alt.Tooltip("line:N", title="Line"),
        *([] if mean else [alt.Tooltip("outcome:N", title="Outcome")]),
        alt.Tooltip("time:Q", title="Time", format=".5~g"),
        alt.Tooltip("value:Q", title="Value", format=",.5~r" if mean else TIP),
    ]


def in_steps(chart: alt.Chart, width: float = 2, opacity: float = 1) -> alt.Chart:
    # Describing each point for a screen reader would take longer than drawing them all.
    line: alt.Chart = chart.mark_line(
        interpolate="step-after",
        strokeWidth=width,
        opacity=opacity,
        color=INK,
        strokeJoin="round",
        aria=False,
    )
    return line


def dash_by_line(dashes: Mapping[str, Sequence[int]]) -> alt.StrokeDash:
    scale = alt.Scale(domain=list(dashes), range=[list(dash) for dash in dashes.values()])
    legend = alt.Legend(symbolStrokeColor=INK, symbolOpacity=1, **LONG_SYMBOL)
    return alt.StrokeDash("line:N", title=None, scale=scale, legend=legend)


def end_labels(lines: pd.DataFrame) -> pd.DataFrame:
    """The name of each line at its last value, moved apart where two would overlap."""
    ends = lines.groupby("line", as_index=False).last().sort_values("value", ignore_index=True)
    low, high = lines["value"].min(), lines["value"].max()
    if flat([low, high]):  # The lines are all one, and the legend names them.
        return ends.head(0)
    steps = np.arange(len(ends)) * LABEL_GAP * (high - low)
    raised = np.maximum.accumulate(ends["value"] - steps)
    lowered = np.minimum.accumulate((ends["value"] - steps)[::-1])[::-1]
    return ends.assign(value=(raised + lowered) / 2 + steps)


def cursor_rule(duration: float) -> alt.Chart:
    """Its slot is "cursor"."""
    shade = alt.ExprRef(f"datum.time < {duration:.17g} ? 0.7 : 0")  # At the end it marks nothing.
    rule: alt.Chart = slot("cursor").mark_rule(color=INK, strokeWidth=1.5, opacity=shade)
    return rule.encode(time_axis(duration))


def cursor_at(time: float) -> dict[str, pd.DataFrame]:
    return {"cursor": pd.DataFrame({"time": [time]})}


def event_lanes(duration: float) -> list[alt.Chart]:
    """A named lane for each kind of event. `events_in_lanes` fills its slots."""
    x, y = time_axis(duration), alt.Y("lane:Q", scale=None)
    tooltip = [
        alt.Tooltip("what:N", title="Event"),
        alt.Tooltip("time:Q", title="From", format=".5~g"),
        alt.Tooltip("end:Q", title="To", format=".5~g"),
    ]
    lanes, events = slot("lanes"), slot("events")
    return [
        slot("few events").mark_rule(color=GREY, opacity=0.45).encode(x),
        lanes.mark_rule(color=GREY, opacity=0.25).encode(y=y),
        lanes.mark_text(align="right", x=0, dx=-10, color=INK, fontSize=13).encode(
            y, text="kind:N"
        ),
        events.mark_rule(color=GREY, strokeWidth=8).encode(x, y, x2="end:Q", tooltip=tooltip),
        events.mark_point(shape="diamond", filled=True, color=INK, size=90, opacity=1).encode(
            x, y, tooltip=tooltip
        ),
    ]


def events_in_lanes(events: pd.DataFrame) -> dict[str, pd.DataFrame]:
    kinds = list(dict.fromkeys(events["kind"]))
    lanes = pd.DataFrame({"kind": kinds, "lane": [LANE * n for n in range(-len(kinds), 0)]})
    events, lanes = events.astype({"kind": str}), lanes.astype({"kind": str})  # Even if empty.
    rare = events.groupby("kind")["kind"].transform("size") <= MOST_RULES
    return {"lanes": lanes, "events": events.merge(lanes), "few events": events[rare][["time"]]}
