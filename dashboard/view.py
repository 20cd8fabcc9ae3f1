"""What a view is. Each module in `views` defines one, as VIEW."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from msrlab.subjects import Subject


class View(NamedTuple):
    title: str
    show: Callable[[Subject], None]
    offered: Callable[[Subject], bool]  # Whether it has something to show for such a subject.
    # Whether such a subject opens on it, and not on the first view that is offered.
    leads: Callable[[Subject], bool] = lambda _: False


def toolbar() -> DeltaGenerator:
    """The place beside the list of views, for a view's menus."""
    place: DeltaGenerator = st.session_state["toolbar"]
    return place


def has_agents(subject: Subject) -> bool:
    return subject.plan is not None and bool(subject.plan.groups)


def has_market(subject: Subject) -> bool:
    return subject.plan is not None and bool(subject.plan.listings)
