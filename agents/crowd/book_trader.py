"""A utility trader at an order book: it takes what is worth taking, and bids around its price."""

import math
from typing import Any

from msrlab.agents.traders import Traders
from msrlab.agents.utility.exponential import note_trade
from msrlab.agents.utility.registry import demand, prefers
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import implements, kernel, operation
from msrlab.exchange.rules.price_band import is_halted
from msrlab.exchange.rules.room import FEE, Room, room_for
from msrlab.exchange.search.preferences import Preferences, bid
from msrlab.exchange.search.prices import log_ratio
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.venues.book.limits import Spare, secure, spare_for, whole_lots
from msrlab.exchange.venues.book.matching import (
    Bid,
    Take,
    highest_resting,
    plan_take,
    post,
    take,
    withdraw,
)
from msrlab.exchange.venues.book.queues import Book, best_bid, head_of, next_bid
from msrlab.exchange.venues.mixed import Mixed

# How far under its best bid each of its bids stands. Together they trace its demand curve.
LADDER = (0.0, 0.01, 0.03, 0.07, 0.15, 0.31)


@operation
def take_and_post(
    venue: Any, traders: Traders, exchange: Exchange, ticket: Ticket, trader: Preferences
) -> int:
    """Returns what held its order back. A run with no book compiles none of this."""
    return 0


@implements(take_and_post, Mixed)
def _take_and_post(
    venue: Any, traders: Traders, exchange: Exchange, ticket: Ticket, trader: Preferences
) -> int:
    book = venue.book
    withdraw(book, exchange, ticket)
    room, shelf = room_for(exchange, ticket, math.inf), book.shelves[ticket.market]
    offered = 1 - best_bid(book, ticket.market, 1) / shelf.ticks
    band = 0 if _marginal_price(trader, 0, 0.0, room.fee) > offered else 1
    wanted = Bid(band, _worth_taking(book, ticket, room, trader, band), shelf.ticks - 1)
    plan = plan_take(book, ticket, room, spare_for(book, exchange, ticket, room, band), wanted)
    bought = front(exchange.scratch.order, ticket)
    bought[band], bought[1 - band] = plan.lots * shelf.lot, 0.0
    if (
        plan.lots
        and room.fee > 0
        and not prefers(trader.utility, trader, bought, plan.paid, traders.scratch.spare)
    ):
        plan, bought[band] = Take(0, 0.0, plan.cut | FEE), 0.0
    take(book, exchange, ticket, room, band, plan)
    note_trade(traders, exchange, ticket, 1.0)
    if not is_halted(exchange, ticket):
        room = room_for(exchange, ticket, math.inf)
        for side in range(2):
            shares, paid = bought[side] - bought[1 - side], plan.paid - bought[1 - side]
            spare = spare_for(book, exchange, ticket, room, side)
            _post_ladder(book, ticket, trader, spare, side, shares, paid)
        secure(book, exchange, ticket)
    return plan.cut


@kernel
def _worth_taking(book: Book, ticket: Ticket, room: Room, trader: Preferences, band: int) -> int:
    """The lots of `band` on offer below its marginal price, which falls as it buys."""
    shelf, lots, paid = book.shelves[ticket.market], 0, room.fee
    tick = best_bid(book, ticket.market, 1 - band)
    while tick > 0:
        price = (shelf.ticks - tick) / shelf.ticks + room.size_fee
        offered = book.orders[head_of(shelf, 1 - band, tick)].lots
        wanted = whole_lots(_demand(trader, band, lots * shelf.lot, paid, price), shelf.lot)
        if wanted <= offered:
            return lots + wanted
        lots, paid = lots + offered, paid + offered * shelf.lot * price
        tick = next_bid(book, ticket.market, 1 - band, tick - 1)
    return lots


@kernel
def _post_ladder(
    book: Book,
    ticket: Ticket,
    trader: Preferences,
    spare: Spare,
    band: int,
    shares: float,
    paid: float,
) -> None:
    """Each bid is what it would want at that price once the higher ones have filled."""
    shelf = book.shelves[ticket.market]
    top = math.ceil(_marginal_price(trader, band, shares, paid) * shelf.ticks - 1e-6) - 1
    top, above = min(top, highest_resting(book, ticket, spare, band)), shelf.ticks
    for distance in LADDER:
        tick = min(above - 1, top - int(distance * shelf.ticks + 0.5))
        if tick < 1 or not spare.lots:
            return
        price, above = tick / shelf.ticks, tick
        wanted = whole_lots(_demand(trader, band, shares, paid, price), shelf.lot)
        lots, spare = post(book, ticket, spare, Bid(band, wanted, tick))
        shares, paid = shares + lots * shelf.lot, paid + lots * shelf.lot * price


@kernel
def _log_odds(trader: Preferences, band: int, shares: float, paid: float) -> float:
    """Of its marginal price for `band`, once it has bought `shares` of it for `paid`."""
    return log_ratio(bid(trader, band, shares, paid), bid(trader, 1 - band, 0.0, paid))


@kernel
def _marginal_price(trader: Preferences, band: int, shares: float, paid: float) -> float:
    return 1 / (1 + math.exp(-_log_odds(trader, band, shares, paid)))


@kernel
def _demand(trader: Preferences, band: int, shares: float, paid: float, price: float) -> float:
    """How many more shares it wants at `price`."""
    return demand(trader.utility, trader, band, shares, paid, price) if price < 1 else 0.0
