"""The page: a title, the way to open something else, and one view."""

from importlib.resources import files

import streamlit as st

from msrlab import __version__
from msrlab.dashboard.detour import in_view, offer_way_back
from msrlab.dashboard.opening import choose_subject
from msrlab.dashboard.view import own
from msrlab.dashboard.views import VIEWS
from msrlab.dashboard.words import caption, refusals, title
from msrlab.subjects import Subject


def show_page(first: str) -> None:
    about = f"msrlab {__version__}, a market-scoring-rule exchange simulator."
    st.set_page_config("msrlab", layout="wide", menu_items={"About": about})
    st.html(f"<style>{(files('msrlab.dashboard') / 'page.css').read_text('utf-8')}</style>")
    heading, opener = st.columns([8, 1])
    with opener:
        opened = choose_subject(first)
    with refusals():
        with st.spinner("Opening"):
            subject = in_view(origin := opened())
        with opener:
            offer_way_back(origin)
        with heading:
            title(subject.title)
            caption(subject.description)
        _show_view(subject)


def _show_view(subject: Subject) -> None:
    if st.session_state.get("subject") is not subject:
        _start_afresh(subject)
    views = {view.title: view for view in VIEWS}
    row = st.container(horizontal=True, vertical_alignment="center")
    chosen = row.segmented_control(
        "View", list(views), key="view", required=True, label_visibility="collapsed"
    )
    st.session_state["toolbar"] = row.container(
        key="menus", horizontal=True, horizontal_alignment="right", vertical_alignment="center"
    )
    view = views[chosen or VIEWS[0].title]
    if lacking := view.lacks(subject):
        st.info(lacking)
        return
    if subject.plan is not None and not view.leads(subject):
        with st.spinner("Running. The first run of its kind also compiles the exchange."):
            _ = subject.run
    with st.container(key=f"view-{VIEWS.index(view)}"):
        view.show(subject)


def _start_afresh(subject: Subject) -> None:
    """Forget what was chosen for another subject, and turn to the view that suits this one."""
    openings = st.session_state.setdefault("openings", 0)
    for key in [key for key in st.session_state if str(key).startswith(own(""))]:
        del st.session_state[key]
    st.session_state["openings"] = openings + 1
    filled = [view for view in VIEWS if not view.lacks(subject)]
    leading = [view for view in filled if view.leads(subject)]
    st.session_state.update(subject=subject, view=[*leading, *filled, *VIEWS][0].title)
