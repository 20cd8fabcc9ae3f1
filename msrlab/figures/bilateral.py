"""Bilateral business: the offers on a contract, and how meetings bring prices together."""

from typing import TYPE_CHECKING, Any

import altair as alt
import pandas as pd

from msrlab.analysis.bargaining import convergence, rounds_of
from msrlab.figures.axes import (
    TIME_TITLE,
    percent_axis,
    time_axis,
)
from msrlab.figures.colours import INK, colour_by, colours_for, outcome_colours
from msrlab.figures.figure import Figure, figure_of
from msrlab.figures.legends import named, patch, stroke
from msrlab.report.markets import likeliest
from msrlab.report.palette import GREY

if TYPE_CHECKING:
    from msrlab.runs import Run

ROUND = 17  # Pixels for each offer.
TICK = "M-.2,-1h.4v2h-.4Z"  # As a legend's symbol.
BOTH = "Both, by Nash bargaining"


def offers(run: "Run", name: str) -> Figure:
    rounds = rounds_of(run, name)
    chart, height = (
        _offers_chart(rounds, run.summary["contracts"][name]),
        170 + max(120, ROUND * len(rounds)),
    )
    return figure_of("offers", "Bargaining", [f"contract {name}"], chart, height)


def _offers_chart(rounds: pd.DataFrame, contract: dict[str, Any]) -> alt.LayerChart:
    names = {"buyer": contract["buyer"], "seller": contract["seller"], "both": BOTH}
    # Where no fee suits both, there is no bar between the two ends.
    rounds = rounds.assign(
        proposer=rounds["proposer"].map(names),
        at=[f"{time:.6g}" for time in rounds["time"]],
        bar_end=rounds[["seller_min_fee", "buyer_max_fee"]].max(axis=1),
    )
    offers, colours = rounds[rounds["fee"].notna()], colours_for(names.values())
    base = alt.Chart(rounds).encode(y=alt.Y("at:O", title=TIME_TITLE, sort=None))

    def fee(field: str) -> alt.X:
        scale = alt.Scale(zero=False, padding=16)
        return alt.X(f"{field}:Q", title="Fee that the buyer pays (money)", scale=scale).axis(
            tickCount=7
        )

    proposers = [name for name in colours if name in set(offers["proposer"])]
    colour = colour_by("proposer", "Offer by", colours, proposers)
    colour = colour if proposers else colour.legend(None)
    tooltip = [alt.Tooltip("time:Q"), "proposer:N", alt.Tooltip("fee:Q", format=",.6~r")]
    made = base.properties(data=offers).encode(fee("fee"))
    bars = base.mark_bar(color=GREY, size=11).encode(fee("seller_min_fee"), x2="bar_end:Q")
    ticks = base.mark_tick(color=GREY, size=15, thickness=2, opacity=1)
    limit = patch(shape=TICK, orient="bottom")
    layers = [
        named(bars, "Fees that suit both", patch(orient="bottom"), 0.3),
        named(ticks.encode(fee("seller_min_fee")), "Each side's limit", limit),
        ticks.encode(fee("buyer_max_fee")),
        made.mark_line(strokeWidth=1.5, orient="horizontal").encode(colour, order="time:Q"),
        made.mark_circle(size=110, opacity=1).encode(colour, tooltip=tooltip),
    ]
    if contract["agreed"]:
        ring = made.transform_filter("datum.accepted").mark_point(size=330, color=INK)
        layers.append(named(ring, "Agreed", alt.Legend(orient="bottom")))
    return alt.LayerChart(layer=layers)


def marginal_prices(run: "Run", name: str) -> Figure | None:
    """None for meetings without members."""
    meetings = run.summary["meetings"][name]
    if not meetings["members"]:
        return None
    plan = next(plan for plan in run.plan.bilateral.meetings if plan.spec.name == name)
    shown = likeliest(meetings["marginal_prices"]["mean"])
    prices = convergence(run, plan, shown)
    colours = colours_for(meetings["bands"]) | outcome_colours(run.summary)
    colour = colour_by("band", "Band", colours, [meetings["bands"][band] for band in shown])
    base = alt.Chart(prices).encode(time_axis(run.time), colour.legend(symbolOpacity=1))
    spans = base.mark_area().encode(percent_axis("lowest", "Marginal price"), y2="highest:Q")
    means = base.mark_line().encode(percent_axis("mean", "Marginal price"))
    layers = [
        named(spans, "Lowest to highest member", patch(), 0.3),
        named(means, "Mean of the members", stroke()),
    ]
    if "state_price" in prices:
        dashed = base.mark_line(strokeDash=[4, 3])
        dashed = dashed.encode(percent_axis("state_price", "Marginal price"))
        layers.append(named(dashed, "State price", stroke(symbolDash=[4, 3])))
    title, chart = "The members' marginal prices", alt.LayerChart(layer=layers)
    return figure_of("meetings", title, [f"meetings {name}"], chart, 380)
