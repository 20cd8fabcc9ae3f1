"""Contracts: the payment table, the bargaining interval and the offers, and other deals."""

from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from msrlab.analysis.bargaining import convergence, rounds_of
from msrlab.dashboard.charts import TIME_TITLE, draw, percent_axis, time_axis
from msrlab.dashboard.colours import INK, colour_by, colours_for, outcome_colours
from msrlab.dashboard.legends import named, patch, stroke
from msrlab.dashboard.tables import download_csv, show_tabulated
from msrlab.dashboard.view import View, own, toolbar
from msrlab.dashboard.words import figures, heading, say
from msrlab.report.bilateral import (
    business_in_words,
    meetings_in_words,
    meetings_table,
    sharing_in_words,
    sharing_table,
)
from msrlab.report.contract_reading import reading, reading_tables
from msrlab.report.contract_story import story, terms_in_words
from msrlab.report.contracts import payment_table
from msrlab.report.markets import likeliest
from msrlab.report.palette import GREY
from msrlab.report.text import amount
from msrlab.subjects import Subject

ROUND = 17  # Pixels for each offer.
TICK = "M-.2,-1h.4v2h-.4Z"  # As a legend's symbol.
BOTH = "Both, by Nash bargaining"


def show(subject: Subject) -> None:
    with st.spinner("Running"):
        run, summary = subject.run, subject.run.summary
    name, *others = names = run.plan.bilateral.sources
    if others:
        name = toolbar().selectbox("Contract", names, key=own("contract"), width=260)
    if name in summary["contracts"]:
        _contract(subject, name)
    elif name in summary["sharing"]:
        show_tabulated(sharing_table(summary["sharing"][name]))
        say(" ".join(sharing_in_words(summary["sharing"][name])))
    else:
        _meetings(subject, name)
    if summary["markets"] and summary["business"]["bilateral_share"] is not None:
        say(business_in_words(summary["business"]))
    with st.container(horizontal=True):
        download_csv("deals", lambda: run.deals)
        download_csv("offers", lambda: run.offers)


def _contract(subject: Subject, name: str) -> None:
    contract = subject.run.summary["contracts"][name]
    figures(
        {
            f"{contract['seller']} needs at least": amount(contract["seller_min_fee"]),
            f"{contract['buyer']} would pay at most": amount(contract["buyer_max_fee"]),
            "Agreed fee": amount(contract["fee"]) if contract["agreed"] else "No deal",
        }
    )
    terms, talks = st.columns(2, gap="large")
    with terms:
        heading("Payments")
        say(" ".join(terms_in_words(contract)))
        show_tabulated(payment_table(contract))
        for sentences in reading(contract):
            say(" ".join(sentences))
        for tabulated in reading_tables(contract):
            show_tabulated(tabulated)
    with talks:
        heading("Bargaining")
        rounds = rounds_of(subject.run, name)
        draw(_offers_chart(rounds, contract), height=170 + max(120, ROUND * len(rounds)))
        for sentences in story(contract):
            say(" ".join(sentences))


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


def _meetings(subject: Subject, name: str) -> None:
    run, meetings = subject.run, subject.run.summary["meetings"][name]
    say(" ".join(meetings_in_words(meetings)))
    if not meetings["members"]:
        return
    plan = next(plan for plan in run.plan.bilateral.meetings if plan.spec.name == name)
    shown = likeliest(meetings["marginal_prices"]["mean"])
    prices = subject.keep(("convergence", name), lambda: convergence(run, plan, shown))
    colours = colours_for(meetings["bands"]) | outcome_colours(run)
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
    draw(alt.LayerChart(layer=layers), height=380)
    show_tabulated(meetings_table(meetings, run.summary))


def _lacks(subject: Subject) -> str | None:
    if subject.plan is None or not subject.plan.bilateral.sources:
        return (
            "Open a scenario or a saved run with `[[contracts]]`, `[[meetings]]` or `[[sharing]]`, "
            "such as the example `haggling`, to fill this view."
        )
    return None


def _leads(subject: Subject) -> bool:
    return subject.plan is not None and not subject.plan.listings


VIEW = View("Contracts", show, _lacks, _leads)
