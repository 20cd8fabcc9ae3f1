"""What the agents believe and want, in arrays with one row for each account."""

import math
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Matrix, Records, Vector
from msrlab.exchange.compiled.intrinsics import bands, front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.ledger import add_exposure, add_payoff
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.vectors import copy_into, sum_into_bands
from msrlab.exchange.venues.seam import Taste

# What the crowd's kernel does when a member of a group arrives.
SCRIPTED, UTILITY, NOISE, KELLY = 0, 1, 2, 3

GROUP = np.dtype(
    [
        ("first", "i8"),
        ("members", "i8"),
        ("accounts_each", "i8"),  # A member's accounts lie side by side.
        ("strategy", "i8"),
        ("has_belief", "i8"),
        ("enters", "f8"),
        ("leaves", "f8"),
        ("watches", "i8"),  # The market whose quote its herders follow.
        ("discount", "f8"),  # How much of their trust a disclosed position takes away.
    ]
)
# `size` is how much it bets: a noise trader's shares, or a Kelly trader's fraction.
MEMBER = np.dtype([("tolerance", "f8"), ("trust", "f8"), ("size", "f8"), ("stake", "f8")])


class BeliefScratch(NamedTuple):
    """Working memory for the trader in hand, as long as there are outcomes."""

    log_marginal: Vector
    by_band: Vector
    spare: Vector


class Traders(NamedTuple):
    groups: Records
    members: Records
    visits: Flags  # By group and market.
    log_belief: Matrix  # The prior and private signals, plus any constant.
    news: Matrix  # By group: the log likelihood of what all its members have heard.
    scratch: BeliefScratch


@kernel
def own_belief(traders: Traders, account: int, group: int, out: Vector) -> None:
    """The log of the belief that the account's prior and signals give, plus any constant."""
    for k in range(len(out)):
        out[k] = traders.log_belief[account, k] + traders.news[group, k]


@kernel
def believe(traders: Traders, exchange: Exchange, account: int, group: int, out: Vector) -> None:
    """The log of the belief that the account trades on, plus any constant."""
    own_belief(traders, account, group, out)
    trust = traders.members[account].trust
    if trust > 0:
        market = traders.groups[group].watches
        row = exchange.markets.rows[market]
        if row.disclosed:
            trust *= 1 - traders.groups[group].discount
        log_quote = bands(exchange.markets.log_quote, (row.first, row.last - row.first))
        _herd(traders.scratch, exchange, market, log_quote, trust, out)


@kernel
def _herd(
    scratch: BeliefScratch,
    exchange: Exchange,
    market: int,
    log_quote: Vector,
    trust: float,
    belief: Vector,
) -> None:
    """Pool own belief and quote geometrically. The quote says nothing within a band."""
    own = front(scratch.by_band, (0, len(log_quote)))
    into_bands(exchange, market, belief, own, scratch.spare)
    for k in range(len(belief)):
        band = k if exchange.markets.direct else exchange.markets.band_of[market, k]
        belief[k] += trust * (log_quote[band] - own[band])


@kernel
def weigh_by_wealth(traders: Traders, exchange: Exchange, account: int, log_belief: Vector) -> None:
    """Turn a log belief into log marginal prices, r ∝ p exp(-w/τ)."""
    tolerance = traders.members[account].tolerance
    if not math.isinf(tolerance):
        add_exposure(exchange, account, -(1 / tolerance), log_belief)
        add_payoff(exchange, account, -(1 / tolerance), log_belief)


@kernel
def into_bands(exchange: Exchange, market: int, logs: Vector, out: Vector, spare: Vector) -> None:
    """Sum log weights by outcome into this market's bands."""
    if exchange.markets.direct:
        copy_into(logs, out)
    else:
        sum_into_bands(logs, exchange.markets.band_of[market], out, spare)


@kernel
def taste_in(traders: Traders, exchange: Exchange, ticket: Ticket, log_marginal: Vector) -> Taste:
    by_band = front(traders.scratch.by_band, ticket)
    into_bands(exchange, ticket.market, log_marginal, by_band, traders.scratch.spare)
    return Taste(by_band, traders.members[ticket.account].tolerance)
