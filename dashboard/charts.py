"""What all charts share. Users' names go in a chart's data, never in its field names."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import altair as alt
import pandas as pd
import pyarrow as pa
import streamlit as st

Chart: TypeAlias = alt.Chart | alt.LayerChart | alt.FacetChart
Spec: TypeAlias = dict[str, Any]

TIME_TITLE = "Time (scenario units)"
FRAMES_A_CHART = 100
# Large enough for a projector.
STYLE = {
    "axis": {
        "labelFontSize": 13,
        "titleFontSize": 13,
        "titlePadding": 8,
        "labelLimit": 220,
        "labelFlush": False,
    },
    "legend": {
        "orient": "top",
        "titleOrient": "left",
        "labelFontSize": 13,
        "titleFontSize": 13,
        "labelLimit": 220,
        "offset": 8,
        "symbolStrokeWidth": 2,
        "symbolSize": 150,
        "titlePadding": 8,
    },
}


def draw(chart: Chart, height: int = 320) -> None:
    st.altair_chart(_styled(chart, height), width="stretch")


def slot(name: str) -> alt.Chart:
    """A chart whose data `redraw` fills in."""
    return alt.Chart(alt.NamedData(name))


def template(chart: Chart, height: int = 320, headroom: int = 0) -> Spec:
    """For a chart of `slot`s that follows the cursor: Altair is too slow to run for each frame.

    `headroom` is added between the plot and its legend.
    """
    spec = _styled(chart, height + headroom).to_dict(validate=False)
    spec["config"]["legend"]["offset"] += headroom
    spec["config"].pop("view", None)
    return spec


def filled(spec: Spec, data: Mapping[str, pd.DataFrame]) -> Spec:
    """`spec` with data in some of its slots. They are converted once, however often it is drawn."""
    tables = {name: pa.Table.from_pandas(rows, preserve_index=False) for name, rows in data.items()}
    return spec | {"datasets": spec.get("datasets", {}) | tables}


def redraw(spec: Spec, data: Mapping[str, pd.DataFrame]) -> None:
    # In the browser, a chart's memory grows with each swap of data. A new spec starts it afresh.
    renewal = st.session_state.get("frames", 0) // FRAMES_A_CHART
    st.vega_lite_chart(spec=filled(spec, data) | {"usermeta": {"renewal": renewal}})


def time_axis(duration: float, field: str = "time") -> alt.X:
    scale = alt.Scale(domain=[0, duration], nice=False, padding=8)
    return alt.X(f"{field}:Q", title=TIME_TITLE, scale=scale, axis=alt.Axis(tickCount=10))


def percent_axis(field: str, title: str, span: tuple[float, float] | None = None) -> alt.Y:
    """For probabilities from 0 to 1."""
    scale = alt.Scale(domain=list(span), nice=False) if span else alt.Scale(zero=False)
    axis = alt.Axis(format=".2~%", tickCount=6)
    return alt.Y(f"{field}:Q", title=f"{title} (%)", scale=scale, axis=axis)


def points_axis(field: str, title: str) -> alt.Y:
    """For differences of probabilities."""
    axis = alt.Axis(labelExpr="datum.value ? format(100 * datum.value, '+.3~g') : 0", tickCount=5)
    return alt.Y(f"{field}:Q", title=f"{title} (points)", axis=axis)


def outcome_axis(names: Sequence[str]) -> alt.X:
    axis = alt.Axis(
        labelAngle=0, labelOverlap="greedy", labelSeparation=14, labelBound=20, labelLimit=140
    )
    return alt.X("outcome:N", title="Outcome", scale=alt.Scale(domain=list(names)), axis=axis)


def _styled(chart: Chart, height: int) -> Chart:
    sized = chart if isinstance(chart, alt.FacetChart) else chart.properties(height=height)
    styled: Chart = sized.configure(**STYLE)  # type: ignore[arg-type]
    return styled
