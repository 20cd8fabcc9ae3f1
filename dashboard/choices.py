"""Choosing a market and its outcomes. The choice of market holds from view to view."""

from collections.abc import Sequence

import numpy as np

from msrlab.analysis.history import History
from msrlab.analysis.thinning import largest
from msrlab.dashboard.controls import select, select_many
from msrlab.report.palette import PALETTE
from msrlab.subjects import Subject

SHOWN_AT_FIRST = 3


def choose(label: str, names: Sequence[str], key: str, first: int = 0) -> int:
    """The place of the name chosen. With one name there is nothing to ask."""
    if len(names) == 1:
        return 0
    return names.index(select(label, names, key, first, width=200))


def choose_market(subject: Subject) -> History:
    names = [listing.name for listing in subject.run.plan.listings]
    attacked = (group.markets[0] for group in subject.run.plan.groups if group.target is not None)
    return subject.history(choose("Market", names, "market", next(attacked, 0)))


def choose_band(subject: Subject, history: History) -> int:
    if len(history.quoted) == 1:
        return history.quoted[0]
    first = _of_interest(subject, history)[0]
    return choose("Outcome", history.listing.bands, f"band {history.market}", first)


def choose_bands(subject: Subject, history: History) -> list[int]:
    if len(history.quoted) == 1:
        return history.quoted
    names = history.listing.bands
    chosen = select_many(
        "Outcomes",
        names,
        f"bands {history.market}",
        [names[band] for band in _of_interest(subject, history)],
        max_selections=len(PALETTE),
        width=360,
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
