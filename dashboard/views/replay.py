"""Replay: the quotes over time, and the market as it stood at the cursor."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import altair as alt
import pandas as pd
import streamlit as st

from msrlab.analysis.attack import accused
from msrlab.analysis.history import (
    KELLY_POOL,
    MEAN,
    POOL,
    QUOTE,
    STATE_PRICE,
    TRUTH,
    History,
    reading,
)
from msrlab.analysis.ladder import why_no_ladder
from msrlab.analysis.moment import MOST_ACROSS, across, positions
from msrlab.analysis.thinning import largest
from msrlab.dashboard.activity import show_activity
from msrlab.dashboard.charts import (
    Spec,
    filled,
    outcome_axis,
    percent_axis,
    redraw,
    slot,
    template,
    time_axis,
)
from msrlab.dashboard.choices import choose_bands, choose_market
from msrlab.dashboard.colours import INK, colour_by, outcome_colours, told_apart
from msrlab.dashboard.cursor import follow_cursor
from msrlab.dashboard.legends import named, patch
from msrlab.dashboard.tables import download_csv
from msrlab.dashboard.timeline import (
    LANE,
    LONG_SYMBOL,
    SOLID,
    cursor_at,
    cursor_rule,
    dash_by_line,
    end_labels,
    event_lanes,
    events_in_lanes,
    in_steps,
)
from msrlab.dashboard.view import View, lacks_market, own, toolbar
from msrlab.dashboard.words import caption, figures
from msrlab.report.palette import GREY, PALETTE
from msrlab.report.text import amount, percent, points
from msrlab.runs import Run
from msrlab.subjects import Subject

HEIGHT = 320
A_ROW = 3  # Outcomes in a row of the legend. More need a second row, and a third for the dashes.
CALM = "Without the attack"
OF_THE_MEAN = " This quote is that mean, from 0% at the lowest outcome to 100% at the highest."
DASHES = {
    MEAN: [12, 4, 2, 4],
    POOL: [9, 6],
    KELLY_POOL: [14, 5],
    STATE_PRICE: [4, 3],
    TRUTH: [1, 4],
}


class Scene(NamedTuple):
    """What stays the same while the cursor moves."""

    history: History
    bands: list[int]
    chart: Spec
    quotes: pd.DataFrame
    shown_across: list[int]
    chart_across: Spec | None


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
    past, future = history.split(scene.quotes, scene.bands, run.time)
    over_time, beside = st.columns([5, 3]) if scene.chart_across else (st.container(), None)
    with over_time, st.container(key="cursor-chart"):
        redraw(scene.chart, {"past": past, "future": future} | cursor_at(run.time))
    if beside and scene.chart_across:
        with beside:
            lines = {name: price for name, price in prices.items() if name != MEAN}
            redraw(
                scene.chart_across,
                {"now": across(history.listing.bands, lines, scene.shown_across)},
            )
    caption(_left_out(scene))
    if now["geometric_pool"] is None:
        caption(why_no_ladder(now) + ("" if history.venue.quotes_every_band else OF_THE_MEAN))
    show_activity(run.world, history)


def _left_out(scene: Scene) -> str:
    count, drawn = len(scene.history.quoted), len(scene.bands)
    if count <= 2 or drawn == count:  # Of two outcomes, each mirrors the other.
        return ""
    bars = f" The bars show these and the {MOST_ACROSS} likeliest."
    return (
        f"The lines show {drawn} of {count:,} outcomes. Choose or type any under Outcomes, "
        f"up to {len(PALETTE)} at once.{bars if len(scene.shown_across) < count else ''}"
    )


def _scene(run: Run, history: History, bands: list[int], overlay: bool) -> Scene:
    names = history.listing.bands
    colours = told_apart(outcome_colours(run), [names[band] for band in bands])
    # The mean is there for the lesson of one outcome. With several it would only crowd the chart.
    lines = [line for line in DASHES if history.defined(line) and (len(bands) == 1 or line != MEAN)]
    quotes, data = history.quotes(bands), {"references": history.references(bands, lines)}
    if overlay and run.without_attackers:
        data["calm"] = History(run.without_attackers, history.market).quotes(bands, CALM)
    drawn = pd.concat([quotes, *data.values()])
    data |= events_in_lanes(history.events)
    data["labels"] = end_labels(drawn)
    colour = colour_by("outcome", "", colours)
    colour = colour.legend(
        symbolSize=LONG_SYMBOL,
        symbolOpacity=1,
        labelExpr="'Quote for ' + datum.label",
        columns=A_ROW,
    )
    chart = _over_time(run.time, colour, lines, outcomes=len(bands), overlay=overlay)
    lanes, height = LANE * len(data["lanes"]), HEIGHT + (50 if len(bands) > A_ROW else 0)
    shown = sorted({*largest(run.world.operator.quote(history.market), MOST_ACROSS), *bands})
    profile = None
    if len(history.quoted) > len(PALETTE):
        profile = template(_across([names[k] for k in shown], colours, lines), height, lanes)
    return Scene(
        history, bands, filled(template(chart, height, lanes), data), quotes, shown, profile
    )


def _over_time(
    duration: float, colour: alt.Color, lines: Sequence[str], *, outcomes: int, overlay: bool
) -> alt.LayerChart:
    place, several = (time_axis(duration), percent_axis("value", "Probability")), outcomes > 1
    dashes = {line: DASHES[line] for line in lines} | ({CALM: SOLID} if overlay else {})
    # Beside a single quote, plain ink stands out better than the quote's own colour.
    others = [*place, dash_by_line(dashes, below=outcomes > A_ROW), *([colour] if several else [])]
    layers = [
        *event_lanes(duration),
        cursor_rule(duration),  # Beneath the quote, or it would hide a push at the last moment.
        *([in_steps(slot("calm"), 3.5, opacity=0.4).encode(*others)] if overlay else []),
        in_steps(slot("future"), 1.5, opacity=0.25).encode(*place, colour),
        in_steps(slot("past"), 2).encode(*place, colour),
        *([in_steps(slot("references"), 1.3, opacity=0.85).encode(*others)] if lines else []),
    ]
    if not several:
        labels = slot("labels").mark_text(align="left", x="width", dx=8, color=INK, fontSize=13)
        layers.append(labels.encode(place[1], text="line:N"))
    return alt.LayerChart(layer=layers)


def _across(names: list[str], chosen: Mapping[str, str], lines: Sequence[str]) -> alt.LayerChart:
    """All outcomes at the cursor, for a market with too many to draw over time."""
    place = outcome_axis(names), percent_axis("value", "Quote at the cursor")
    fill = alt.Color("outcome:N", legend=None).scale(
        domain=names, range=[chosen.get(name, GREY) for name in names]
    )
    dashes = {line: DASHES[line] for line in lines if line != MEAN}
    quoted = alt.FieldEqualPredicate(field="line", equal=QUOTE)
    bars = slot("now").transform_filter(quoted).mark_bar()
    others = slot("now").transform_filter(~quoted).mark_line(color=INK, strokeWidth=1.5)
    tooltip = ["outcome:N", alt.Tooltip("value:Q", title=QUOTE, format=".2%")]
    return alt.LayerChart(
        layer=[
            named(bars.encode(*place, fill, tooltip=tooltip), QUOTE, patch(), 0.75),
            others.encode(*place, dash_by_line(dashes)),
        ]
    )


def _say_what_attacks_did(run: Run) -> None:
    for name, attack in (run.attack or {})["attackers"].items():
        caption(
            f"Against the same run without its attack, {name} moved the quote for "
            f"{attack['target']} by {points(attack['peak_distortion'])} points at most, and the "
            f"fixing by {points(attack['distortion'])}. It expects to net "
            f"{amount(attack['gain'], signed=True)}."
        )


VIEW = View("Replay", show, lacks_market)
