"""The axes that charts share."""

import json
from collections.abc import Sequence
from typing import Any

import altair as alt

from msrlab.figures.labels import LINE, wrapped

TIME_TITLE = "Time (scenario units)"
TIP = ".5~p"  # A probability in a tooltip, however close to 0 or 1.
PERCENT = ".7~p"  # Enough digits to tell apart the ticks of any range that is not flat.


def time_axis(duration: float, field: str = "time") -> alt.X:
    scale = alt.Scale(domain=[0, duration or 1], nice=False, padding=8)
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


def level_axis(field: str, title: str, *, mean: bool) -> alt.Y:
    """For a quote, which in a market on the `mean` is no probability."""
    if not mean:
        return percent_axis(field, title)
    title = "Mean (units of the outcome)"
    return alt.Y(f"{field}:Q", title=title, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=6))


def name_axis(side: str, lines: list[list[str]], **more: Any) -> alt.Axis:
    """Labels, each a list of lines, in the order of the scale's domain."""
    label = f"{json.dumps(lines, ensure_ascii=False)}[indexof(domain('{side}'), datum.value)]"
    if side == "y":  # Vega centres only the first line.
        more["labelOffset"] = -LINE / 2 * (max(map(len, lines), default=1) - 1)
    more.setdefault("labelOverlap", False)
    return alt.Axis(**more, labelExpr=label, labelLineHeight=LINE)


def outcome_axis(names: Sequence[str]) -> alt.X:
    lines = wrapped(names, 14 if len(names) <= 4 else 10, 3)
    axis = name_axis(
        "x", lines, labelAngle=0, labelOverlap="greedy", labelSeparation=8, labelBound=20
    )
    return alt.X("outcome:N", title="Outcome", scale=alt.Scale(domain=list(names)), axis=axis)
