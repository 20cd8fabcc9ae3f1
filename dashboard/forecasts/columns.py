"""Asking which columns of a table hold what. Labels carry the options that messages name."""

from typing import Any

import streamlit as st

from msrlab.records.layout import Upload
from msrlab.tables.reader import column_names

LONG = "In a long table. Leave it empty if each forecaster has a column."


def choose_layout(table: Upload) -> dict[str, Any]:
    """Draws the controls. Returns keywords for `msrlab.score`, all of them hashable."""
    columns = column_names(table.data, table.name)
    first, second, third, fourth, more = st.columns([2, 2, 2, 2, 1.4], vertical_alignment="bottom")
    with more, st.popover("Layout", icon=":material/table:", width="stretch"):
        layout = _layout(columns)
    results = layout["result_file"]
    others = column_names(results.data, results.name) if results else []
    holding = others or columns
    missing = second.text_input(
        "Value that means no forecast `--missing`", placeholder="such as -1"
    )
    return layout | {
        "result": first.selectbox("Result column `--result`", holding, index=len(holding) - 1),
        "missing": (missing,) if missing.strip() else (),
        "by": third.selectbox(
            "Break down by `--by`", list(dict.fromkeys(columns + others)), index=None
        ),
        "common": fourth.checkbox("Questions that all answered `--common`"),
    }


def _layout(columns: list[str]) -> dict[str, Any]:
    layout: dict[str, Any] = {
        "question": tuple(
            st.multiselect("Question columns `--question`", columns, placeholder="Each row")
        ),
        "forecaster": st.selectbox("Name column `--forecaster`", columns, index=None, help=LONG),
        "probability": tuple(
            st.multiselect("Probability columns `--probability`", columns, help=LONG)
        ),
        "outcome": st.selectbox("Outcome column `--outcome`", columns, index=None),
        "forecasters": tuple(
            st.multiselect("Only these columns `--forecasters`", columns, placeholder="All")
        ),
        "last": st.checkbox("Of revised forecasts, keep the last `--last`"),
        "floor": st.number_input(
            "Floor for pools and accounts `--floor`", 1e-9, 0.4, None, 0.001, "%g"
        ),
        "buckets": st.number_input("Buckets for the breakdown `--buckets`", 2, 100, None),
    }
    chosen = st.file_uploader("Results in a second file, joined on the question", type="csv")
    return layout | {"result_file": Upload(chosen.name, chosen.getvalue()) if chosen else None}
