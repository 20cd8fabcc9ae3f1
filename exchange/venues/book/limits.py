"""The rules at a book. They count resting orders as if all those on either one band had filled."""

import math
from typing import NamedTuple

from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.room import LOSS_LIMIT, ROUNDING, Room
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.venues.book.queues import SLOTS, Book, first_slot

# No position is larger, so that a fill of one lot still shows its price on the tape.
MOST_LOTS = 10**12


class Spare(NamedTuple):
    """What an account may still buy of one band."""

    lots: int
    cash: float  # Before complete sets are netted, fees included.
    fee_cash: float  # How far the payment may pass the shares, which only fees can make it do.
    order_lots: int
    tick: int  # The highest price.


@kernel
def whole_lots(shares: float, lot: float) -> int:
    return int(max(0.0, min(shares / lot * (1 + ROUNDING), 2.0 * MOST_LOTS)))


@kernel
def net_lots(book: Book, exchange: Exchange, ticket: Ticket, band: int) -> int:
    """Its holding of `band`; negative if it holds the other."""
    held = exchange.ledger.shares[ticket.account]
    net: float = held[ticket.first + band] - held[ticket.first + 1 - band]
    lot: float = book.shelves[ticket.market].lot
    return math.floor(net / lot + 0.5)


@kernel
def resting(book: Book, ticket: Ticket, band: int) -> tuple[int, float]:
    """The lots that the account bids for, and what they would cost."""
    shelf, lots, cost = book.shelves[ticket.market], 0, 0
    first = first_slot(shelf, ticket.account, band)
    for slot in range(first, first + SLOTS):
        order = book.orders[slot]
        lots, cost = lots + order.lots, cost + order.lots * order.tick
    return lots, cost * shelf.lot / shelf.ticks


@kernel
def most_loss(room: Room, band: int) -> tuple[float, int]:
    """The most that further trades may lose net in `band`, and the rule that says so."""
    by_budget: float = room.budget + room.held[band]
    if room.has_losses and room.losses[band] < by_budget:
        return room.losses[band], LOSS_LIMIT
    return by_budget, room.budget_rule


@kernel
def spare_for(book: Book, exchange: Exchange, ticket: Ticket, room: Room, band: int) -> Spare:
    """`room` must not count the collateral of the account's orders in this market."""
    lot, (lots, cost) = book.shelves[ticket.market].lot, resting(book, ticket, band)
    # Past a limit that has tightened, it may only reduce.
    most = 0 if room.past_limit else min(whole_lots(room.caps[band], lot), MOST_LOTS)
    # Cash that just buys a lot must do so in any unit of money, however it was rounded.
    amounts = room.held[0] + room.held[1] + cost
    for spent in exchange.ledger.spent[ticket.account]:
        amounts += abs(spent)
    rounding = 0.5 * ROUNDING * amounts
    return Spare(
        max(0, most - net_lots(book, exchange, ticket, band) - lots),
        most_loss(room, 1 - band)[0] - cost + rounding,
        most_loss(room, band)[0] - resting(book, ticket, 1 - band)[1] + rounding,
        whole_lots(room.max_order, lot),
        band_edge(book, exchange, ticket, band),
    )


@kernel
def band_edge(book: Book, exchange: Exchange, ticket: Ticket, band: int) -> int:
    """The highest tick within the price band; past every price if there is no band."""
    top = exchange.markets.reference[ticket.first + band] + market_of(exchange, ticket).price_band
    return int(min(top, 1.0) * book.shelves[ticket.market].ticks + 1e-10)


@kernel
def release(book: Book, exchange: Exchange, ticket: Ticket) -> None:
    _reserve(book, exchange, ticket, 0.0)


@kernel
def secure(book: Book, exchange: Exchange, ticket: Ticket) -> None:
    """Lock what the account's worst loss could rise to."""
    held, spent = exchange.ledger.shares[ticket.account], exchange.ledger.spent[ticket.account]
    rise = max(
        resting(book, ticket, 0)[1] - held[ticket.first + 1],
        resting(book, ticket, 1)[1] - held[ticket.first],
    )
    _reserve(book, exchange, ticket, max(0.0, rise + min(0.0, spent[ticket.market])))


@kernel
def _reserve(book: Book, exchange: Exchange, ticket: Ticket, amount: float) -> None:
    holder = exchange.ledger.accounts[ticket.account]
    if holder.cash < math.inf:
        holder.locked = holder.locked - book.reserved[ticket.account, ticket.market] + amount
        book.reserved[ticket.account, ticket.market] = amount
