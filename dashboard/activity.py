"""The foot of the replay: the latest trades, and positions against limits."""

import pandas as pd
import streamlit as st

from msrlab.analysis.history import History
from msrlab.analysis.moment import latest_trades
from msrlab.dashboard.charts import draw
from msrlab.dashboard.tables import small_table
from msrlab.dashboard.words import caption, heading
from msrlab.figures.positions import largest_positions
from msrlab.report.text import amount, percent
from msrlab.simulation.world import World

ROWS = 6
FEWEST = 0.0001  # Fewer shares would round to a trade of 0.


def show_activity(world: World, history: History) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        heading(f"Latest trades, of {int(history.path.index_at(world.time)):,} so far")
        _trades(latest_trades(world, history, ROWS))
    with right:
        held = largest_positions(world, history.market)
        draw(held)
        caption("" if held else "No agent visits this market.")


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
