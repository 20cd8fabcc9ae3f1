"""Choosing what to open."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from msrlab.cli.dashboard import LOOPBACK
from msrlab.subjects import Subject, open_subject, shipped_names, uploaded_subject

UPLOAD_HELP = "An uploaded scenario cannot read other files. Open one that needs to by its path."


def choose_subject(first: str) -> Callable[[], Subject]:
    """Draws the menu. Returns what opens the latest choice, which may raise an InputError."""
    with st.popover("Open", icon=":material/folder_open:", width="stretch"):
        st.selectbox(
            "An example",
            shipped_names(),
            index=None,
            key="open example",
            on_change=partial(_choose, "open example"),
        )
        st.file_uploader(
            "A scenario, or a table of forecasts",
            type=["toml", "csv"],
            help=UPLOAD_HELP,
            key="open upload",
            on_change=partial(_choose, "open upload"),
        )
        # Visitors from other computers must not read this one's files.
        if st.get_option("server.address") == LOOPBACK:
            st.text_input(
                "The path of a file or a saved folder",
                key="open path",
                on_change=partial(_choose, "open path"),
            )
    choice = st.session_state.get("opened") or first
    if isinstance(choice, str):
        return partial(open_subject, choice)
    return partial(uploaded_subject, choice.name, choice.getvalue())


def _choose(key: str) -> None:
    st.session_state["opened"] = st.session_state[key]
    if key != "open example":
        st.session_state["open example"] = None
