"""Traders: what one agent or group believes, has to insure and has gained."""

import math
from functools import partial

import pandas as pd
import streamlit as st

from msrlab.analysis.frames import agents_frame
from msrlab.analysis.portrait import Portrait, by_outcome, portrait
from msrlab.analysis.thinning import largest
from msrlab.dashboard.charts import draw
from msrlab.dashboard.choices import choose, choose_market
from msrlab.dashboard.controls import number_or_none, select_or_none
from msrlab.dashboard.cursor import follow_cursor
from msrlab.dashboard.tables import download_csv, small_table
from msrlab.dashboard.view import View, has_agents, toolbar
from msrlab.dashboard.words import caption, figures, heading
from msrlab.figures.traders import Traders, question_of
from msrlab.report.palette import PALETTE
from msrlab.report.text import amount, instant, percent
from msrlab.runs import Run
from msrlab.scenario.groups import Group
from msrlab.subjects import Subject

MOST_LISTED = 1000  # Members' names in a menu.


def show(subject: Subject) -> None:
    run, groups = subject.run, subject.run.plan.groups
    with toolbar():
        history = choose_market(subject) if run.plan.listings else None
        group = choose("Agent", [group.name for group in groups], "agent")
        member = _choose_member(groups[group], f"member {groups[group].name}")
        market, question = history and history.market, question_of(run.plan, history)
        if question is not None:
            names = [each.name for each in run.plan.outcomes.questions]
            place = choose("Question", names, f"question {market}", names.index(question.name))
            question = run.plan.outcomes.questions[place]
    scene = subject.keep(
        ("traders", market, question and question.name),
        lambda: Traders(run.summary, history, question),
    )
    follow_cursor(run, history, partial(_frame, scene, group, member))


def _choose_member(group: Group, key: str) -> int | None:
    if group.members == 1:
        return None
    if (names := group.member_names) and len(names) <= MOST_LISTED:
        name = select_or_none("Member", names, key, placeholder="All", width=200)
        return None if name is None else names.index(name)
    number = number_or_none("Member", 1, group.members, key, placeholder="All", width=200)
    return None if number is None else number - 1


def _frame(scene: Traders, group: int, member: int | None, run: Run) -> None:
    who, names = portrait(run.world, group, member), run.plan.outcomes.names
    _headline(run.plan.groups[group], who)
    if question := scene.question:
        who, names = portrait(run.world, group, member, question), question.outcomes.names
        caption(f"Money is what the agent expects, given each outcome of {question.name}.")
    if len(scene.shown) < len(names):
        caption(f"Charts show the {len(scene.shown)} likeliest of {len(names):,} outcomes.")
    (first, second), (third, fourth) = st.columns(2, gap="large"), st.columns(2, gap="large")
    with first:
        if beliefs := scene.beliefs(run.world, who):
            draw(beliefs)
        else:
            heading("Belief and marginal price")
            caption("This agent has no belief, and so no marginal price or gain. Give it a belief.")
    with second:
        draw(scene.exposure(run.world, who))
    with third:
        draw(scene.payoff(run.world, who))
    with fourth:
        if gains := scene.gains(run.world, who):
            draw(gains)
        else:
            _numbers(names, who, scene.shown)
            if who.members > 1 and math.isfinite(who.gain):
                caption(f"Every member has the same gain, {amount(who.gains[0], signed=True)}.")
    time = instant(run.time)
    with st.container(horizontal=True):
        download_csv("trader", lambda: by_outcome(names, who), agent=who.name, time=time)
        download_csv("agents", lambda: agents_frame(run.world), time=time)


def _headline(group: Group, who: Portrait) -> None:
    several, (before, after) = who.members > 1, who.swings
    shown = {"Agent": who.name, "Strategy": group.spec.strategy}
    shown |= {"Members, summed below": f"{who.members:,}"} if several else {}
    if who.belief is not None:
        shown["Gain, as a sure amount"] = amount(who.gain, signed=True)
    if who.belief is not None and not group.spec.traits.wealth_effect:
        shown["Mean risk tolerance" if several else "Risk tolerance"] = amount(who.risk_tolerance)
    shown["Best less worst outcome"] = f"{amount(before)} → {amount(after)}"
    if before and after <= before:
        shown["Exposure hedged"] = percent(1 - after / before)
    elif before:
        shown["Exposure hedged"] = "None: it added risk"
    figures(shown)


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


VIEW = View("Traders", show, has_agents)
