"""Replay: the quotes over time, and the market as it stood at the cursor."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from msrlab.analysis.attack import accused
from msrlab.analysis.history import (
    QUOTE,
    History,
    reading,
)
from msrlab.analysis.ladder import why_no_ladder
from msrlab.analysis.moment import positions
from msrlab.dashboard.activity import show_activity
from msrlab.dashboard.charts import draw
from msrlab.dashboard.choices import choose_bands, choose_market
from msrlab.dashboard.cursor import follow_cursor
from msrlab.dashboard.tables import download_csv
from msrlab.dashboard.view import View, lacks_market, own, toolbar
from msrlab.dashboard.words import caption, figures
from msrlab.figures.quotes import CALM, Quotes
from msrlab.report.palette import PALETTE
from msrlab.report.text import amount, percent, points
from msrlab.runs import Run
from msrlab.subjects import Subject

OF_THE_MEAN = " This quote is that mean, from 0% at the lowest outcome to 100% at the highest."


class Scene(NamedTuple):
    """What stays the same while the cursor moves."""

    history: History
    bands: list[int]
    quotes: Quotes


def show(subject: Subject) -> None:
    run = subject.run
    with toolbar():
        overlay = bool(accused(run.plan)) and st.toggle(CALM, key=own("calm"))
        history = choose_market(subject)
        bands = choose_bands(subject, history)
    if not bands:
        st.info("Choose an outcome to draw.")
        return
    key = ("replay", history.market, *bands, overlay)
    scene = subject.keep(key, lambda: _scene(run, history, bands, overlay))
    if overlay:
        _say_what_attacks_did(run)
    cursor = follow_cursor(run, history, partial(_frame, scene))
    with st.container(horizontal=True):
        download_csv("trades", lambda: run.trades)
        download_csv("quotes", lambda: run.quotes)
        download_csv("events", lambda: history.events)
        download_csv("positions", lambda: positions(cursor.cut(run).world, history.market))


def _frame(scene: Scene, run: Run) -> None:
    history, band = scene.history, scene.bands[0]
    now = reading(run.world, history.market)
    prices, fixing = history.prices(now), run.world.operator.fixings.get(history.market)
    shown = {f"{QUOTE} for {history.listing.bands[band]}": prices[QUOTE]}
    shown |= {name: price for name, price in prices.items() if name != QUOTE}
    shown |= {} if fixing is None else {"Fixing": fixing}
    figures({name: percent(price[band]) for name, price in shown.items()})
    profile = scene.quotes.across(run.world, prices)
    over_time, beside = st.columns([5, 3]) if profile else (st.container(), None)
    with over_time, st.container(key="cursor-chart"):
        draw(scene.quotes.over_time(run.world))
    if beside:
        with beside:
            draw(profile)
    caption(_left_out(scene))
    if now["geometric_pool"] is None:
        caption(why_no_ladder(now) + ("" if history.venue.quotes_every_band else OF_THE_MEAN))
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
    calm = run.without_attackers if overlay else None
    return Scene(history, bands, Quotes(history, bands, calm and History(calm, history.market)))


def _say_what_attacks_did(run: Run) -> None:
    for name, attack in (run.attack or {})["attackers"].items():
        caption(
            f"Against the same run without its attack, {name} moved the quote for "
            f"{attack['target']} by {points(attack['peak_distortion'])} points at most, and the "
            f"fixing by {points(attack['distortion'])}. It expects to net "
            f"{amount(attack['gain'], signed=True)}."
        )


VIEW = View("Replay", show, lacks_market)
