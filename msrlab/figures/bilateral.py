"""Bilateral business: offers, payments, and how meetings bring prices together."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from msrlab.analysis.moment import MOST_ACROSS, across
from msrlab.analysis.recording import Recording
from msrlab.analysis.thinning import largest, spread_out
from msrlab.contracts.history import convergence, offers_on, rounds_of
from msrlab.exchange.arrays import Vector
from msrlab.figures.axes import (
    TIME_TITLE,
    outcome_axis,
    percent_axis,
    time_axis,
)
from msrlab.figures.colours import INK, colour_by, colours_for, outcome_colours
from msrlab.figures.figure import Figure, figure_of
from msrlab.figures.labels import at_time
from msrlab.figures.legends import named, patch, stroke
from msrlab.report.markets import likeliest
from msrlab.report.palette import GREY, PALETTE
from msrlab.simulation.world import World

ROUND = 17  # Pixels for each offer.
TICK = "M-.2,-1h.4v2h-.4Z"  # As a legend's symbol.
BOTH = "Both, by Nash bargaining"


def offers(run: Recording, name: str) -> Figure | None:
    """None before talks open."""
    rounds, made = rounds_of(run, name), offers_on(run, name)
    if rounds.empty:
        return None
    # However long the talks, each side's opening offer is shown.
    opening = made.reset_index(drop=True).head(2).drop(rounds.index, errors="ignore")
    rounds = pd.concat([opening, rounds]).sort_index()
    shown = rounds["fee"].count()
    note = f"These are {shown} of {len(made):,} offers." if shown < len(made) else ""
    chart = _offers_chart(rounds, run.summary["contracts"][name])
    about = f"contract {name}", at_time(run.time)
    return figure_of("offers", "Bargaining", about, chart, max(120, ROUND * len(rounds)), note)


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
    tooltip = [
        alt.Tooltip("time:Q", title="Time"),
        alt.Tooltip("proposer:N", title="Offer by"),
        alt.Tooltip("fee:Q", title="Fee", format=",.6~r"),
    ]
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


def marginal_prices(run: Recording, name: str) -> Figure | None:
    """None for meetings without members."""
    meetings = run.summary["meetings"][name]
    if not meetings["members"]:
        return None
    plan = next(plan for plan in run.plan.bilateral.meetings if plan.spec.name == name)
    shown = likeliest(meetings["marginal_prices"]["mean"])
    prices = convergence(run, plan, shown)
    colours = colours_for(meetings["bands"]) | outcome_colours(run.summary)
    colour = colour_by(
        "band", "Band", colours, [meetings["bands"][band] for band in shown], symbolOpacity=1
    )
    base = alt.Chart(prices).encode(time_axis(run.time), colour)
    spans = base.mark_area().encode(percent_axis("lowest", "Marginal price"), y2="highest:Q")
    means = base.mark_line().encode(percent_axis("mean", "Marginal price"))
    layers = [
        named(spans, "Lowest to highest member", patch(orient="bottom"), 0.3),
        named(means, "Mean of the members", stroke(orient="bottom")),
    ]
    if "state_price" in prices:
        dashed = base.mark_line(strokeDash=[4, 3])
        dashed = dashed.encode(percent_axis("state_price", "Marginal price"))
        layers.append(named(dashed, "State price", stroke(symbolDash=[4, 3], orient="bottom")))
    title, chart = "The members' marginal prices", alt.LayerChart(layer=layers)
    return figure_of("meetings", title, [f"meetings {name}"], chart, 290)


def payments(world: World, summary: dict[str, Any], name: str) -> Figure | None:
    """What a contract, meetings or a sharing pays in each outcome; None where nothing is due."""
    if contract := summary["contracts"].get(name):
        if contract["payments"] is None:
            return None
        names, paid = contract["bands"], np.array(contract["payments"], float)
        lines = {"Before the fee": paid}
        lines |= {"After the fee": paid - contract["fee"]} if contract["agreed"] else {}
        pays = "pays" if contract["agreed"] else "would pay"
        title = f"What {contract['seller']} {pays} {contract['buyer']}"
        kind = "contract"
    else:
        names, lines = summary["outcomes"], _receipts(world, name)
        title = "What each agent receives from its deals, after fees"
        kind = "meetings" if name in summary["meetings"] else "sharing"
    if not lines:
        return None
    drawn, shown = dict(list(lines.items())[: len(PALETTE)]), spread_out(len(names), MOST_ACROSS)
    notes = [f"The {len(drawn)} largest of {len(lines):,} agents."] * (len(drawn) < len(lines))
    notes += [f"{len(shown)} of {len(names):,} outcomes."] * (len(shown) < len(names))
    chart = (
        alt.Chart(across(names, drawn, shown.tolist()))
        .mark_bar()
        .encode(
            outcome_axis([names[k] for k in shown]),
            alt.Y("value:Q", title="Payment (money)", stack=None).axis(tickCount=5),
            alt.XOffset("line:N", sort=list(drawn)),
            colour_by("line", "", colours_for(drawn)),
            tooltip=[
                alt.Tooltip("outcome:N", title="Outcome"),
                alt.Tooltip("line:N", title="Shows"),
                alt.Tooltip("value:Q", title="Payment", format=",.2f"),
            ],
        )
    )
    about = f"{kind} {name}", at_time(world.time)
    return figure_of("payments", title, about, chart, 190, " ".join(notes))


def _receipts(world: World, source: str) -> dict[str, Vector]:
    """By agent and outcome, summed over its members. Those with most at stake come first."""
    plan, deals, group_of = world.plan, world.tape.deals, world.population.accounts["group"]
    own = deals.source == plan.bilateral.sources.index(source)
    buyers, sellers = group_of[deals.buyer[own]], group_of[deals.seller[own]]
    net = np.zeros((len(plan.groups), len(plan.outcomes)))
    np.add.at(net, buyers, deals.payoff[own])
    np.subtract.at(net, sellers, deals.payoff[own])
    dealing = set(np.union1d(buyers, sellers).tolist())
    return {plan.groups[g].name: net[g] for g in largest(np.ptp(net, axis=1)) if g in dealing}
