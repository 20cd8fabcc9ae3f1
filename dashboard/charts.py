"""A figure on the page, with its title and its downloads."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from msrlab.dashboard.words import caption, heading
from msrlab.figures.figure import PICK, Figure
from msrlab.figures.files import FORMATS, render

FRAMES_A_CHART = 100


def draw(figure: Figure | None, on_pick: Callable[[int], None] | None = None) -> None:
    """`on_pick` is called, before the page runs again, with the number of the mark clicked."""
    if figure is None:
        return
    with st.container(gap=None):
        heading(figure.title)
        caption(figure.subtitle)
    # In the browser, a chart's memory grows with each swap of data. A new spec starts it afresh.
    renewal = st.session_state.get("frames", 0) // FRAMES_A_CHART
    spec = figure.spec() | {"usermeta": {"renewal": renewal}}
    if on_pick is None:
        st.vega_lite_chart(spec=spec)
    else:
        key = f"pick {figure.stem}"
        st.vega_lite_chart(spec=spec, key=key, on_select=partial(_picked, key, on_pick))
    caption(figure.note)
    # Above the chart, its own toolbar would cover them.
    with st.container(horizontal=True, horizontal_alignment="right"):
        _offer(figure, "svg")
        _offer(figure, "png")


def _picked(key: str, on_pick: Callable[[int], None]) -> None:
    for mark in st.session_state[key]["selection"][PICK]:
        on_pick(int(mark["number"]))


def _offer(figure: Figure, form: str) -> None:
    """It is drawn only on a click."""
    st.download_button(
        form.upper(),
        partial(render, figure, form),
        f"{figure.stem}.{form}",
        FORMATS[form],
        key=f"figure {figure.name} {figure.title} {form}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
