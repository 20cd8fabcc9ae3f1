"""The foot of the replay: the latest trades, and positions against limits."""

import pandas as pd
import streamlit as st

from msrlab.analysis.history import History
from msrlab.analysis.moment import latest_trades, positions, trades_so_far
from msrlab.dashboard.charts import draw
from msrlab.dashboard.prices import price_in_words
from msrlab.dashboard.tables import download_csv, small_table
from msrlab.dashboard.words import caption, heading
from msrlab.figures.positions import largest_positions
from msrlab.report.text import amount, instant
from msrlab.simulation.world import World

ROWS = 6
FEWEST = 0.0001  # Fewer shares would round to a trade of 0.


def show_activity(world: World, history: History) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        heading(f"Latest trades, of {trades_so_far(world, history):,} so far")
        _trades(latest_trades(world, history, ROWS), history)
        caption("" if history.venue.has_maker else "Each trade has a row for either side.")
    with right:
        held = largest_positions(world, history.market)
        draw(held)
        caption("" if held else "No agent visits this market.")
        if held:
            about = {"market": history.listing.name, "time": instant(world.time)}
            download_csv("positions", lambda: positions(world, history.market), **about)


def _trades(trades: pd.DataFrame, history: History) -> None:
    if trades.empty:
        caption("Nobody has traded yet.")
        return
    rows = [
        {
            "Time": instant(trade["time"]),
            "Agent": trade["member"] if pd.notna(trade.get("member")) else trade["agent"],
            "Bets": _bet(history, trade["outcome"], against=trade["against"]),
            "Shares": amount(trade["size"]) if trade["size"] >= FEWEST else f"<{FEWEST}",
            "Cost": amount(trade["cost"]),
            "Its quote": price_in_words(history, trade["quote"]),
            "Cut by": trade["cut_by"].replace("_", " "),
        }
        for trade in trades.to_dict("records")
    ]
    small_table(pd.DataFrame(rows), words=(1, 2, 6))


def _bet(history: History, outcome: str, *, against: bool) -> str:
    if history.venue.quotes_every_band:
        return f"{'against' if against else 'on'} {outcome}"
    return "lower" if against else "higher"
