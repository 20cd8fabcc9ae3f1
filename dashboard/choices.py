"""Choosing a market and its outcomes. The choice of market holds from view to view."""

from collections.abc import Sequence

from msrlab.analysis.history import History
from msrlab.dashboard.controls import select, select_many
from msrlab.dashboard.words import caption
from msrlab.report.palette import PALETTE
from msrlab.report.questions import subject_of
from msrlab.subjects import Subject


def choose(label: str, names: Sequence[str], key: str, first: int = 0) -> int:
    """The place of the name chosen. With one name there is nothing to ask."""
    if len(names) == 1:
        return 0
    return names.index(select(label, names, key, first, width=200))


def choose_market(subject: Subject) -> History:
    names = [listing.name for listing in subject.run.plan.listings]
    attacked = (group.markets[0] for group in subject.run.plan.groups if group.target is not None)
    market = choose("Market", names, "market", next(attacked, 0))
    trades = subject_of(subject.run.summary["markets"][names[market]])
    if trades not in ("", names[market]):
        caption(f"It trades {trades}.")
    return subject.history(market)


def choose_band(subject: Subject, history: History) -> int:
    if len(history.quoted) == 1:
        return history.quoted[0]
    first = history.of_interest[0]
    return choose("Outcome", history.listing.bands, f"band {history.market}", first)


def choose_bands(subject: Subject, history: History) -> list[int]:
    if len(history.quoted) == 1:
        return history.quoted
    names = history.listing.bands
    chosen = select_many(
        "Outcomes",
        names,
        f"bands {history.market}",
        [names[band] for band in history.of_interest],
        max_selections=len(PALETTE),
        width=360,
    )
    return [names.index(name) for name in chosen]
