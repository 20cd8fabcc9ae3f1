"""The quote as somebody in the market has seen it so far."""

import altair as alt
import numpy as np
import pandas as pd

from msrlab.agents.view import View
from msrlab.analysis.thinning import thin
from msrlab.figures.axes import level_axis, time_axis
from msrlab.figures.colours import INK, colour_by
from msrlab.figures.figure import Figure, figure_of
from msrlab.figures.labels import for_outcomes, in_market
from msrlab.figures.timeline import in_steps, line_tips

SLICES = 400
QUOTE = "Quote"


def quote_so_far(view: View, band: int, duration: float) -> Figure:
    history, name = view.history, view.outcomes[band]
    kept = thin(history.time, history.quote[:, band], SLICES)
    time, value = np.append(history.time[kept], view.time), history.quote[[*kept, -1], band]
    rows = pd.DataFrame({"time": time, "value": value, "line": QUOTE, "outcome": name})
    level = level_axis("value", QUOTE, mean=False)
    shown = time_axis(duration), level, colour_by("line", "", {QUOTE: INK})
    line = in_steps(alt.Chart(rows), 1.5).encode(*shown, tooltip=line_tips())
    now = alt.Chart(rows.tail(1)).mark_circle(size=70, opacity=1).encode(*shown)
    about = [in_market(view.market), for_outcomes(name)]
    return figure_of("seat", "The quote so far", about, alt.LayerChart(layer=[line, now]), 230)
