"""A figure is a layout, the data for its slots, and words that say what it shows.

Users' names go in a chart's data, or as JSON in an expression, and never in its field names.
"""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import altair as alt
import pandas as pd

from msrlab.figures.colours import INK
from msrlab.figures.labels import LETTER
from msrlab.figures.ranges import Spec, with_ranges
from msrlab.figures.style import ROOM, config, on_paper
from msrlab.report.text import printable

Chart: TypeAlias = alt.Chart | alt.LayerChart
Tables: TypeAlias = Mapping[str, pd.DataFrame]

PICK = "pick"  # The selection of a figure whose marks can be picked. It holds their `number`.
WIDTH = 640  # Of a plot outside a page.
PAPER, DARK = "white", "#1f2328"


def slot(name: str) -> alt.Chart:
    """A chart whose data a figure fills in."""
    return alt.Chart(alt.NamedData(name))


class Layout:
    """A chart of `slot`s. Figures that follow a cursor share one: Altair is too slow for a frame.

    `height` is that of the plot, and `headroom` is added between the plot and its legend.
    """

    def __init__(self, chart: Chart, height: int, headroom: int = 0, width: int = WIDTH) -> None:
        layers = chart if isinstance(chart, alt.LayerChart) else alt.LayerChart(layer=[chart])
        self.spec: Spec = layers.properties(height=height).to_dict(validate=False)
        self.spec["config"], self.width = config(self.spec, headroom), width
        # Each of `legends.named` has a scale of its own.
        self.spec["resolve"] = {"scale": {"opacity": "independent"}}


@dataclass(frozen=True, eq=False)
class Figure:
    name: str  # Its file's starts with this.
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
        parts = (
            re.sub(r"[^\w.]+", "-", part)[:50].strip("-.") for part in (self.name, *self.about)
        )
        return "_".join(parts).encode()[:200].decode(errors="ignore")

    def spec(self) -> Spec:
        """Vega-Lite for a page that sets the width and the title. Its data are DataFrames."""
        # Naming `width` has it worked out again when the page is resized.
        fitted = self._spec({"expr": "0 * width + containerSize()[0] - 70"})
        return fitted | {"autosize": {"type": "fit-x", "contains": "padding"}}

    def standalone(self, ink: str = DARK, paper: str = PAPER, width: int | None = None) -> Spec:
        """Vega-Lite that needs nothing beside it."""
        width = width or self.layout.width
        spec = self._spec({"value": width})
        themed = {part: spec["config"].get(part, {}) | own for part, own in on_paper(ink).items()}
        subtitle = [line for text in (self.subtitle, self.note) for line in _lines(text, width)]
        spec |= {
            "title": {"text": _lines(self.title, 0.8 * width), "subtitle": subtitle},
            "width": width,
            "background": paper,
            "padding": 12,
            "config": spec["config"] | themed,
            "datasets": {
                name: rows.astype(object).where(_finite(rows), None).to_dict("records")
                for name, rows in self.data.items()
            },
        }
        return cast(Spec, _inked(spec, ink))

    def _spec(self, room: Spec) -> Spec:
        spec = self.layout.spec
        params = [{"name": ROOM} | room, *spec.get("params", [])]
        return with_ranges(spec | {"params": params, "datasets": dict(self.data)})


def _lines(text: str, width: float) -> list[str]:
    return textwrap.wrap(text, int(width / LETTER) + 10, max_lines=4, placeholder="…")


def _finite(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.notna() & ~rows.isin([math.inf, -math.inf])


def _inked(part: Any, ink: str, key: str = "") -> Any:
    """With `ink` for a page's own colour, and without the characters that SVG cannot hold."""
    if isinstance(part, dict):
        return {name: _inked(each, ink, name) for name, each in part.items()}
    if isinstance(part, list):
        return [_inked(each, ink, key) for each in part]
    if not isinstance(part, str):
        return part
    if part == INK and key.lower().endswith(("color", "range")):
        return ink
    return part if part.isprintable() else printable(part)


def figure_of(
    name: str, title: str, about: Sequence[str], chart: Chart, height: int, note: str = ""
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
