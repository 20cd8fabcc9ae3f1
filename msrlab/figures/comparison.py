"""A run's quote beside that of the same run with something changed."""

from collections.abc import Iterator

import altair as alt

from msrlab.analysis import comparison
from msrlab.analysis.history import History
from msrlab.figures.axes import percent_axis, points_axis, time_axis
from msrlab.figures.colours import colour_by, outcome_colours
from msrlab.figures.figure import Figure, figure_of
from msrlab.figures.labels import in_market
from msrlab.figures.timeline import TOOLTIP, in_steps
from msrlab.report.palette import GREY

ORIGINAL, CHANGED = "Original", "Changed"


def compared(before: History, after: History | None, band: int) -> Iterator[Figure]:
    """Both quotes, then their gap. With nothing changed, the original alone."""
    name, x = before.listing.bands[band], time_axis(before.duration)
    colour, y = outcome_colours(before.summary)[name], percent_axis("value", "Quote")
    about = in_market(before.listing.name), name
    if after is None:
        line = in_steps(alt.Chart(before.quotes([band], ORIGINAL)), 1.5)
        line = line.encode(x, y, colour_by("outcome", "Quote for", {name: colour}))
        yield figure_of("comparison", "The original quote", about, line, 330)
        return
    runs = colour_by("line", f"Quote for {name}", {ORIGINAL: GREY, CHANGED: colour})
    layers = [
        in_steps(alt.Chart(before.quotes([band], ORIGINAL)), 2.5, 0.6).encode(
            x, y, runs, tooltip=TOOLTIP
        ),
        in_steps(alt.Chart(after.quotes([band], CHANGED)), 1.5).encode(x, y, runs, tooltip=TOOLTIP),
    ]
    title = "The quote with and without the changes"
    yield figure_of("comparison", title, about, alt.LayerChart(layer=layers), 250)
    gap = in_steps(alt.Chart(comparison.quote_difference(before, after, band)), 1.5)
    legend = colour_by("outcome", "Changed less original, for", {name: colour})
    gap = gap.encode(x, points_axis("value", "Gap", ticks=3), legend, tooltip=TOOLTIP)
    yield figure_of("gap", "What the changes did to the quote", about, gap, 190)
