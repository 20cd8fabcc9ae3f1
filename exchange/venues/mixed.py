"""Markets of any kinds side by side. This is the one place where compiled code tells them apart.

Every scenario beyond the plain logarithmic maker runs on this state, so all share one compilation.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import implements, kernel, subroutine
from msrlab.exchange.rules.room import FEE, Room, room_for
from msrlab.exchange.search.many_bands import Memory
from msrlab.exchange.search.trader import Trader
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.submit import submit
from msrlab.exchange.vectors import spread
from msrlab.exchange.venues import square_loss
from msrlab.exchange.venues.book import matching, queues
from msrlab.exchange.venues.lmsr import curves, pricing
from msrlab.exchange.venues.quadratic import trading as quadratic
from msrlab.exchange.venues.seam import Listing, Taste, best_order, execute, load_account, preview

KINDS = ("lmsr", "quadratic", "square_loss", "book")
LMSR, QUADRATIC, SQUARE_LOSS, BOOK = range(len(KINDS))


class Sorting(NamedTuple):
    """What a `Trader` with log utility is made from: each market's outcomes in order of band."""

    outcomes: Indices  # By market.
    edges: Indices
    belief: Vector  # Working memory.
    wealth: Vector


class Mixed(NamedTuple):
    kinds: Indices  # By market.
    lmsr: pricing.Lmsr
    quadratic: quadratic.Quadratic
    square_loss: square_loss.SquareLoss
    book: queues.Book
    memory: Memory
    sorting: Sorting


def mixed_state(listings: Sequence[Listing], accounts: int) -> Mixed:
    kinds = np.array([KINDS.index(listing.kind) for listing in listings], np.int64)
    band_of = np.array([listing.band_of for listing in listings], np.int64)
    outcomes = band_of.shape[1]
    edges = [np.sort(row).searchsorted(np.arange(outcomes + 1)) for row in band_of]
    return Mixed(
        kinds,
        pricing.lmsr_state(listings),
        quadratic.state(listings),
        square_loss.state(listings, (kinds == SQUARE_LOSS).tolist()),
        queues.state(listings, (kinds == BOOK).tolist(), accounts),
        Memory(np.array([1.0, 0.0]), *np.empty((4, outcomes))),
        Sorting(band_of.argsort(), np.array(edges), *np.empty((2, outcomes))),
    )


@kernel
def has_maker(venue: Mixed, ticket: Ticket) -> bool:
    made: bool = venue.kinds[ticket.market] != BOOK
    return made


@implements(load_account, Mixed)
def _load_account(venue: Mixed, account: int) -> None:
    for market in range(len(venue.kinds)):
        if venue.kinds[market] == BOOK:
            queues.load_orders(venue.book, market, account)
            return


@implements(preview, Mixed)
def _preview(
    venue: Mixed, exchange: Exchange, ticket: Ticket, order: Vector, fraction: float
) -> float:
    if venue.kinds[ticket.market] == QUADRATIC:
        return quadratic.cost(venue.quadratic, exchange, ticket, order, fraction)
    if venue.kinds[ticket.market] == SQUARE_LOSS:
        return square_loss.cost(venue.square_loss, exchange, ticket, order, fraction)
    return pricing.cost(venue.lmsr, exchange, ticket, order, fraction)


@kernel
def respond(venue: Mixed, exchange: Exchange, ticket: Ticket, room: Room, trader: Trader) -> int:
    """Draft the trader's best order at a maker, and return the rules that bind."""
    if venue.kinds[ticket.market] == QUADRATIC:
        cut = quadratic.respond(venue.quadratic, exchange, ticket, room, trader, venue.memory)
    elif venue.kinds[ticket.market] == SQUARE_LOSS:
        cut = square_loss.respond(venue.square_loss, exchange, ticket, room, trader)
    else:
        cut = curves.respond(venue.lmsr, exchange, ticket, room, trader, venue.memory)
    return cut | (FEE if room.size_fee > 0 else 0)


@kernel
def exponential(venue: Mixed, taste: Taste) -> Trader:
    _, edges, belief, wealth = venue.sorting
    return Trader(False, taste.tolerance, taste.log_marginal, belief, wealth, edges[0])


@implements(best_order, Mixed)
def _best_order(
    venue: Mixed, exchange: Exchange, ticket: Ticket, room: Room, taste: Taste, order: Vector
) -> int:
    """Only the explanation asks this way, and only of a logarithmic maker."""
    cut = curves.respond(
        venue.lmsr, exchange, ticket, room, exponential(venue, taste), venue.memory
    )
    return cut | (FEE if room.size_fee > 0 else 0)


@kernel
def submit_to_maker(
    venue: Mixed, exchange: Exchange, ticket: Ticket, room: Room, cut: int
) -> float:
    fraction = submit(exchange, ticket, room, front(exchange.scratch.order, ticket), cut)
    if fraction > 0 and venue.kinds[ticket.market] == QUADRATIC:
        quadratic.keep_preview(venue.quadratic, ticket)
    elif fraction > 0 and venue.kinds[ticket.market] == SQUARE_LOSS:
        square_loss.keep_preview(venue.square_loss, ticket)
    return fraction


@implements(execute, Mixed)
def _execute(
    venue: Mixed, exchange: Exchange, ticket: Ticket, order: Vector, spend_at_most: float
) -> float:
    return _execute_apart(exchange, ticket, order, spend_at_most)


@subroutine
def _execute_apart(
    exchange: Exchange, ticket: Ticket, order: Vector, spend_at_most: float
) -> float:
    venue = exchange.venue
    if venue.kinds[ticket.market] == BOOK:
        return matching.market_order(venue.book, exchange, ticket, order, spend_at_most)
    if venue.kinds[ticket.market] == SQUARE_LOSS:
        square_loss.as_claims(venue.square_loss, ticket, order)
        if spread(order) == 0:
            return 0.0
    return submit_to_maker(venue, exchange, ticket, room_for(exchange, ticket, spend_at_most), 0)
