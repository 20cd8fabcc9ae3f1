"""Replay: the quotes over time, and the market as it stood at the cursor."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import streamlit as st

from msrlab.analysis.attack import accused
from msrlab.analysis.history import (
    QUOTE,
    History,
    reading,
)
from msrlab.analysis.ladder import ladder, why_no_ladder
from msrlab.dashboard.activity import show_activity
from msrlab.dashboard.charts import draw
from msrlab.dashboard.choices import choose_bands, choose_market
from msrlab.dashboard.controls import switch
from msrlab.dashboard.cursor import follow_cursor
from msrlab.dashboard.prices import price_in_words, quoted_thing
from msrlab.dashboard.tables import download_csv
from msrlab.dashboard.view import View, has_market, toolbar
from msrlab.dashboard.words import caption, figures
from msrlab.figures.quotes import BASELINE, Quotes
from msrlab.report.palette import PALETTE
from msrlab.report.text import amount, listed, points
from msrlab.runs import Run
from msrlab.subjects import Subject


class Scene(NamedTuple):
    """What stays the same while the cursor moves."""

    history: History
    bands: list[int]
    quotes: Quotes


def show(subject: Subject) -> None:
    run = subject.run
    with toolbar():
        overlay = bool(accused(run.plan)) and switch(BASELINE, "baseline")
        history = choose_market(subject)
        bands = choose_bands(subject, history)
    if not bands:
        st.info("Choose an outcome to draw.")
        return
    key = ("replay", history.market, *bands, overlay)
    scene = subject.keep(key, lambda: _scene(run, history, bands, overlay))
    with st.container():
        if overlay:
            caption(" ".join(_what_attacks_did(run, history, bands)))
    follow_cursor(run, history, partial(_frame, scene))
    with st.container(horizontal=True):
        download_csv("trades", lambda: run.trades)
        download_csv("quotes", lambda: run.quotes)
        download_csv("events", lambda: history.events, market=history.listing.name)


def _frame(scene: Scene, run: Run) -> None:
    history, band = scene.history, scene.bands[0]
    now = reading(run.world, history.market)
    prices, fixing = history.prices(now), run.world.operator.fixings.get(history.market)
    shown = {f"{QUOTE} for {quoted_thing(history, band)}": prices[QUOTE]}
    if history.venue.quotes_every_band:
        shown |= {name: price for name, price in prices.items() if name != QUOTE}
    shown |= {} if fixing is None else {"Fixing": fixing}
    figures({name: price_in_words(history, price[band]) for name, price in shown.items()})
    profile = scene.quotes.across(run.world, prices)
    over_time, beside = st.columns([5, 3]) if profile else (st.container(), None)
    with over_time, st.container(key="cursor-chart"):
        draw(scene.quotes.over_time(run.world))
    if beside:
        with beside:
            draw(profile)
    caption(_left_out(scene))
    if not ladder(now):
        caption(why_no_ladder(now))
    show_activity(run.world, history)


def _left_out(scene: Scene) -> str:
    count, drawn = len(scene.history.quoted), len(scene.bands)
    if count <= 2 or drawn == count:  # Of two outcomes, each mirrors the other.
        return ""
    return (
        f"The lines show {drawn} of {count:,} outcomes. Choose or type any under Outcomes, "
        f"up to {len(PALETTE)} at once."
    )


def _scene(run: Run, history: History, bands: list[int], overlay: bool) -> Scene:
    baseline = run.without_attackers if overlay else None
    without = None if baseline is None else History(baseline, history.market)
    return Scene(history, bands, Quotes(history, bands, without))


def _what_attacks_did(run: Run, history: History, bands: list[int]) -> Iterator[str]:
    """The run without the attack lacks every attacker, so the quote's move is their joint work."""
    attacks, market = (run.attack or {})["attackers"], history.listing.name
    here = {name: attack for name, attack in attacks.items() if attack["market"] == market}
    if not here:
        attacked = listed(sorted({attack["market"] for attack in attacks.values()}))
        yield f"Nobody attacks the market {market}. The attack is in {attacked}."
        return
    drawn = [history.listing.bands[band] for band in bands]
    moved = max(here.values(), key=lambda attack: attack["target"] in drawn)
    who = listed([*attacks]) + (" together" if len(attacks) > 1 else "")
    yield (
        f"Against the same run without the attack, {who} moved the quote for {moved['target']} in "
        f"{market} by {points(moved['peak_distortion'])} points at most, and the fixing by "
        f"{points(moved['distortion'])}."
    )
    for name, attack in here.items():
        yield f"From the attack, {name} expects to net {amount(attack['gain'], signed=True)}."


VIEW = View("Replay", show, has_market)
