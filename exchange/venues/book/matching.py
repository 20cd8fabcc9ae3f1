"""Taking, posting and cancelling. The taker pays the fees, and trades at the resting price."""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.booking import book_trade
from msrlab.exchange.compiled.intrinsics import front, prefetch
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.rules.price_band import halt, is_halted
from msrlab.exchange.rules.room import LOSS_LIMIT, MAX_ORDER, PRICE_BAND, Room, cap_rule, room_for
from msrlab.exchange.state import Exchange, Ticket, ticket_for
from msrlab.exchange.submit import count_cut, is_open
from msrlab.exchange.venues.book.limits import (
    Spare,
    band_edge,
    most_loss,
    net_lots,
    release,
    secure,
    spare_for,
    whole_lots,
)
from msrlab.exchange.venues.book.queues import (
    SLOTS,
    Book,
    best_bid,
    enqueue,
    first_slot,
    head_of,
    load_orders,
    next_bid,
    owner_of,
    reduce,
)


class Bid(NamedTuple):
    band: int
    lots: int
    tick: int  # The highest price.


class Take(NamedTuple):
    """What a bid would get at once."""

    lots: int
    paid: float  # Fees included.
    cut: int


@kernel
def cancel(book: Book, ticket: Ticket, band: int, from_tick: int) -> None:
    """Cancel the account's bids for `band` at `from_tick` and above."""
    first = first_slot(book.shelves[ticket.market], ticket.account, band)
    for slot in range(first, first + SLOTS):
        if book.orders[slot].lots and book.orders[slot].tick >= from_tick:
            reduce(book, ticket.market, band, slot, book.orders[slot].lots)


@kernel
def withdraw(book: Book, exchange: Exchange, ticket: Ticket) -> None:
    for band in range(2):
        cancel(book, ticket, band, 1)
    release(book, exchange, ticket)


@kernel
def plan_take(book: Book, ticket: Ticket, room: Room, spare: Spare, bid: Bid) -> Take:
    """As much of the bid as is on offer and the rules allow. Changes nothing."""
    shelf, other = book.shelves[ticket.market], 1 - bid.band
    lots, paid, cut, tick = 0, room.fee, 0, best_bid(book, ticket.market, other)
    lots_rule = LOSS_LIMIT if room.past_limit else cap_rule(room, bid.band)
    while tick > 0 and shelf.ticks - tick <= bid.tick and lots < bid.lots and not cut:
        each = ((shelf.ticks - tick) / shelf.ticks + room.size_fee) * shelf.lot
        wanted = min(bid.lots - lots, book.orders[head_of(shelf, other, tick)].lots)
        by_rule = (
            (spare.lots - lots, lots_rule),
            (spare.order_lots - lots, MAX_ORDER),
            (whole_lots(spare.cash - paid, each), most_loss(room, other)[1]),
            (wanted if shelf.ticks - tick <= spare.tick else 0, PRICE_BAND),
        )
        for allowed, rule in by_rule:
            if allowed < wanted:
                wanted, cut = allowed, rule
        lots, paid = lots + wanted, paid + wanted * each
        tick = next_bid(book, ticket.market, other, tick - 1)
    if lots and paid - lots * shelf.lot > max(0.0, spare.fee_cash):
        return Take(0, 0.0, most_loss(room, bid.band)[1])
    return Take(lots, paid if lots else 0.0, cut)


@kernel
def take(book: Book, exchange: Exchange, ticket: Ticket, room: Room, band: int, plan: Take) -> None:
    """Fill the plan. The last fill bears the fixed fee, and a halt if it is at the band's edge."""
    shelf, other, left = book.shelves[ticket.market], 1 - band, plan.lots
    while left:
        tick = best_bid(book, ticket.market, other)
        slot = book.orders[head_of(shelf, other, tick)].behind
        lots = min(left, book.orders[slot].lots)
        _load_ahead(book, exchange, ticket.market, book.orders[slot].behind)
        reduce(book, ticket.market, other, slot, lots)
        resting = ticket_for(exchange, ticket.time, owner_of(shelf, slot), ticket.market)
        _book(book, exchange, resting, Bid(other, lots, tick), 0.0, 0)
        secure(book, exchange, resting)
        left, fee, cut = left - lots, room.size_fee * lots * shelf.lot, 0
        if not left:
            fee, cut = fee + room.fee, plan.cut & ~PRICE_BAND
            cut |= PRICE_BAND * _quote_reaches_edge(book, exchange, ticket, other, tick)
        _book(book, exchange, ticket, Bid(band, lots, shelf.ticks - tick), fee, cut)
        if cut & PRICE_BAND:
            halt(exchange, ticket)


@kernel
def _load_ahead(book: Book, exchange: Exchange, market: int, slot: int) -> None:
    """In a large crowd, waiting for the next order's rows would take longer than its fill."""
    account = max(0, owner_of(book.shelves[market], slot))
    prefetch(exchange.ledger.accounts, account, 0)
    prefetch(exchange.ledger.accounts, account + 1, -1)
    prefetch(exchange.ledger.shares, account, 0)
    prefetch(exchange.ledger.spent, account, 0)
    prefetch(book.reserved, account, 0)
    load_orders(book, market, account)


@kernel
def _quote_reaches_edge(
    book: Book, exchange: Exchange, ticket: Ticket, band: int, tick: int
) -> bool:
    """Move the quote to where `band` costs `tick`, and say if that is at the price band's edge."""
    ticks, at_edge = book.shelves[ticket.market].ticks, False
    for side, price in ((band, tick), (1 - band, ticks - tick)):
        exchange.markets.quote[ticket.first + side] = price / ticks
        exchange.markets.log_quote[ticket.first + side] = math.log(price / ticks)
        at_edge |= price == band_edge(book, exchange, ticket, side)
    return at_edge


@kernel
def _book(book: Book, exchange: Exchange, ticket: Ticket, fill: Bid, fee: float, cut: int) -> None:
    shelf, after = book.shelves[ticket.market], front(exchange.scratch.held_after, ticket)
    before = net_lots(book, exchange, ticket, fill.band)
    after[fill.band] = max(0, before + fill.lots) * shelf.lot
    after[1 - fill.band] = max(0, -before - fill.lots) * shelf.lot
    sets = min(fill.lots, max(0, -before))
    cost = (fill.lots * fill.tick - sets * shelf.ticks) * shelf.lot / shelf.ticks
    book_trade(exchange, ticket, after, cost, fee, cut)


@kernel
def highest_resting(book: Book, ticket: Ticket, spare: Spare, band: int) -> int:
    """The highest tick at which a bid can rest: inside the price band, and short of any offer."""
    offer: int = book.shelves[ticket.market].ticks - best_bid(book, ticket.market, 1 - band)
    return min(offer - 1, spare.tick)


@kernel
def post(book: Book, ticket: Ticket, spare: Spare, bid: Bid) -> tuple[int, Spare]:
    """Rest as much of the bid as `spare` allows. Returns those lots, and what is spare then."""
    shelf = book.shelves[ticket.market]
    each, first = bid.tick / shelf.ticks * shelf.lot, first_slot(shelf, ticket.account, bid.band)
    lots = min(bid.lots, spare.lots, spare.order_lots, whole_lots(spare.cash, each))
    for slot in range(first, first + SLOTS if lots else first):
        if not book.orders[slot].lots:
            enqueue(book, ticket.market, bid.band, slot, bid.tick, lots)
            cash = spare.cash - lots * each
            return lots, Spare(
                spare.lots - lots, cash, spare.fee_cash, spare.order_lots, spare.tick
            )
    return 0, spare


@kernel
def _take_now(book: Book, exchange: Exchange, ticket: Ticket, bid: Bid, most: float) -> Take:
    """Nobody trades with itself: the account's own bids that this one would meet are cancelled."""
    cancel(book, ticket, 1 - bid.band, book.shelves[ticket.market].ticks - bid.tick)
    release(book, exchange, ticket)
    room = room_for(exchange, ticket, most)
    plan = plan_take(book, ticket, room, spare_for(book, exchange, ticket, room, bid.band), bid)
    take(book, exchange, ticket, room, bid.band, plan)
    count_cut(exchange, ticket, plan.cut)
    return plan


@kernel
def market_order(
    book: Book, exchange: Exchange, ticket: Ticket, order: Vector, spend_at_most: float
) -> float:
    """Take what is on offer at any price, and drop the rest. Returns the fraction filled."""
    shelf, size = book.shelves[ticket.market], abs(order[0] - order[1])
    bid = Bid(int(order[1] > order[0]), whole_lots(size, shelf.lot), shelf.ticks - 1)
    filled: float = _take_now(book, exchange, ticket, bid, spend_at_most).lots * shelf.lot
    secure(book, exchange, ticket)
    return min(1.0, filled / size)


@entry
def limit_order(
    exchange: Exchange,
    time: float,
    account: int,
    market: int,
    band: int,
    shares: float,
    price: float,
) -> None:
    """Take what is on offer up to `price`, and rest what is left."""
    book, ticket = exchange.venue.book, ticket_for(exchange, time, account, market)
    shelf = book.shelves[market]
    bid = Bid(
        band, whole_lots(shares, shelf.lot), min(int(price * shelf.ticks + 1e-9), shelf.ticks - 1)
    )
    if not (bid.lots and bid.tick and is_open(exchange, ticket)):
        return
    taken = _take_now(book, exchange, ticket, bid, math.inf)
    if not (taken.cut & ~PRICE_BAND or is_halted(exchange, ticket)):
        spare = spare_for(book, exchange, ticket, room_for(exchange, ticket, math.inf), band)
        tick = min(bid.tick, highest_resting(book, ticket, spare, band))
        if tick > 0:
            post(book, ticket, spare, Bid(band, min(bid.lots, spare.order_lots) - taken.lots, tick))
    secure(book, exchange, ticket)


@entry
def cancel_from_python(exchange: Exchange, market: int, accounts: Indices) -> None:
    for account in accounts:
        withdraw(exchange.venue.book, exchange, ticket_for(exchange, 0.0, account, market))
