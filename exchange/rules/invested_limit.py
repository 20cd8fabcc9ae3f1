"""A limit on what the shares that an account now holds in a market cost, at average cost.

An order sells first, and then buys. Bands bought together share the cost as they share the rise in
Σ π exp(Δ/b). Fees do not count, and nor do the shares that a hedge exemption covers.
"""

import math
from typing import Any

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.elementary import exp, expm1, log1p
from msrlab.exchange.compiled.intrinsics import bands, front, rarely
from msrlab.exchange.compiled.kernel import kernel, operation, subroutine
from msrlab.exchange.rules.rule import AT_LIMIT, Key, Room, Rule, lower_ceiling
from msrlab.exchange.search.roots import newton, start
from msrlab.exchange.state import Exchange, Ticket, market_of, terms_of
from msrlab.exchange.vectors import LARGE_EXPONENT, lowest, normalise

BIT = 256
KEY = Key(
    "invested_limit",
    math.inf,
    "limit",
    "Invested limit",
    "The most that the shares an account now holds may have cost, at average cost.",
    "invested limit",
)


@kernel
def _log_sum(one: float, other: float) -> float:
    top = max(one, other)
    return top + math.log1p(math.exp(min(one, other) - top)) if top > -math.inf else top


@kernel
def _log_expm1(x: float) -> float:
    return x + math.log(-math.expm1(-x)) if x > 0 else -math.inf


@kernel
def _shares_for(spend: float, log_odds: float, liquidity: float) -> float:
    """How many shares `spend` buys of a band at these odds."""
    x = max(spend, 0.0) / liquidity
    if x < LARGE_EXPONENT and log_odds > -600:
        return liquidity * log1p(expm1(x) * (1 + exp(-log_odds)))
    return liquidity * _log_sum(0.0, _log_expm1(x) + _log_sum(0.0, -log_odds))


@subroutine
def _shares_with_hedge(
    limit: float, invested: float, held: float, exempt: float, log_odds: float, liquidity: float
) -> float:
    """The purchase after which the shares beyond `exempt` cost `limit` at the average price."""
    least, log_price = max(0.0, exempt - held), -_log_sum(0.0, -log_odds)
    if invested * max(0.0, held - exempt) >= limit * held > 0 or limit == 0:
        return least
    guess = least + _shares_for(limit - invested, log_odds, liquidity)
    search = start(guess, least, math.inf, 8 * (limit + exempt), 0.0)
    while not search.done:
        x, whole = search.at / liquidity, held + search.at
        cost = invested + liquidity * _log_sum(0.0, _log_expm1(x) + log_price)
        counted, price = 1 - exempt / whole, 1 / (1 + math.exp(-log_odds - x))
        slope = price * counted + cost * exempt / whole**2
        search = newton(search, limit - cost * counted, slope, 1e-9 * limit)
    return search.at


@kernel
def _ceilings(exchange: Exchange, ticket: Ticket, caps: Vector) -> None:
    """With two bands, the limit is a cap on each. With more, `part_allowed` keeps it."""
    limit, liquidity = (
        terms_of(exchange, ticket).invested_limit,
        market_of(exchange, ticket).liquidity,
    )
    if limit == math.inf or ticket.width != 2:
        return
    held = bands(exchange.ledger.shares[ticket.account], ticket)
    invested = bands(exchange.rulebook.invested[ticket.account], ticket)
    log_quote, exempt = bands(exchange.markets.log_quote, ticket), exchange.scratch.exempt
    for j in range(2):
        log_odds = log_quote[j] - log_quote[1 - j] + held[1 - j] / liquidity
        if rarely(exempt[j] > 0):
            more = _shares_with_hedge(limit, invested[j], held[j], exempt[j], log_odds, liquidity)
        else:
            more = _shares_for(limit - invested[j], log_odds, liquidity)
        lower_ceiling(exchange, caps, j, held[j] + more, BIT)


@kernel
def _invest(exchange: Exchange, ticket: Ticket, held_after: Vector, out: Vector) -> None:
    """What each band's shares will have cost, after the trade that leaves `held_after`."""
    held = bands(exchange.ledger.shares[ticket.account], ticket)
    invested = bands(exchange.rulebook.invested[ticket.account], ticket)
    log_quote, b = bands(exchange.markets.log_quote, ticket), market_of(exchange, ticket).liquidity
    after_sale = rise = -math.inf
    for j in range(len(held)):
        x = (held_after[j] - held[j]) / b
        after_sale = _log_sum(after_sale, log_quote[j] + min(x, 0.0))
        rise = _log_sum(rise, log_quote[j] + _log_expm1(x))
    cost = b * _log_sum(0.0, rise - after_sale)
    for j in range(len(held)):
        x = (held_after[j] - held[j]) / b
        if x > 0:
            out[j] = invested[j] + cost * math.exp(log_quote[j] + _log_expm1(x) - rise)
        else:
            out[j] = invested[j] * (held_after[j] / held[j]) if held[j] > 0 else 0.0


@kernel
def _tally(exchange: Exchange, ticket: Ticket, held_after: Vector, cost: float) -> None:
    if not rarely(market_of(exchange, ticket).counts_invested > 0):
        return
    held = bands(exchange.ledger.shares[ticket.account], ticket)
    invested, changed = bands(exchange.rulebook.invested[ticket.account], ticket), 0
    for j in range(len(held)):
        changed += held_after[j] != held[j]
    if changed > 1:
        _invest(exchange, ticket, held_after, invested)
    for j in range(len(held) if changed == 1 else 0):  # The usual trade needs no prices.
        if held_after[j] > held[j]:
            invested[j] += cost
        elif held_after[j] < held[j]:
            invested[j] *= held_after[j] / held[j]


@kernel
def follow_quote(exchange: Exchange, ticket: Ticket, shares: Vector) -> None:
    """A replay must move the quote trade by trade wherever the tally needs it."""
    market, log_quote = market_of(exchange, ticket), bands(exchange.markets.log_quote, ticket)
    if market.counts_invested:
        for j in range(ticket.width):
            log_quote[j] += shares[j] / market.liquidity
        normalise(log_quote, bands(exchange.markets.quote, ticket))


@kernel
def _counted(invested: Vector, held: Vector, exempt: Vector) -> float:
    total = 0.0
    for j in range(len(held)):
        total += invested[j] * (1 - exempt[j] / held[j]) if held[j] > exempt[j] else 0.0
    return total


@kernel
def applies_across_bands(exchange: Exchange, ticket: Ticket) -> bool:
    applies: bool = ticket.width > 2 and terms_of(exchange, ticket).invested_limit < math.inf
    return applies


@kernel
def _counted_now(exchange: Exchange, ticket: Ticket, room: Room) -> float:
    invested = bands(exchange.rulebook.invested[ticket.account], ticket)
    return _counted(invested, room.held, exchange.scratch.exempt)


@kernel
def most_counted(exchange: Exchange, ticket: Ticket, room: Room) -> float:
    """An account past a limit that has tightened may go no further."""
    limit: float = terms_of(exchange, ticket).invested_limit
    now = _counted_now(exchange, ticket, room)
    return now if now > limit * (1 + 1e-11) else limit


@kernel
def counted_after(
    exchange: Exchange, ticket: Ticket, room: Room, order: Vector, fraction: float
) -> float:
    after, invested = front(exchange.scratch.netted, ticket), exchange.scratch.invested_after
    for j in range(len(after)):
        after[j] = room.held[j] + fraction * order[j]
    sets = lowest(after)
    for j in range(len(after)):
        after[j] -= sets
    _invest(exchange, ticket, after, invested)
    return _counted(invested, after, exchange.scratch.exempt)


@operation
def part_allowed(
    venue: Any, exchange: Exchange, ticket: Ticket, room: Room, order: Vector, fraction: float
) -> float:
    """`fraction`, or a smaller one that keeps the limit. Only the search's venues need look."""
    return fraction


def part_across_bands(
    venue: Any, exchange: Exchange, ticket: Ticket, room: Room, order: Vector, fraction: float
) -> float:
    if rarely(applies_across_bands(exchange, ticket)):
        return _bisected(exchange, ticket, room, order, fraction)
    return fraction


@subroutine
def _bisected(
    exchange: Exchange, ticket: Ticket, room: Room, order: Vector, fraction: float
) -> float:
    most, inside, outside = most_counted(exchange, ticket, room) * (1 + 1e-12), 0.0, fraction
    trial = fraction
    while outside - inside > 1e-14 * outside and outside > 1e-40:
        within = counted_after(exchange, ticket, room, order, trial) <= most
        inside, outside = (trial, outside) if within else (inside, trial)
        trial = 0.5 * (inside + outside)
    return inside


@kernel
def _binds(exchange: Exchange, ticket: Ticket, room: Room) -> bool:
    limit = terms_of(exchange, ticket).invested_limit
    return limit < math.inf and bool(_counted_now(exchange, ticket, room) >= limit * (1 - AT_LIMIT))


RULE = Rule(
    KEY.name,
    "invested limit",
    BIT,
    (KEY,),
    market_state=(("counts_invested", "i8"),),
    ceilings=_ceilings,
    on_trade=_tally,
    binds=_binds,
    needs_search=lambda on, bands: KEY.name in on and bands > 2,
    venues=("lmsr",),
)
