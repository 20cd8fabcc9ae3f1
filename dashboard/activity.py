"""The foot of the replay: the latest trades, and positions against limits."""

import math
from functools import cache

import altair as alt
import pandas as pd
import streamlit as st

from msrlab.analysis.history import History
from msrlab.analysis.moment import latest_trades, positions
from msrlab.dashboard.charts import Spec, redraw, slot, template
from msrlab.dashboard.colours import INK, colour_by
from msrlab.dashboard.tables import small_table
from msrlab.dashboard.words import caption, heading
from msrlab.report.palette import GREY
from msrlab.report.text import amount, percent
from msrlab.simulation.world import World

ROWS = 6
FEWEST = 0.0001  # Fewer shares would round to a trade of 0.
POSITION, LIMIT = "Largest position", "Position limit"


def show_activity(world: World, history: History) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        heading(f"Latest trades, of {int(history.path.index_at(world.time)):,} so far")
        _trades(latest_trades(world, history, ROWS))
    with right:
        _positions(positions(world, history.market))


def _trades(trades: pd.DataFrame) -> None:
    if trades.empty:
        caption("Nobody has traded yet.")
        return
    rows = [
        {
            "Time": f"{trade['time']:.6g}",
            "Agent": trade["member"] if pd.notna(trade.get("member")) else trade["agent"],
            "Backs": trade["backs"],
            "Shares": amount(trade["size"]) if trade["size"] >= FEWEST else f"<{FEWEST}",
            "Cost": amount(trade["cost"]),
            "Its quote": percent(trade["quote"]),
            "Cut by": trade["cut_by"].replace("_", " "),
        }
        for trade in trades.to_dict("records")
    ]
    small_table(pd.DataFrame(rows), words=(1, 2, 6))


def _positions(held: pd.DataFrame) -> None:
    limited = bool((held["position_limit"] < math.inf).any())
    some = f": the {ROWS} largest of {len(held):,}" if len(held) > ROWS else ""
    heading(f"Positions against limits{some}" if limited else f"Positions{some}, with no limit")
    if held.empty:
        caption("No agent visits this market.")
        return
    shown = held.head(ROWS).replace(math.inf, math.nan)
    notes = list(map(_at_a_limit, shown["at_a_limit"], shown["accounts"]))
    reach = shown[["position", "position_limit"]].max(axis=1)
    redraw(_chart(limited), {"held": shown.assign(note=notes, reach=reach, room=1.4 * reach)})


def _at_a_limit(bound: int, accounts: int) -> str:
    if not bound:
        return ""
    return "at a limit" if accounts == 1 else f"{bound:,} of {accounts:,} at a limit"


@cache
def _chart(limited: bool) -> Spec:
    def x(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title="Position (shares)", axis=alt.Axis(tickCount=6))

    def marked(what: str) -> alt.Chart:
        colour = colour_by("what", "", {POSITION: GREY} | ({LIMIT: INK} if limited else {}))
        rows: alt.Chart = held.transform_calculate(what=repr(what))
        return rows.encode(color=colour)

    # Unsorted, a browser would keep the order in which it first saw the agents.
    order = alt.EncodingSortField("position", op="max", order="descending")
    held = slot("held").encode(alt.Y("agent:N", title="Agent", sort=order).axis(labelOverlap=False))
    tooltip = ["agent:N", alt.Tooltip("position:Q", format=",.2f"), "position_limit:Q"]
    layers = [
        marked(POSITION).mark_bar(height=13).encode(x("position"), tooltip=tooltip),
        held.mark_text(align="left", dx=8, color=INK).encode(x("reach"), text="note:N"),
        held.mark_point(opacity=0).encode(x("room")),  # Stretches the axis to hold the notes.
    ]
    if limited:
        layers.append(
            marked(LIMIT).mark_tick(thickness=3, size=20, opacity=1).encode(x("position_limit"))
        )
    return template(alt.LayerChart(layer=layers), 200)
