"""The exchange's state, in the bundles that kernels take.

Vectors over bands lie side by side for all markets: a market owns columns `first` to `last`.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix, Record, Records, Vector
from msrlab.exchange.compiled.intrinsics import assume
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.tape.columns import Deals, Trades

if TYPE_CHECKING:
    from msrlab.exchange.rules.registry import Rulebook

CALLED_OFF = -1  # The band of an outcome in which a conditional market's trades are refunded.
# A market's record starts with these, and the rules add their own.
MARKET_FIELDS = (
    ("first", "i8"),
    ("last", "i8"),
    ("liquidity", "f8"),
    ("closes", "f8"),
    ("overtaken", "i8"),  # Whether a result has come out that its quote does not know of.
    ("settled", "i8"),  # Whether it has paid out before the end,
    ("winner", "i8"),  # and then on which band.
)
ACCOUNT = np.dtype(
    [
        ("group", "i8"),
        ("counts_as", "i8"),  # The account that its orders are booked to: itself, unless linked.
        ("exposure_scale", "f8"),
        ("cash", "f8"),
        ("own_limit", "f8"),
        ("locked", "f8"),  # Collateral for deals and resting orders.
        ("dealt", "f8"),  # The position that its deals amount to.
        ("fines", "f8"),
    ]
)


class Markets(NamedTuple):
    rows: Records
    band_of: Indices  # By market and outcome.
    direct: bool  # Whether band k is outcome k in every market, so that it need not be looked up.
    quote: Vector
    log_quote: Vector  # Still exact where `quote` underflows.
    reference: Vector  # The centre of the price band.


class Ledger(NamedTuple):
    accounts: Records
    shares: Matrix  # By account and band. Complete sets are netted, so a market's least is 0.
    spent: Matrix  # By account and market, fees included. Where positive, it is the worst loss.
    deals: Matrix  # Net payoff by account and outcome; no rows in a run without deals.
    exposure: Matrix  # By group and outcome, before an account's `exposure_scale`.
    own_exposure: Matrix  # Added to its group's, by account; no rows unless a file gives some.


class OrderScratch(NamedTuple):
    """Working memory for the order in hand, as wide as the widest market."""

    order: Vector
    caps: Vector
    losses: Vector
    capped_by: Vector
    exempt: Vector
    netted: Vector
    invested_after: Vector
    held_after: Vector
    quote_after: Vector
    log_quote_after: Vector


class Exchange(NamedTuple):
    venue: Any  # Its class picks the mechanism's kernels.
    markets: Markets
    ledger: Ledger
    rulebook: "Rulebook"
    trades: Trades
    deals: Deals
    scratch: OrderScratch


class Ticket(NamedTuple):
    """Who is trading, where and when."""

    time: float
    account: int
    group: int
    market: int
    first: int
    width: int


@kernel
def ticket_for(exchange: Exchange, time: float, account: int, market: int) -> Ticket:
    row, group = exchange.markets.rows[market], exchange.ledger.accounts[account].group
    assume(group >= 0)
    if len(exchange.markets.rows) == 1:  # The same, in a form that the compiler can foresee.
        return Ticket(time, account, group, market, 0, len(exchange.markets.quote))
    return Ticket(time, account, group, market, row.first, row.last - row.first)


@kernel
def market_of(exchange: Exchange, ticket: Ticket) -> Record:
    return exchange.markets.rows[ticket.market]


@kernel
def terms_of(exchange: Exchange, ticket: Ticket) -> Record:
    return exchange.rulebook.terms[market_of(exchange, ticket).terms_at + ticket.group]
