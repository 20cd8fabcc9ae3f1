"""Replay: the quotes over time."""

import altair as alt

from msrlab.dashboard.charts import draw, percent_axis, time_axis
from msrlab.dashboard.colours import colour_by, outcome_colours
from msrlab.dashboard.tables import download_csv
from msrlab.dashboard.view import View, lacks_market
from msrlab.subjects import Subject


def show(subject: Subject) -> None:
    run = subject.run
    quotes = run.quotes.drop(columns="market").melt("time", var_name="outcome", value_name="quote")
    quotes["outcome"] = quotes["outcome"].str.removeprefix("quote_")
    lines = alt.Chart(quotes).mark_line(interpolate="step-after")
    colour = colour_by("outcome", "Outcome", outcome_colours(run))
    draw(lines.encode(time_axis(run.time), percent_axis("quote", "Quote"), colour))
    download_csv("quotes", lambda: run.quotes)


VIEW = View("Replay", show, lacks_market)
