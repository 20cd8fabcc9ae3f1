"""What all charts share. Users' names go in a chart's data, never in its field names."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, cast

import altair as alt
import pandas as pd
import pyarrow as pa
import streamlit as st

from msrlab.dashboard.ranges import with_ranges

Chart: TypeAlias = alt.Chart | alt.LayerChart
Spec: TypeAlias = dict[str, Any]

TIME_TITLE = "Time (scenario units)"
PERCENT = ".7~p"  # Enough digits to tell apart the ticks of any range that is not flat.
FRAMES_A_CHART = 100
# Large enough for a projector.
STYLE = {
    "axis": {
        "labelFontSize": 13,
        "titleFontSize": 13,
        "titlePadding": 8,
        "labelLimit": 220,
        "labelFlush": False,
        "maxExtent": 440,  # Or a title would lie across long labels.
    },
    "legend": {
        "orient": "top",
        "titleOrient": "left",
        "labelFontSize": 13,
        "titleFontSize": 13,
        "labelLimit": 220,
        "offset": 8,
        "clipHeight": 16,  # Keeps legends with long symbols level with their neighbours.
        "symbolStrokeWidth": 2,
        "symbolSize": 150,
        "titlePadding": 8,
    },
}


def draw(chart: Chart, height: int = 320) -> None:
    """For a chart that holds its own data."""
    data: dict[str, pd.DataFrame] = {}
    redraw(template(_slotted(chart, data), height), data)


def slot(name: str) -> alt.Chart:
    """A chart whose data `redraw` fills in."""
    return alt.Chart(alt.NamedData(name))


def template(chart: Chart, height: int = 320, headroom: int = 0) -> Spec:
    """For a chart of `slot`s that follows the cursor: Altair is too slow to run for each frame.

    `headroom` is added between the plot and its legend.
    """
    styled = chart.properties(height=height + headroom).configure(**STYLE)  # type: ignore[arg-type]
    spec: Spec = styled.to_dict(validate=False)
    spec["config"]["legend"]["offset"] += headroom
    spec["config"].pop("view", None)
    if "layer" in spec:  # Each of `legends.named` has a scale of its own.
        spec["resolve"] = {"scale": {"opacity": "independent"}}
    return spec


def filled(spec: Spec, data: Mapping[str, pd.DataFrame]) -> Spec:
    """`spec` with data in some of its slots. They are converted once, however often it is drawn."""
    tables = {name: pa.Table.from_pandas(rows, preserve_index=False) for name, rows in data.items()}
    return spec | {"datasets": spec.get("datasets", {}) | tables}


def redraw(spec: Spec, data: Mapping[str, pd.DataFrame]) -> None:
    # In the browser, a chart's memory grows with each swap of data. A new spec starts it afresh.
    renewal = st.session_state.get("frames", 0) // FRAMES_A_CHART
    st.vega_lite_chart(spec=with_ranges(filled(spec, data)) | {"usermeta": {"renewal": renewal}})


def time_axis(duration: float, field: str = "time") -> alt.X:
    scale = alt.Scale(domain=[0, duration], nice=False, padding=8)
    return alt.X(f"{field}:Q", title=TIME_TITLE, scale=scale, axis=alt.Axis(tickCount=10))


def count_axis(field: str, title: str, span: tuple[int, int] | None = None) -> alt.X:
    scale = alt.Scale(domain=list(span) if span else alt.Undefined, nice=False)
    axis = alt.Axis(format=",d", tickCount=10, tickMinStep=1)
    return alt.X(f"{field}:Q", title=f"{title} (count)", scale=scale, axis=axis)


def percent_axis(field: str, title: str, span: tuple[float, float] | None = None) -> alt.Y:
    """For probabilities from 0 to 1."""
    scale = alt.Scale(domain=list(span), nice=False) if span else alt.Scale(zero=False)
    axis = alt.Axis(format=PERCENT, tickCount=6)
    return alt.Y(f"{field}:Q", title=f"{title} (%)", scale=scale, axis=axis)


def points_axis(field: str, title: str, ticks: int = 5) -> alt.Y:
    """For differences of probabilities."""
    label = "datum.value ? replace(datum.label, '%', '') : 0"
    axis = alt.Axis(format=f"+{PERCENT}", labelExpr=label, tickCount=ticks)
    return alt.Y(f"{field}:Q", title=f"{title} (points)", axis=axis)


def outcome_axis(names: Sequence[str]) -> alt.X:
    axis = alt.Axis(
        labelAngle=0, labelOverlap="greedy", labelSeparation=14, labelBound=20, labelLimit=140
    )
    return alt.X("outcome:N", title="Outcome", scale=alt.Scale(domain=list(names)), axis=axis)


def _slotted(chart: Chart, data: dict[str, pd.DataFrame]) -> Chart:
    """A copy with slots in place of its tables, which go into `data`."""
    chart = chart.copy(deep=False)
    if isinstance(chart.data, pd.DataFrame):
        # Named by content: under an old name, a browser keeps the old order of categories.
        rows = pd.util.hash_pandas_object(chart.data).sum()
        name = f"table {hash((rows, *chart.data.columns))}"
        data[name], chart.data = chart.data, alt.NamedData(name)
    if isinstance(chart, alt.LayerChart):
        chart.layer = [_slotted(layer, data) for layer in cast(list[Chart], chart.layer)]
    return chart
