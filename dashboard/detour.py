"""Looking at one run of a study in every view, and coming back."""

import streamlit as st

from msrlab.subjects import Subject


def turn_aside(origin: Subject, run: Subject) -> None:
    st.session_state["detour"] = origin, run


def in_view(opened: Subject) -> Subject:
    """What was opened, or the run that was picked from it."""
    origin, run = st.session_state.get("detour", (None, None))
    return run if origin is opened else opened


def offer_way_back(opened: Subject) -> None:
    if in_view(opened) is not opened:
        st.button(
            "Study", icon=":material/arrow_back:", on_click=st.session_state.pop, args=("detour",)
        )
