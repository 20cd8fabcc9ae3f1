"""Choosing a market and its outcomes. The choice of market holds from view to view."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from msrlab.analysis.history import History
from msrlab.analysis.thinning import largest
from msrlab.dashboard.view import own
from msrlab.report.palette import PALETTE
from msrlab.subjects import Subject

SHOWN_AT_FIRST = 3


def choose(label: str, names: Sequence[str], key: str, first: int = 0) -> int:
    """The place of the name chosen. With one name there is nothing to ask."""
    if len(names) == 1:
        return 0
    return names.index(
        st.selectbox(label, names, first, key=own(key), width=200, persist_state="session")
    )


def choose_market(subject: Subject) -> History:
    names = [listing.name for listing in subject.run.plan.listings]
    return subject.history(choose("Market", names, "market"))


def choose_band(subject: Subject, history: History) -> int:
    if len(history.quoted) == 1:
        return history.quoted[0]
    first = _of_interest(subject, history)[0]
    return choose("Outcome", history.listing.bands, f"band {history.market}", first)


def choose_bands(subject: Subject, history: History) -> list[int]:
    if len(history.quoted) == 1:
        return history.quoted
    names = history.listing.bands
    chosen = st.multiselect(
        "Outcomes",
        names,
        [names[band] for band in _of_interest(subject, history)],
        key=own(f"bands {history.market}"),
        max_selections=len(PALETTE),
        width=360,
        persist_state="session",
    )
    return [names.index(name) for name in chosen]


def _of_interest(subject: Subject, history: History) -> list[int]:
    """What is attacked, or else where the quote is farthest from the mean belief."""
    run = subject.run
    for group in run.plan.groups:
        if group.target is not None and group.markets[0] == history.market:
            return [group.target]
    if len(history.listing.bands) == 2:
        return [0]  # The other mirrors it.
    market = run.summary["markets"][history.listing.name]
    gaps = np.abs(np.subtract(market["quote"], market["linear_pool"] or 0))
    return largest(gaps, SHOWN_AT_FIRST if len(gaps) <= len(PALETTE) else 1)
