"""Legend entries for marks that no colour, shape or dash of the data names."""

from typing import Any

import altair as alt

from msrlab.report.palette import GREY

LONG_SYMBOL = 700  # Enough of a line in a legend to show its dashes.


def named(chart: alt.Chart, name: str, symbol: alt.Legend, opacity: float = 1) -> alt.Chart:
    """`name` is ours, not a user's. It rides on opacity, which leaves colour to the data."""
    shade = alt.Opacity("entry:O", title="", legend=symbol)
    shade = shade.scale(type="ordinal", domain=[name], range=[opacity])
    entered: alt.Chart = chart.transform_calculate(entry=repr(name))
    return entered.encode(shade)


def patch(colour: str = GREY, shape: str = "square", **more: Any) -> alt.Legend:
    return alt.Legend(symbolType=shape, symbolFillColor=colour, symbolStrokeWidth=0, **more)


def stroke(colour: str = GREY, **more: Any) -> alt.Legend:
    return alt.Legend(symbolType="stroke", symbolStrokeColor=colour, symbolSize=LONG_SYMBOL, **more)
