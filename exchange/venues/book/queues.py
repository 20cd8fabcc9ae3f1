"""The resting orders: one queue for each market, band and price, oldest first.

Prices are whole ticks and sizes whole lots, so matching is exact. A queue is a ring through a head
row, which holds the queue's total. Each account owns a few rows, so nothing is ever allocated.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import CACHE_LINE, Indices, Matrix, Record, Records, Vector
from msrlab.exchange.compiled.intrinsics import prefetch
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.venues.seam import Listing

SLOTS = 6  # The most orders that an account may rest on one band of one market.

ORDER = np.dtype([("lots", "i8"), ("tick", "i4"), ("ahead", "i4"), ("behind", "i4")], align=True)
OWN_BYTES = 2 * SLOTS * ORDER.itemsize
# One market's place among the rows of orders: its heads start at `heads`, its accounts' at `slots`.
SHELF = np.dtype([("ticks", "i8"), ("lot", "f8"), ("heads", "i8"), ("slots", "i8")])


class Book(NamedTuple):
    shelves: Records  # By market.
    orders: Records
    highest: Indices  # By market and band: no bid is above this tick.
    reserved: Matrix  # By account and market: how much its resting orders add to its worst loss.


def state(listings: Sequence[Listing], here: Sequence[bool], accounts: int) -> Book:
    shelves, rows = np.zeros(len(listings), SHELF), 0
    for market in np.flatnonzero(here).tolist():
        ticks = round(1 / listings[market].tick)
        shelves[market] = ticks, listings[market].lot, rows, rows + 2 * ticks
        rows += 2 * ticks + 2 * SLOTS * accounts
    orders = np.zeros(rows, ORDER)
    for _, _, heads, slots in shelves.tolist():
        orders["ahead"][heads:slots] = orders["behind"][heads:slots] = np.arange(heads, slots)
    reserved = np.zeros((accounts if rows else 0, len(listings)))
    return Book(shelves, orders, np.zeros((len(listings), 2), np.int64), reserved)


def depth_of(book: Book, market: int, band: int) -> tuple[Vector, Vector]:
    """The prices that are bid for `band`, the best first, and the shares wanted at each."""
    ticks, lot, heads, _ = book.shelves.item(market)
    lots = book.orders["lots"][heads + band * ticks :][:ticks]
    bid = np.flatnonzero(lots)[::-1]
    return bid / ticks, lots[bid] * lot


@kernel
def head_of(shelf: Record, band: int, tick: int) -> int:
    row: int = shelf.heads + band * shelf.ticks + tick
    return row


@kernel
def first_slot(shelf: Record, account: int, band: int) -> int:
    row: int = shelf.slots + (2 * account + band) * SLOTS
    return row


@kernel
def owner_of(shelf: Record, slot: int) -> int:
    account: int = (slot - shelf.slots) // (2 * SLOTS)
    return account


@kernel
def load_orders(book: Book, market: int, account: int) -> None:
    for offset in range(0, OWN_BYTES + CACHE_LINE, CACHE_LINE):
        prefetch(book.orders, first_slot(book.shelves[market], account, 0), offset)


@kernel
def next_bid(book: Book, market: int, band: int, at_most: int) -> int:
    """The highest tick up to `at_most` at which `band` is bid, or 0."""
    tick = at_most
    while tick > 0 and not book.orders[head_of(book.shelves[market], band, tick)].lots:
        tick -= 1
    return tick


@kernel
def best_bid(book: Book, market: int, band: int) -> int:
    book.highest[market, band] = tick = next_bid(book, market, band, book.highest[market, band])
    return tick


@kernel
def enqueue(book: Book, market: int, band: int, slot: int, tick: int, lots: int) -> None:
    head = head_of(book.shelves[market], band, tick)
    order, last = book.orders[slot], book.orders[head].ahead
    order.lots, order.tick, order.ahead, order.behind = lots, tick, last, head
    book.orders[last].behind = book.orders[head].ahead = slot
    book.orders[head].lots += lots
    book.highest[market, band] = max(book.highest[market, band], tick)


@kernel
def reduce(book: Book, market: int, band: int, slot: int, lots: int) -> None:
    """Take `lots` off an order. It keeps its place until nothing is left."""
    order = book.orders[slot]
    order.lots -= lots
    book.orders[head_of(book.shelves[market], band, order.tick)].lots -= lots
    if not order.lots:
        book.orders[order.ahead].behind = order.behind
        book.orders[order.behind].ahead = order.ahead
