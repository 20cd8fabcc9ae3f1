"""The constant-product maker at the exchange. Its reserves follow from the quote."""

import math
from typing import Any, NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.room import POSITION_LIMIT, Room
from msrlab.exchange.search.many_bands import best_response
from msrlab.exchange.search.preferences import Preferences, depth
from msrlab.exchange.search.roots import secant, start
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.vectors import lowest, normalise, spread
from msrlab.exchange.venues.constant_product.maker import ProductMaker, move, swap

# The largest position that a trader chooses, for each unit of funding. One who is risk-neutral
# and all but certain would buy so much that the payments lost every digit of the profit.
MOST_HELD = 1e6
# The search takes a reserve to be at least these shares of the depth and of the order, or no float
# could tell an order that all but empties it from one that does.
EMPTY, EMPTY_FOR_ORDER = 1e-11, 1e-14
CLOSE = 1e-11  # In nats, between the λ that an order was chosen for and the λ that it leaves.


class ConstantProduct(NamedTuple):
    levels: Vector  # By market: the mean of the log reserves, which no trade changes.
    means: Vector  # Its exponential.
    reserves: Vector  # The rest is working memory.
    logs: Vector
    logs_after: Vector


class Pool(NamedTuple):
    funding: float
    reserves: Vector
    logs: Vector
    logs_after: Vector


@kernel
def _is_plain_pair(exchange: Exchange, ticket: Ticket) -> bool:
    """Two bands, at prices that no order can take to underflow."""
    quote = bands(exchange.markets.quote, ticket)
    return len(quote) == 2 and bool(quote[0] * quote[1] > 1e-100)


@kernel
def _reserves(own: ConstantProduct, exchange: Exchange, ticket: Ticket) -> tuple[Vector, Vector]:
    """And their logarithms, unless it `_is_plain_pair`."""
    log_quote, mean = bands(exchange.markets.log_quote, ticket), 0.0
    reserves, logs = front(own.reserves, ticket), front(own.logs, ticket)
    if _is_plain_pair(exchange, ticket):
        quote = bands(exchange.markets.quote, ticket)
        scale = own.means[ticket.market] / math.sqrt(quote[0] * quote[1])
        reserves[0], reserves[1] = scale * quote[1], scale * quote[0]
        return reserves, logs
    for j in range(len(logs)):
        mean += log_quote[j] / len(logs)
    for j in range(len(logs)):
        logs[j] = own.levels[ticket.market] + (mean - log_quote[j])
        reserves[j] = math.exp(logs[j])
    return reserves, logs


@kernel
def cost(venue: Any, exchange: Exchange, ticket: Ticket, order: Vector, fraction: float) -> float:
    reserves, logs = _reserves(venue.constant_product, exchange, ticket)
    after = front(exchange.scratch.quote_after, ticket)
    log_after = front(exchange.scratch.log_quote_after, ticket)
    if _is_plain_pair(exchange, ticket):
        band = 0 if order[0] > order[1] else 1
        shares = fraction * (order[band] - order[1 - band])
        charged, after[band], after[1 - band], _ = swap(reserves[band], reserves[1 - band], shares)
        log_after[0], log_after[1] = math.log(after[0]), math.log(after[1])
        return float(fraction * order[1 - band] + charged)
    charged = move(reserves, logs, order, fraction, log_after)
    for j in range(len(order)):
        log_after[j] = -log_after[j]
    normalise(log_after, after)
    return charged


@kernel
def respond(venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences) -> int:
    funding, limited = market_of(exchange, ticket).liquidity, False
    for j in range(len(room.caps)):
        limited |= room.caps[j] <= MOST_HELD * funding
        room.caps[j] = min(room.caps[j], max(MOST_HELD * funding, room.held[j]))
    own, order = venue.constant_product, front(exchange.scratch.order, ticket)
    reserves, logs = _reserves(own, exchange, ticket)
    pool = Pool(funding, reserves, logs, front(own.logs_after, ticket))
    cut = best_swap(pool, trader, room, order, venue.memory)
    return cut if limited else cut & ~POSITION_LIMIT


@kernel
def best_swap(pool: Pool, trader: Preferences, room: Room, order: Vector, memory: Any) -> int:
    """Curves with the wrong λ charge too little, so the best order on those that fit it is best.

    With two bands the search prices each size exactly, and λ plays no part.
    """
    funding, reserves, logs, after = pool
    least, search, cut = 0.0, start(0.0, 0.0, 0.0, 0.0, 0.0), 0
    if len(order) > 2:
        least = math.log(EMPTY * depth(funding, trader.tolerance))
        for j in range(len(order)):
            if logs[j] < least:
                reserves[j], logs[j] = math.exp(least), least
        search = start(_log_harmonic_mean(logs), least, math.inf, 8.0, 0.0)
    gap, refused = 0.0, False
    while not search.done:
        liquidity = math.exp(search.at) if len(order) > 2 else funding
        cut = best_response(ProductMaker(reserves, liquidity), trader, room, order, memory)
        if len(order) == 2:
            break
        move(reserves, logs, order, 1.0, after)
        emptiest = math.log(math.exp(least) + EMPTY_FOR_ORDER * spread(order))
        gap = max(_log_harmonic_mean(after), emptiest) - search.at
        search, refused = secant(search, gap, 1.0, CLOSE), refused or spread(order) == 0
    if refused and abs(gap) > 1e-6:  # No λ fits: only the wrong ones let it afford the fee.
        for j in range(len(order)):
            order[j] = 0.0
    return cut


@kernel
def _log_harmonic_mean(logs: Vector) -> float:
    least, total = lowest(logs), 0.0
    for j in range(len(logs)):
        total += math.exp(least - logs[j])
    return least - math.log(total / len(logs))
