"""What a view is. Each module in `views` defines one, as VIEW."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from msrlab.subjects import Subject


class View(NamedTuple):
    title: str
    show: Callable[[Subject], None]
    # What would fill it, in Markdown with no user's text; None if this subject does.
    lacks: Callable[[Subject], str | None]
    # Whether such a subject opens on it, and not on the first view that it fills.
    leads: Callable[[Subject], bool] = lambda _: False


def own(key: str) -> str:
    """A session key that lasts only while this subject is open.

    A browser remembers a control's value under its key, and would show it for the next subject.
    """
    return f"{st.session_state['openings']}: {key}"


def toolbar() -> DeltaGenerator:
    """The place beside the list of views, for a view's menus."""
    place: DeltaGenerator = st.session_state["toolbar"]
    return place


def lacks_agents(subject: Subject) -> str | None:
    if subject.plan is None or not subject.plan.groups:
        return "Open a scenario or a saved run with `[[agents]]` to fill this view."
    return None


def lacks_market(subject: Subject) -> str | None:
    if subject.plan is None or not subject.plan.listings:
        return "Open a scenario or a saved run with a `[[markets]]` table to fill this view."
    return None
