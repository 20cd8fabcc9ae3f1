"""A run's quote beside that of the same run with something changed."""

from collections.abc import Iterator

import altair as alt
import numpy as np

from msrlab.analysis import comparison
from msrlab.analysis.history import History
from msrlab.figures.axes import level_axis, points_axis, time_axis
from msrlab.figures.colours import colour_by, outcome_colours
from msrlab.figures.figure import Figure, figure_of
from msrlab.figures.labels import for_outcomes, in_market
from msrlab.figures.timeline import in_steps, line_tips
from msrlab.report.palette import GREY

ORIGINAL, CHANGED = "Original", "Changed"
GAP = "Changed less original"


def compared(before: History, after: History | None, band: int) -> Iterator[Figure]:
    """Both quotes, then their gap. With nothing changed, the original alone."""
    mean, tips = before.of_mean, line_tips(mean=before.of_mean)
    name, x = before.listing.bands[band], time_axis(before.duration)
    colour, y = outcome_colours(before.summary)[name], level_axis("value", "Quote", mean=mean)
    about = [in_market(before.listing.name), *([] if mean else [for_outcomes(name)])]
    if after is None:
        line = in_steps(alt.Chart(before.quotes([band], ORIGINAL)), 1.5)
        line = line.encode(x, y, colour_by("line", "", {ORIGINAL: colour}), tooltip=tips)
        yield figure_of("comparison", "The original quote", about, line, 250)
        return
    runs = colour_by("line", "", {ORIGINAL: GREY, CHANGED: colour})
    layers = [
        in_steps(alt.Chart(before.quotes([band], ORIGINAL)), 2.5, 0.6).encode(
            x, y, runs, tooltip=tips
        ),
        in_steps(alt.Chart(after.quotes([band], CHANGED)), 1.5).encode(x, y, runs, tooltip=tips),
    ]
    title = "The quote with and without the changes"
    yield figure_of("comparison", title, about, alt.LayerChart(layer=layers), 170)
    gaps, y = comparison.quote_difference(before, after, band), points_axis("value", "Gap", ticks=3)
    if mean:  # The quote of its highest outcome runs from 0 to 1 as the mean crosses the range.
        gaps["value"] *= np.ptp(np.asarray(before.listing.values))
        y = alt.Y("value:Q", title="Gap (units of the outcome)").axis(tickCount=3)
    gap = in_steps(alt.Chart(gaps.assign(line=GAP)), 1.5)
    gap = gap.encode(x, y, colour_by("line", "", {GAP: colour}), tooltip=tips)
    yield figure_of("gap", "What the changes did to the quote", about, gap, 110)
