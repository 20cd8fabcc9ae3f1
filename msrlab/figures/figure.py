"""A figure is a layout, the data for its slots, and words that say what it shows.

Users' names go in a chart's data, never in its field names or expressions.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import altair as alt
import pandas as pd

from msrlab.figures.ranges import Spec, with_ranges
from msrlab.report.text import printable

Chart: TypeAlias = alt.Chart | alt.LayerChart
Tables: TypeAlias = Mapping[str, pd.DataFrame]

PICK = "pick"  # The selection of a figure whose marks can be picked. It holds their `number`.
MARGINS = 80  # Roughly, the pixels of a layout's height that its axis and legend take.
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


def slot(name: str) -> alt.Chart:
    """A chart whose data a figure fills in."""
    return alt.Chart(alt.NamedData(name))


class Layout:
    """A chart of `slot`s. Figures that follow a cursor share one: Altair is too slow for a frame.

    `headroom` is added between the plot and its legend. `plot` is its size outside a page.
    """

    def __init__(
        self,
        chart: Chart,
        height: int = 320,
        headroom: int = 0,
        plot: tuple[int, int] | None = None,
    ) -> None:
        styled = chart.properties(height=height + headroom).configure(**STYLE)  # type: ignore[arg-type]
        self.spec: Spec = styled.to_dict(validate=False)
        self.spec["config"]["legend"]["offset"] += headroom
        self.spec["config"].pop("view", None)
        if "layer" in self.spec:  # Each of `legends.named` has a scale of its own.
            self.spec["resolve"] = {"scale": {"opacity": "independent"}}
        self.plot = plot or (640, height - MARGINS)


@dataclass(frozen=True, eq=False)
class Figure:
    name: str  # Of its kind. It is ours, not a user's.
    title: str
    about: Sequence[str]  # Its market, outcome, agent and time.
    layout: Layout
    data: Tables
    note: str = ""

    @property
    def subtitle(self) -> str:
        text = ", ".join(self.about)
        return text[:1].upper() + text[1:]

    @property
    def stem(self) -> str:
        """A name for its file that is safe on any system."""
        parts = (re.sub(r"[^\w.]+", "-", part)[:40].strip("-.") for part in self.about)
        return "_".join([self.name, *parts]).encode()[:200].decode(errors="ignore")

    def spec(self) -> Spec:
        """Vega-Lite for a page that sets the width and the title. Its data are DataFrames."""
        return with_ranges(self.layout.spec | {"datasets": dict(self.data)})

    def standalone(self) -> Spec:
        """Vega-Lite that needs nothing beside it."""
        width, height = self.layout.plot
        title = {"text": printable(self.title), "subtitle": printable(self.subtitle)}
        tables: dict[str, Any] = {
            name: json.loads(rows.to_json(orient="records", double_precision=15))
            for name, rows in self.data.items()
        }
        return self.spec() | {"width": width, "height": height, "title": title, "datasets": tables}


def figure_of(
    name: str, title: str, about: Sequence[str], chart: Chart, height: int = 320, note: str = ""
) -> Figure:
    """For a chart that holds its own data."""
    data: dict[str, pd.DataFrame] = {}
    return Figure(name, title, about, Layout(_slotted(chart, data), height), data, note)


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
