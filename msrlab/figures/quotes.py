"""A market's quotes over time, and across its outcomes at one time."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from msrlab.analysis.history import MEAN, POOL, QUOTE, STATE_PRICE, TRUTH, WEALTH_POOL, History
from msrlab.analysis.moment import MOST_ACROSS, across
from msrlab.analysis.thinning import largest
from msrlab.exchange.arrays import Vector
from msrlab.figures.axes import TIP, level_axis, outcome_axis, percent_axis, time_axis
from msrlab.figures.colours import INK, colour_by, outcome_colours, told_apart
from msrlab.figures.figure import Figure, Layout, slot
from msrlab.figures.labels import at_time, for_outcomes, in_market, shortened
from msrlab.figures.legends import LONG_SYMBOL, entries, named, patch
from msrlab.figures.timeline import (
    LANE,
    SOLID,
    cursor_at,
    cursor_rule,
    dash_by_line,
    end_labels,
    event_lanes,
    events_in_lanes,
    in_steps,
    line_tips,
)
from msrlab.report.palette import GREY, PALETTE
from msrlab.simulation.world import World

HEIGHT = 240
BASELINE = "Without the attack"
DASHES = {
    MEAN: [12, 4, 2, 4],
    POOL: [9, 6],
    WEALTH_POOL: [14, 5],
    STATE_PRICE: [4, 3],
    TRUTH: [1, 4],
}


class Quotes:
    """`baseline` is the same market without the attack."""

    def __init__(
        self, history: History, bands: Sequence[int], baseline: History | None = None
    ) -> None:
        self._history, self._bands, names = history, bands, history.listing.bands
        colours = told_apart(outcome_colours(history.summary), [names[band] for band in bands])
        # The mean is there for the lesson of one outcome. With several it would crowd the chart.
        lines = [k for k in DASHES if history.defined(k) and (len(bands) == 1 or k != MEAN)]
        self._quotes = history.quotes(bands)
        data = {"references": history.references(bands, lines)}
        if baseline:
            data["baseline"] = baseline.quotes(bands, BASELINE)
        labels = end_labels(pd.concat([self._quotes, *data.values()]))
        self._data = data | events_in_lanes(history.events) | {"labels": labels}
        chart = _over_time(history, colours, lines, overlay=bool(baseline))
        size = HEIGHT, LANE * len(self._data["lanes"])
        self._over_time = Layout(chart, *size)
        last = history.path.log_quote[-1]
        self._shown = sorted({*largest(last, MOST_ACROSS), *bands})
        self._across = None
        if len(history.quoted) > len(PALETTE):
            self._across = Layout(_across([names[k] for k in self._shown], colours, lines), *size)

    def over_time(self, world: World) -> Figure:
        """Faint after the time of `world`."""
        history, listing = self._history, self._history.listing
        past, future = history.split(self._quotes, self._bands, world)
        data = self._data | {"past": past, "future": future} | cursor_at(world.time)
        outcomes = for_outcomes(*(listing.bands[band] for band in self._bands))
        about = in_market(listing.name), *([] if history.of_mean else [outcomes])
        name, title = "quotes", f"The {'quoted mean' if history.of_mean else 'quote'} over time"
        if "baseline" in data:
            name, title = "attack", f"{title}, with and without the attack"
        return Figure(name, title, (*about, at_time(world.time)), self._over_time, data)

    def across(self, world: World, prices: Mapping[str, Vector]) -> Figure | None:
        """Only for a market with too many outcomes to draw over time."""
        if self._across is None:
            return None
        listing, lines = self._history.listing, {k: v for k, v in prices.items() if k != MEAN}
        data = {"now": across(listing.bands, lines, self._shown)}
        about = in_market(listing.name), at_time(world.time)
        note = ""
        if len(self._shown) < len(listing.bands):
            note = f"The bars show the outcomes chosen and the {MOST_ACROSS} likeliest."
        return Figure("outcomes", "The quote for each outcome", about, self._across, data, note)


def _over_time(
    history: History, colours: Mapping[str, str], lines: Sequence[str], *, overlay: bool
) -> alt.LayerChart:
    duration, several, mean = history.duration, len(colours) > 1, history.of_mean
    place = time_axis(duration), level_axis("value", "Probability", mean=mean)
    tips = line_tips(mean=mean)
    labels = ["Quoted mean"] if mean else [f"Quote for {k}" for k in shortened(list(colours), 30)]
    key = alt.Legend(labelExpr=entries(labels), symbolOpacity=1, **LONG_SYMBOL)
    colour = colour_by("outcome", "", colours).legend(key)
    dashes = {line: DASHES[line] for line in lines} | ({BASELINE: SOLID} if overlay else {})
    # Beside a single quote, plain ink stands out better than the quote's own colour.
    others = [*place, dash_by_line(dashes), *([colour] if several else [])]
    layers = [
        *event_lanes(duration),
        cursor_rule(duration),  # Beneath the quote, or it would hide a push at the last moment.
        *(
            [in_steps(slot("baseline"), 3.5, opacity=0.4).encode(*others, tooltip=tips)]
            if overlay
            else []
        ),
        in_steps(slot("future"), 1.5, opacity=0.25).encode(*place, colour),
        in_steps(slot("past"), 2).encode(*place, colour, tooltip=tips),
        *(
            [in_steps(slot("references"), 1.3, opacity=0.85).encode(*others, tooltip=tips)]
            if lines
            else []
        ),
    ]
    if not several:
        labels = slot("labels").mark_text(align="left", x="width", dx=8, color=INK, fontSize=13)
        layers.append(labels.encode(place[1], text="line:N"))
    return alt.LayerChart(layer=layers)


def _across(names: list[str], chosen: Mapping[str, str], lines: Sequence[str]) -> alt.LayerChart:
    """All outcomes at the cursor, for a market with too many to draw over time."""
    place = outcome_axis(names), percent_axis("value", "Quote")
    fill = alt.Color("outcome:N", legend=None).scale(
        domain=names, range=[chosen.get(name, GREY) for name in names]
    )
    dashes = {line: DASHES[line] for line in lines if line != MEAN}
    quoted = alt.FieldEqualPredicate(field="line", equal=QUOTE)
    bars = slot("now").transform_filter(quoted).mark_bar()
    others = slot("now").transform_filter(~quoted).mark_line(color=INK, strokeWidth=1.5)
    tooltip = [
        alt.Tooltip("outcome:N", title="Outcome"),
        alt.Tooltip("value:Q", title=QUOTE, format=TIP),
    ]
    return alt.LayerChart(
        layer=[
            named(bars.encode(*place, fill, tooltip=tooltip), QUOTE, patch(), 0.75),
            others.encode(*place, dash_by_line(dashes)),
        ]
    )
