"""Legend entries for marks that no colour, shape or dash of the data names."""

import json
from typing import Any

import altair as alt

from msrlab.report.palette import GREY

LONGEST_ENTRY = 40  # Letters.
# Enough of a line in a legend to show its dashes.
LONG_SYMBOL: dict[str, Any] = {"symbolType": "M-2.2,0H2.2", "labelOffset": 12}


def named(chart: alt.Chart, name: str, symbol: alt.Legend, opacity: float = 1) -> alt.Chart:
    """`name` is ours, not a user's. It rides on opacity, which leaves colour to the data."""
    shade = alt.Opacity("entry:O", title="", legend=symbol)
    shade = shade.scale(type="ordinal", domain=[name], range=[opacity])
    entered: alt.Chart = chart.transform_calculate(entry=repr(name))
    return entered.encode(shade)


def patch(colour: str = GREY, shape: str = "square", **more: Any) -> alt.Legend:
    return alt.Legend(symbolType=shape, symbolFillColor=colour, symbolStrokeWidth=0, **more)


def stroke(colour: str = GREY, **more: Any) -> alt.Legend:
    return alt.Legend(symbolStrokeColor=colour, **LONG_SYMBOL, **more)


def entries(labels: list[str]) -> str:
    """A legend's `labelExpr`, for labels in the order of its scale's domain."""
    return f"{json.dumps(labels, ensure_ascii=False)}[datum.index]"
