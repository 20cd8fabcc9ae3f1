"""The page: a title, the way to open something else, and one view."""

import streamlit as st

from msrlab import __version__
from msrlab.dashboard.address import show_address, tab_from_address
from msrlab.dashboard.assets import asset
from msrlab.dashboard.opening import ask_about_link, offer_to_open, offer_way_back
from msrlab.dashboard.tab import Tab, own
from msrlab.dashboard.view import View
from msrlab.dashboard.views import VIEWS
from msrlab.dashboard.words import caption, refusals, refuse, say, title
from msrlab.exchange.errors import InputError
from msrlab.subjects import Subject

RUNNING = "Running. The first run of its kind also compiles the exchange."


def show_page(first: str) -> None:
    about = f"msrlab {__version__}, a market-scoring-rule exchange simulator."
    st.set_page_config("msrlab", layout="wide", menu_items={"About": about})
    st.html(f"<style>{asset('page.css')}</style>")
    tab = tab_from_address(first)
    # Each part has a place of its own, so that one that comes or goes does not remake the others.
    address, top, notices = (
        st.container(key="unseen"),
        st.container(horizontal=True),
        st.container(),
    )
    heading, buttons = top.container(), top.container(width="content")
    with buttons:
        offer_to_open(tab)
    with notices.container(), st.spinner(RUNNING):
        tab.settle()
        views = [view for view in VIEWS if tab.subject and _offered(view, tab.subject)]
    with buttons:
        offer_way_back(tab)
    with notices:
        ask_about_link(tab)
        if tab.fault:
            refuse(tab.fault)
    if (subject := tab.subject) is not None:
        with heading:
            title(subject.title)
            caption(subject.description.replace("with --set ", "in What if, with "))
    view = _choose_view(tab, subject, views) if subject and views else None
    with address:
        show_address(tab)
    if subject and view:
        _show_view(subject, view)
    elif subject:
        say("This scenario has no markets, agents or contracts to show.")


def _offered(view: View, subject: Subject) -> bool:
    try:
        return view.offered(subject)
    except (InputError, MemoryError):  # It will not run, as the other views say.
        return False


def _show_view(subject: Subject, view: View) -> None:
    with st.container(key=f"view-{VIEWS.index(view)}"), refusals():
        with st.container(), st.spinner(RUNNING):
            if subject.plan is not None and not view.leads(subject):
                _ = subject.run
        view.show(subject)


def _choose_view(tab: Tab, subject: Subject, views: list[View]) -> View:
    work, titled, key = tab.work, {view.title: view for view in views}, own("view")
    if work.view not in titled:
        work.view = next((view for view in views if view.leads(subject)), views[0]).title
    row = st.container(horizontal=True, vertical_alignment="center", key="views")
    row.segmented_control(
        "View",
        list(titled),
        default=work.view,
        key=key,
        on_change=lambda: setattr(work, "view", st.session_state[key]),
        required=True,
        label_visibility="collapsed",
    )
    st.session_state["toolbar"] = row.container(
        key="menus", horizontal=True, horizontal_alignment="right", vertical_alignment="center"
    )
    return titled[work.view]
