"""What a rule declares, and the room that the rules leave an account."""

from collections.abc import Callable, Set
from typing import Literal, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.state import Exchange, Ticket

# How far past a limit rounding may carry an order, relative to the amounts involved.
ROUNDING = 1e-13
AT_LIMIT = 1e-6  # How close counts as there, relative to the limit.
AT_MAKERS = ("any maker",)


class Further(NamedTuple):
    """The part of the room that most rulebooks leave alone."""

    price_fee: float = 0.0
    profit_fee: float = 0.0
    spent: float = 0.0  # In this market, so far.
    has_ceilings: bool = False
    capped_by: Vector = np.zeros(0)  # Then, by band: the bit of the rule whose ceiling is the cap.


class Room(NamedTuple):
    held: Vector  # Netted shares by band.
    caps: Vector  # The most that it may hold of each.
    budget: float  # The most that it may pay now, fees included.
    budget_rule: int  # The bit of the rule that sets the budget.
    max_order: float
    fee: float
    size_fee: float
    own_limit: float  # A cap that is as high as this is the agent's own.
    past_limit: bool  # Whether it stands to lose more than a loss limit that has tightened.
    # Under a hedge exemption the loss limit differs by band, and `budget` alone does not keep it.
    has_losses: bool
    losses: Vector  # Then, the most that this trade may lose net in each band.
    further: Further = Further()


class Key(NamedTuple):
    """A number in `[rules]`. Kernels find it in `terms_of`, or else in `market_of`."""

    name: str
    off: float  # Its default: inf for a limit, and otherwise 0.
    kind: Literal["limit", "amount", "fraction"]  # Only a limit may be inf.
    label: str  # On its control.
    help: str
    noun: str | None = None  # For the note on whom a general limit or fee does not reach.
    least: float = 0.0
    most: float | None = None
    whole: bool = False


class Rule(NamedTuple):
    """All but `needs_search` of its functions are kernels, and it gives only those it needs."""

    name: str  # In `cut_by`, `orders_cut` and `at_limit`.
    label: str  # In the report.
    bit: int = 0  # In the tape's `cut`, if it can hold an order back. Saved runs rely on it.
    account_keys: tuple[Key, ...] = ()  # These can differ by group, and change during a run.
    market_keys: tuple[Key, ...] = ()
    market_state: tuple[tuple[str, str], ...] = ()  # Further fields of a market's record.
    # Whether the account may not trade at all just now.
    bars: Callable[[Exchange, Ticket], bool] | None = None
    # Lowers the most that it may hold of each band.
    caps: Callable[[Exchange, Ticket, Vector], None] | None = None
    # The same through `lower_ceiling`, so that the tape names the rule. It is asked only in
    # markets where such a rule is ever on, and finds the hedge exemption in `scratch.exempt`.
    ceilings: Callable[[Exchange, Ticket, Vector], None] | None = None
    # The most that it may pay now.
    budget: Callable[[Exchange, Ticket], float] | None = None
    # What a maker's trade is charged, given the order, the fraction previewed and its cost.
    charge: Callable[[Exchange, Ticket, Room, Vector, float, float], float] | None = None
    # Told the netted shares and the cost of a trade about to be booked, in replays too.
    on_trade: Callable[[Exchange, Ticket, Vector, float], None] | None = None
    # Whether the account stands at this limit.
    binds: Callable[[Exchange, Ticket, Room], bool] | None = None
    # Whether the logarithmic maker's closed form fails, given the keys that are ever on and the
    # widest market's number of bands.
    needs_search: Callable[[Set[str], int], bool] | None = None
    venues: tuple[str, ...] | None = None  # The kinds that can apply it, or AT_MAKERS; or all.


@kernel
def lower_ceiling(exchange: Exchange, caps: Vector, band: int, cap: float, bit: int) -> None:
    if cap < caps[band]:
        caps[band], exchange.scratch.capped_by[band] = cap, bit


@kernel
def under_ceiling(room: Room, band: int) -> bool:
    return room.further.has_ceilings and bool(room.further.capped_by[band] > 0)


@kernel
def at_cap(room: Room, band: int) -> bool:
    reached: bool = room.held[band] >= room.caps[band] * (1 - AT_LIMIT)
    return reached


@kernel
def is_spent(exchange: Exchange, ticket: Ticket, left: float) -> bool:
    """Whether the money `left` is nothing beside what the account has paid."""
    spent: bool = left <= AT_LIMIT * abs(exchange.ledger.spent[ticket.account, ticket.market])
    return spent
