"""The axes that charts share."""

from collections.abc import Sequence

import altair as alt

TIME_TITLE = "Time (scenario units)"
PERCENT = ".7~p"  # Enough digits to tell apart the ticks of any range that is not flat.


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
