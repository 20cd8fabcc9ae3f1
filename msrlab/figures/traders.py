"""What one agent or group believes, has to insure and has gained."""

import math
from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from msrlab.analysis.history import (
    History,
)
from msrlab.analysis.moment import MOST_ACROSS, across
from msrlab.analysis.portrait import MOST_MINDS, Portrait, gain_histogram
from msrlab.analysis.thinning import largest
from msrlab.exchange.arrays import Vector
from msrlab.figures.axes import (
    TIP,
    outcome_axis,
    percent_axis,
)
from msrlab.figures.colours import INK, colour_by, outcome_colours
from msrlab.figures.figure import Figure, Layout, slot
from msrlab.figures.labels import at_time, in_market
from msrlab.figures.legends import named, patch
from msrlab.figures.ranges import flat
from msrlab.report.palette import GREY, PALETTE
from msrlab.scenario.event import Asked
from msrlab.scenario.plan import Plan
from msrlab.simulation.world import World

HEIGHT = 175
SHAPES = {"Belief": "circle", "Marginal price": "cross", "Quote": "diamond"}
BEFORE, AFTER = "Before hedging", "After hedging"


def question_of(plan: Plan, history: History | None) -> Asked | None:
    """The one to show first, where the event has questions."""
    if history and history.listing.on:
        return plan.outcomes.question(history.listing.on[0])
    return next(iter(plan.outcomes.questions), None)


class Traders:
    """`history` is the market whose quote stands beside the beliefs."""

    def __init__(
        self, summary: dict[str, Any], history: History | None, question: Asked | None = None
    ) -> None:
        self._names, mean = tuple(summary["outcomes"]), summary["economy"]["linear_pool"]
        quoted = history and history.venue.quotes_every_band and not history.listing.given
        self.question = question
        if question is not None:
            self._names = question.outcomes.names
            mean = summary["questions"][question.name]["linear_pool"]
            quoted = quoted and history and history.listing.on == (question.name,)
        self._history = (
            history if history and quoted and history.listing.bands == self._names else None
        )
        self.shown = sorted(largest(mean or [0.0] * len(self._names), MOST_ACROSS))
        names = [self._names[k] for k in self.shown]
        few = len(names) <= len(PALETTE)
        # The axis names the outcomes. Many colours would only be noise.
        colour = (
            colour_by("outcome", "", outcome_colours(summary), names).legend(None)
            if few
            else alt.value(GREY)
        )
        base = alt.Chart().encode(outcome_axis(names), color=colour)
        lines = [line for line in SHAPES if self._history or line != "Quote"]
        self._beliefs = Layout(_belief_chart(base, few, lines), HEIGHT)
        self._exposure = Layout(_exposure_chart(base), HEIGHT)
        self._payoff = Layout(_payoff_chart(base), HEIGHT)
        self._gains = Layout(_gain_chart(), HEIGHT)

    def beliefs(self, world: World, who: Portrait) -> Figure | None:
        """None for an agent without a belief."""
        if who.belief is None or who.marginal_price is None or who.belief_range is None:
            return None
        sample = f" of {MOST_MINDS:,}" if who.members > MOST_MINDS else ""
        means = f": means{sample}, with the middle 80% of beliefs" if who.members > 1 else ""
        lines, about = (
            {"Belief": who.belief, "Marginal price": who.marginal_price},
            self._about(world, who),
        )
        if self._history:
            lines["Quote"] = world.operator.quote(self._history.market)
            about = (in_market(self._history.listing.name), *about)
        low, high = who.belief_range
        middle = self._across({"Belief": low}).assign(high=high[self.shown])
        data = {"prices": self._across(lines), "middle": middle}
        return Figure("beliefs", f"Belief and marginal price{means}", about, self._beliefs, data)

    def exposure(self, world: World, who: Portrait) -> Figure:
        data = {"money": self._across({BEFORE: who.exposure, AFTER: who.hedged})}
        title = "Exposure before and after hedging"
        return Figure("exposure", title, self._about(world, who), self._exposure, data)

    def payoff(self, world: World, who: Portrait) -> Figure:
        data = {"money": self._across({"Payoff": who.payoff})}
        title = "Payoff from trades, deals and fees"
        return Figure("payoff", title, self._about(world, who), self._payoff, data)

    def gains(self, world: World, who: Portrait) -> Figure | None:
        """None unless the members' gains differ."""
        if not math.isfinite(who.gain) or flat([who.gains.min(), who.gains.max()]):
            return None
        data = {"gains": gain_histogram(who.gains)}
        return Figure("gains", "How the gain is spread", self._about(world, who), self._gains, data)

    def _across(self, lines: Mapping[str, Vector]) -> pd.DataFrame:
        return across(self._names, lines, self.shown)

    def _about(self, world: World, who: Portrait) -> tuple[str, ...]:
        asked = [f"question {self.question.name}"] if self.question else []
        return f"agent {who.name}", *asked, at_time(world.time)


def _belief_chart(base: alt.Chart, few: bool, lines: list[str]) -> alt.LayerChart:
    y = percent_axis("value", "Probability").scale(zero=True)
    shape = alt.Shape("line:N", title="").scale(domain=lines, range=[SHAPES[k] for k in lines])
    shape = shape.legend(symbolFillColor=GREY, symbolStrokeWidth=0)
    apart = alt.XOffset("line:N").scale(domain=lines, paddingOuter=1)
    tooltip = _tooltip(TIP)
    middle = base.properties(data=alt.NamedData("middle")).mark_rule(strokeWidth=3, opacity=0.5)
    prices = base.properties(data=alt.NamedData("prices"))
    marks = prices.mark_point(filled=True, size=170 if few else 28, opacity=1)
    if not few:  # Shapes so small need colours of their own.
        marks = marks.encode(
            colour_by("line", "", dict(zip(SHAPES, (GREY, "#AA4499", INK), strict=True)), lines)
        )
        shape = shape.legend()
    return alt.LayerChart(
        layer=[middle.encode(y, apart, y2="high:Q"), marks.encode(y, apart, shape, tooltip=tooltip)]
    )


def _exposure_chart(base: alt.Chart) -> alt.Chart:
    shade = alt.Opacity("line:O", title="").scale(domain=[BEFORE, AFTER], range=[0.35, 1])
    shade = shade.legend(symbolFillColor=GREY, symbolType="square", symbolStrokeWidth=0)
    return _bars(base, "Wealth (money)").encode(shade, alt.XOffset("line:N", sort=[BEFORE, AFTER]))


def _payoff_chart(base: alt.Chart) -> alt.Chart:
    return named(_bars(base, "Payoff (money)"), "Payoff if that outcome happens", patch())


def _bars(base: alt.Chart, title: str) -> alt.Chart:
    bars: alt.Chart = base.properties(data=alt.NamedData("money")).mark_bar()
    tooltip = _tooltip(",.2f")
    return bars.encode(alt.Y("value:Q", title=title, stack=None).axis(tickCount=5), tooltip=tooltip)


def _tooltip(form: str) -> list[alt.Tooltip]:
    return [
        alt.Tooltip("outcome:N", title="Outcome"),
        alt.Tooltip("line:N", title="Shows"),
        alt.Tooltip("value:Q", title="Value", format=form),
    ]


def _gain_chart() -> alt.Chart:
    bars: alt.Chart = slot("gains").mark_bar(color=GREY)
    x = alt.X("low:Q", title="A member's gain (money)", bin="binned").axis(tickCount=8)
    y = alt.Y("members:Q", title="Members (count)").axis(
        tickCount=5, labelExpr="datum.value % 1 ? '' : format(datum.value, ',d')"
    )
    bars = bars.encode(x, y, x2="high:Q", tooltip=[alt.Tooltip("members:Q", title="Members")])
    return named(bars, "Members with such a gain", patch())
