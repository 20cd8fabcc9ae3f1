"""Every table of the tape, with its columns.

Kernels append to the two long ones, in which the rows up to `size[0]` are filled.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.compiled.kernel import kernel


class Trades(NamedTuple):
    """One row for each trade: 34 bytes, and 8 for each band of the widest market."""

    size: Indices
    time: Vector
    account: Indices
    market: Indices
    cut: Indices  # The rules that held the order back, as bits. There is room for 31.
    cost: Vector  # Cash paid after netting complete sets; negative for a sale.
    fee: Vector
    shares: Matrix  # The change in the account's netted shares, by band.


class Deals(NamedTuple):
    """One row for each bilateral deal."""

    size: Indices
    time: Vector
    buyer: Indices
    seller: Indices
    source: Indices  # The contract or meeting that the deal came from.
    payoff: Matrix  # What the seller pays the buyer, by outcome, net of the fee.


_RESERVATION = ("size", "seller_min_fee", "buyer_max_fee")
# The journal's tables, which Python appends to. Each also has a `time`.
JOURNAL = {
    "signals": ("signal", "value"),
    "beliefs": ("group", "account", "about", "change"),
    "purchases": ("account", "signal", "value", "worth", "cost"),
    "visits": ("account", "cost"),
    "shocks": ("group", "shock", "change"),
    "rule_changes": ("group", "rule", "value"),
    "rulings": ("rule", "term", "group", "market", "value"),  # Of the user's own rules.
    "orders": ("group", "cut", "count"),
    "fixings": ("market", "band", "price"),
    "flags": ("market", "account", "move", "fine"),
    "closes": ("market",),
    "tampering": ("group", "account", "worth", "cost", "tried", "worked"),
    "resolutions": ("question", "answer"),
    "result": ("outcome", "happened"),
    "payments": ("market", "account", "amount"),
    # Those of bilateral contracts.
    "amendments": ("amendment", "reason", "contract", "term", "old", "new", "applied"),
    "declarations": ("contract", "band", "buyer", "seller"),
    "talks": (
        "contract", "buyer_belief", "seller_belief", "buyer_log_prices",
        "best_on_bands", "best_on_outcomes",
    ),
    "offers": ("contract", "proposer", "fee", "accepted", *_RESERVATION),
    "refusals": ("contract", "reason", "side", "needs", "has", *_RESERVATION),
    "signings": ("contract", "size", "fee", "buyer_collateral", "seller_collateral"),
    "pledges": ("source", "account", "amount"),
    "instalments": ("contract", "stage", "report", "amount"),
    "restatements": ("buyer", "seller", "source", "change"),
    "claims": ("contract", "band", "price", "transfer", "honest_price"),
    "claim_values": ("contract", "gains", "honest_gains"),
}  # fmt: skip

Columns = TypeVar("Columns", Trades, Deals)


def empty_trades(rows: int, width: int) -> Trades:
    return Trades(
        size=np.zeros(1, np.int64),
        time=np.empty(rows),
        account=np.empty(rows, np.int32),
        market=np.empty(rows, np.int16),
        cut=np.empty(rows, np.int32),
        cost=np.empty(rows),
        fee=np.empty(rows),
        shares=np.empty((rows, width)),
    )


def empty_deals(rows: int, outcomes: int) -> Deals:
    return Deals(
        size=np.zeros(1, np.int64),
        time=np.empty(rows),
        buyer=np.empty(rows, np.int32),
        seller=np.empty(rows, np.int32),
        source=np.empty(rows, np.int32),
        payoff=np.empty((rows, outcomes)),
    )


@kernel
def free_rows(table: Trades | Deals) -> int:
    free: int = len(table.time) - table.size[0]
    return free


def with_room(table: Columns, rows: int) -> Columns:
    """`table`, or a copy at least twice as long if it lacks room for `rows` more."""
    if free_rows(table) >= rows:
        return table
    used = int(table.size[0])
    length = max(2 * len(table.time), used + rows)
    longer: list[Any] = [_lengthened(old, used, length) for old in as_dict(table).values()]
    return type(table)(table.size, *longer)


def _lengthened(column: NDArray[Any], used: int, length: int) -> NDArray[Any]:
    longer = np.empty((length, *column.shape[1:]), column.dtype)
    longer[:used] = column[:used]
    return longer


def _rows(table: Columns, first: int, last: int) -> Columns:
    columns: list[Any] = [column[first:last] for column in table[1:]]
    return type(table)(np.array([last - first]), *columns)


def filled(table: Columns) -> Columns:
    """A view of the filled rows."""
    return _rows(table, 0, int(table.size[0]))


def between(table: Columns, start: float, end: float) -> Columns:
    """A view of the rows after `start`, up to and including `end`."""
    first, last = np.searchsorted(table.time[: table.size[0]], [start, end], side="right").tolist()
    return _rows(table, first, last)


def until(table: Columns, time: float) -> Columns:
    return between(table, -np.inf, time)


def as_dict(table: Trades | Deals) -> dict[str, NDArray[Any]]:
    return dict(zip(table._fields[1:], table[1:], strict=True))


def from_dict(like: Columns, columns: Mapping[str, NDArray[Any]]) -> Columns:
    """The columns as a table, with the types that they have in `like`."""
    typed: list[Any] = [np.asarray(columns[key], old.dtype) for key, old in as_dict(like).items()]
    return type(like)(np.array([len(columns["time"])]), *typed)
