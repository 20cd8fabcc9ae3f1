"""Traders: what one agent or group believes, has to insure and has gained."""

import math
from functools import partial
from typing import NamedTuple

import altair as alt
import pandas as pd
import streamlit as st

from msrlab.analysis.frames import agents_frame
from msrlab.analysis.history import History
from msrlab.analysis.moment import MOST_ACROSS, across
from msrlab.analysis.portrait import MOST_MINDS, Portrait, by_outcome, gain_histogram, portrait
from msrlab.analysis.thinning import largest
from msrlab.dashboard.charts import Spec, outcome_axis, percent_axis, redraw, slot, template
from msrlab.dashboard.choices import choose, choose_market
from msrlab.dashboard.colours import INK, colour_by, outcome_colours
from msrlab.dashboard.cursor import follow_cursor
from msrlab.dashboard.legends import named, patch
from msrlab.dashboard.tables import download_csv, small_table
from msrlab.dashboard.view import View, lacks_agents, own, toolbar
from msrlab.dashboard.words import caption, figures, heading
from msrlab.report.palette import GREY, PALETTE
from msrlab.report.svg import flat
from msrlab.report.text import amount, percent
from msrlab.runs import Run
from msrlab.scenario.agents import KellyTrader
from msrlab.scenario.groups import Group
from msrlab.subjects import Subject

HEIGHT = 255
SHAPES = {"Belief": "circle", "Marginal price": "cross", "Quote": "diamond"}
BEFORE, AFTER = "Before hedging", "After hedging"
MOST_LISTED = 1000  # Members' names in a menu.


class Scene(NamedTuple):
    shown: list[int]
    beliefs: Spec
    exposure: Spec
    payoff: Spec
    gains: Spec


def show(subject: Subject) -> None:
    run, groups = subject.run, subject.run.plan.groups
    with toolbar():
        history = choose_market(subject) if run.plan.listings else None
        group = choose("Agent", [group.name for group in groups], "agent")
        member = _choose_member(groups[group], own(f"member {group}"))
    quoted = _quotes_each_outcome(run, history)
    scene = subject.keep(("traders", quoted), lambda: _scene(run, quoted))
    cursor = follow_cursor(run, history, partial(_frame, scene, history, group, member))
    names = run.plan.outcomes.names
    with st.container(horizontal=True):
        download_csv(
            "trader", lambda: by_outcome(names, portrait(cursor.cut(run).world, group, member))
        )
        download_csv("agents", lambda: agents_frame(cursor.cut(run).world))


def _quotes_each_outcome(run: Run, history: History | None) -> bool:
    if history is None:
        return False
    return history.venue.quotes_every_band and history.listing.bands == run.plan.outcomes.names


def _choose_member(group: Group, key: str) -> int | None:
    if group.members == 1:
        return None
    if (names := group.member_names) and len(names) <= MOST_LISTED:
        name = st.selectbox("Member", names, None, key=key, placeholder="All", width=200)
        return None if name is None else names.index(name)
    number = st.number_input(
        "Member", 1, group.members, None, key=key, placeholder="All", width=200
    )
    return None if number is None else number - 1


def _frame(scene: Scene, history: History | None, group: int, member: int | None, run: Run) -> None:
    who, names = portrait(run.world, group, member), run.plan.outcomes.names
    _headline(run.plan.groups[group], who)
    if len(scene.shown) < len(names):
        caption(f"Charts show the {len(scene.shown)} likeliest of {len(names):,} outcomes.")
    (first, second), (third, fourth) = st.columns(2, gap="large"), st.columns(2, gap="large")
    with first:
        _beliefs(scene, who, run, history)
    with second:
        heading("Exposure before and after hedging")
        lines = {BEFORE: who.exposure, AFTER: who.hedged}
        redraw(scene.exposure, {"money": across(names, lines, scene.shown)})
    with third:
        heading("Payoff from trades, deals and fees")
        redraw(scene.payoff, {"money": across(names, {"Payoff": who.payoff}, scene.shown)})
    with fourth:
        if who.members == 1 or not math.isfinite(who.gain):
            _numbers(names, who, scene.shown)
        elif flat([who.gains.min(), who.gains.max()]):
            _numbers(names, who, scene.shown)
            caption(f"Every member has the same gain, {amount(who.gains[0], signed=True)}.")
        else:
            heading("How the gain is spread")
            redraw(scene.gains, {"gains": gain_histogram(who.gains)})


def _headline(group: Group, who: Portrait) -> None:
    several, (before, after) = who.members > 1, who.swings
    shown = {"Agent": group.name, "Strategy": group.spec.strategy}
    shown |= {"Members, summed below": f"{who.members:,}"} if several else {}
    if who.belief is not None:
        shown["Gain, as a sure amount"] = amount(who.gain, signed=True)
    if who.belief is not None and not isinstance(group.spec, KellyTrader):
        shown["Mean risk tolerance" if several else "Risk tolerance"] = amount(who.risk_tolerance)
    figures(shown | {"Best less worst outcome": f"{amount(before)} → {amount(after)}"})


def _beliefs(scene: Scene, who: Portrait, run: Run, history: History | None) -> None:
    if who.belief is None or who.marginal_price is None or who.belief_range is None:
        heading("Belief and marginal price")
        caption("This agent has no belief, and so no marginal price or gain. Give it a belief.")
        return
    sample = f" of {MOST_MINDS:,}" if who.members > MOST_MINDS else ""
    means = f": means{sample}, with the middle 80% of beliefs" if who.members > 1 else ""
    heading(f"Belief and marginal price{means}")
    names, lines = (
        run.plan.outcomes.names,
        {"Belief": who.belief, "Marginal price": who.marginal_price},
    )
    if history and _quotes_each_outcome(run, history):
        lines["Quote"] = run.world.operator.quote(history.market)
    low, high = who.belief_range
    middle = across(names, {"Belief": low}, scene.shown).assign(high=high[scene.shown])
    redraw(scene.beliefs, {"prices": across(names, lines, scene.shown), "middle": middle})


def _numbers(names: tuple[str, ...], who: Portrait, shown: list[int]) -> None:
    rows = by_outcome(names, who)
    if many := len(names) > len(PALETTE):
        rows = rows.iloc[
            shown[: len(PALETTE)] if who.belief is None else largest(who.belief, len(PALETTE))
        ]
    heading(f"In numbers, for {len(rows)} of the outcomes" if many else "In numbers")
    columns = {"Outcome": rows["outcome"]}
    if who.belief is not None:
        columns |= {
            "Belief": rows["belief"].map(percent),
            "Marginal price": rows["marginal_price"].map(percent),
        }
    money = {"Exposure": "exposure", "Payoff": "payoff", "After hedging": "hedged"}
    small_table(
        pd.DataFrame(columns | {name: rows[key].map(amount) for name, key in money.items()})
    )


def _scene(run: Run, quoted: bool) -> Scene:
    everything, mean = run.plan.outcomes.names, run.summary["economy"]["linear_pool"]
    shown = sorted(largest(mean or [0.0] * len(everything), MOST_ACROSS))
    names = [everything[k] for k in shown]
    few = len(names) <= len(PALETTE)
    # The axis names the outcomes. Many colours would only be noise.
    colour = (
        colour_by("outcome", "", outcome_colours(run), names).legend(None)
        if few
        else alt.value(GREY)
    )
    base = alt.Chart().encode(outcome_axis(names), color=colour)
    beliefs = _belief_chart(base, few, [line for line in SHAPES if quoted or line != "Quote"])
    charts = beliefs, _exposure_chart(base), _payoff_chart(base), _gain_chart()
    return Scene(shown, *(template(chart, HEIGHT) for chart in charts))


def _belief_chart(base: alt.Chart, few: bool, lines: list[str]) -> alt.LayerChart:
    y = percent_axis("value", "Probability").scale(zero=True)
    shape = alt.Shape("line:N", title="").scale(domain=lines, range=[SHAPES[k] for k in lines])
    shape = shape.legend(symbolFillColor=GREY, symbolStrokeWidth=0)
    apart = alt.XOffset("line:N").scale(domain=lines, paddingOuter=2)
    tooltip = _tooltip(".2%")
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
    return [alt.Tooltip("outcome:N"), alt.Tooltip("line:N"), alt.Tooltip("value:Q", format=form)]


def _gain_chart() -> alt.Chart:
    bars: alt.Chart = slot("gains").mark_bar(color=GREY)
    x = alt.X("low:Q", title="A member's gain (money)", bin="binned").axis(tickCount=8)
    y = alt.Y("members:Q", title="Members (count)").axis(tickCount=5, tickMinStep=1)
    bars = bars.encode(x, y, x2="high:Q", tooltip=["members:Q"])
    return named(bars, "Members with such a gain", patch())


VIEW = View("Traders", show, lacks_agents)
