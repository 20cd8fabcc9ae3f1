"""Markets of any kinds side by side. This is the one place where compiled code tells them apart.

Every scenario beyond the plain logarithmic maker runs on this state, so all share one compilation.
"""

import math
from collections import namedtuple
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import implements, subroutine
from msrlab.exchange.compiled.switch import switch
from msrlab.exchange.rules.invested_limit import part_across_bands, part_allowed
from msrlab.exchange.rules.room import FEE, Room, further_fees, room_for
from msrlab.exchange.search.many_bands import Memory
from msrlab.exchange.search.preferences import Preferences
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.submit import submit
from msrlab.exchange.vectors import spread
from msrlab.exchange.venues.book import matching, queues
from msrlab.exchange.venues.lmsr import investing
from msrlab.exchange.venues.lmsr.pricing import lmsr_state
from msrlab.exchange.venues.lmsr.response import logarithmic_order
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import (
    Listing,
    best_order,
    execute,
    has_maker,
    load_account,
    make_tradable,
    preview,
    send,
)

KINDS = sorted(VENUES, key=lambda kind: not VENUES[kind].has_maker)
BOOK = KINDS.index("book")
_MAKERS = [VENUES[kind].kernels for kind in KINDS[:BOOK]]
_preview_at, _best_order_at, _keep_preview_at, _make_tradable_at = map(
    switch, zip(*_MAKERS, strict=True)
)


class Sorting(NamedTuple):
    """For preferences with a wealth effect: each market's outcomes in order of band."""

    outcomes: Indices  # By market.
    edges: Indices
    belief: Vector  # Working memory.
    wealth: Vector


# Each market's place in KINDS, working memory, and then each venue's own state.
Mixed = cast(Any, namedtuple("Mixed", ["kinds", "memory", "sorting", *KINDS]))


def venue_state(listings: Sequence[Listing], accounts: int, needs_search: bool) -> Any:
    """The state that picks and feeds the kernels of these markets.

    Most scenarios need only the logarithmic maker's closed form, and compile nothing else.
    """
    if not needs_search and all(listing.kind == "lmsr" for listing in listings):
        return lmsr_state(listings)
    band_of = np.array([listing.band_of for listing in listings], np.int64)
    outcomes = band_of.shape[1]
    edges = [np.sort(row).searchsorted(np.arange(outcomes + 1)) for row in band_of]
    return Mixed(
        np.array([KINDS.index(listing.kind) for listing in listings], np.int64),
        Memory(np.array([1.0, 0.0]), *np.empty((4, outcomes))),
        Sorting(band_of.argsort(), np.array(edges), *np.empty((2, outcomes))),
        *(
            VENUES[kind].state(listings, [listing.kind == kind for listing in listings], accounts)
            for kind in KINDS
        ),
    )


@implements(has_maker, Mixed)
def _has_maker(venue: Any, ticket: Ticket) -> bool:
    made: bool = venue.kinds[ticket.market] != BOOK
    return made


@implements(load_account, Mixed)
def _load_account(venue: Any, account: int) -> None:
    for market in range(len(venue.kinds)):
        if venue.kinds[market] == BOOK:
            queues.load_orders(venue.book, market, account)
            return


@implements(preview, Mixed)
def _preview(venue: Any, exchange: Exchange, ticket: Ticket, order: Vector, fraction: float) -> Any:
    return _preview_at(venue.kinds[ticket.market], venue, exchange, ticket, order, fraction)


@implements(best_order, Mixed)
def _best_order(
    venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences
) -> int:
    cut: int = _best_order_at(venue.kinds[ticket.market], venue, exchange, ticket, room, trader)
    return cut | further_fees(room) | (FEE if room.size_fee > 0 else 0)


implements(logarithmic_order, Mixed)(investing.respond)
implements(part_allowed, Mixed)(part_across_bands)


@implements(make_tradable, Mixed)
def _make_tradable(venue: Any, ticket: Ticket, order: Vector) -> None:
    if _has_maker(venue, ticket):
        _make_tradable_at(venue.kinds[ticket.market], venue, ticket, order)


@implements(send, Mixed)
def _send(venue: Any, exchange: Exchange, ticket: Ticket, room: Room, cut: int) -> float:
    order = front(exchange.scratch.order, ticket)
    if not _has_maker(venue, ticket):
        return _market_order(exchange, ticket, order, math.inf)
    fraction = submit(exchange, ticket, room, order, cut) if spread(order) else 0.0
    if fraction > 0:
        _keep_preview_at(venue.kinds[ticket.market], venue, ticket)
    return fraction


@implements(execute, Mixed)
def _execute(
    venue: Any, exchange: Exchange, ticket: Ticket, order: Vector, spend_at_most: float
) -> float:
    if not _has_maker(venue, ticket):
        return _market_order(exchange, ticket, order, spend_at_most)
    _make_tradable(venue, ticket, order)
    return _send(venue, exchange, ticket, room_for(exchange, ticket, spend_at_most), 0)


@subroutine
def _market_order(exchange: Exchange, ticket: Ticket, order: Vector, spend_at_most: float) -> float:
    return matching.market_order(exchange.venue.book, exchange, ticket, order, spend_at_most)
