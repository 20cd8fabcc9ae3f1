"""Series: who gains wealth from round to round, and where that takes the fixing."""

import altair as alt
import numpy as np
import pandas as pd

from msrlab.dashboard.charts import count_axis, draw, percent_axis
from msrlab.dashboard.colours import INK, colour_by, colours_for
from msrlab.dashboard.legends import named, patch, stroke
from msrlab.dashboard.tables import download_csv
from msrlab.dashboard.view import View
from msrlab.dashboard.words import caption, heading
from msrlab.subjects import Subject

MOST_POINTS = 500


def show(subject: Subject) -> None:
    run = subject.run
    series = run.series
    assert series is not None
    x = count_axis("round", "Round", (1, series["rounds"] + 1))
    every = 1 + series["rounds"] // MOST_POINTS
    cash = pd.concat(
        pd.DataFrame({"round": 1 + np.arange(len(own)), "agent": name, "cash": own})
        for name, own in series["cash"].items()
    )
    heading("Who holds the cash")
    share = alt.Y("cash:Q", title="Share of the cash (%)", stack="normalize")
    colour = colour_by("agent", "Agent", colours_for(series["cash"]))
    draw(
        alt.Chart(cash[(cash["round"] - 1) % every == 0]).mark_area().encode(x, share, colour), 290
    )
    for listing in run.plan.listings[:1]:
        fixing = [each[0] for each in series["fixing"][listing.name]]
        path = pd.DataFrame({"round": 1 + np.arange(len(fixing)), "fixing": fixing})[::every]
        heading(f"The fixing of “{listing.bands[0]}” in {listing.name}")
        base = alt.Chart(path).encode(x, percent_axis("fixing", "Fixing"))
        if len(path) > 1:
            draw(named(base.mark_line(color=INK), "Each round's fixing", stroke(INK)), 270)
        else:
            draw(named(base.mark_circle(color=INK, size=90), "Fixing", patch(INK, "circle")), 270)
    caption("The other views show the first round.")
    download_csv("cash", lambda: cash)


def _has_series(subject: Subject) -> bool:
    return subject.plan is not None and subject.plan.scenario.series is not None


def lacks(subject: Subject) -> str | None:
    if _has_series(subject):
        return None
    return "Open a scenario with a `[series]` table, such as `kelly_series`, to fill this view."


VIEW = View("Series", show, lacks, _has_series)
