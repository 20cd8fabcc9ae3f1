"""What a rule declares, and the room that the rules leave an account."""

from collections.abc import Callable, Set
from typing import Literal, NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.state import Exchange, Ticket

# How far past a limit rounding may carry an order, relative to the amounts involved.
ROUNDING = 1e-13
AT_LIMIT = 1e-6  # How close counts as there, relative to the limit.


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


class Key(NamedTuple):
    """A number in `[rules]`. Kernels find it in `terms_of`, or else in `market_of`."""

    name: str
    off: float  # Its default: inf for a limit, and otherwise 0.
    kind: Literal["limit", "amount", "fraction"]  # Only a limit may be inf.
    label: str  # On its control.
    help: str
    noun: str | None = None  # For the note on whom a general limit or fee does not reach.
    least: float = 0.0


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
    # The most that it may pay now.
    budget: Callable[[Exchange, Ticket], float] | None = None
    # What a maker's trade is charged, given the fraction filled and the order's size.
    charge: Callable[[Exchange, Ticket, Room, float, float], float] | None = None
    # Told the netted shares and the payment of a trade about to be booked, in replays too.
    on_trade: Callable[[Exchange, Ticket, Vector, float], None] | None = None
    # Whether the account stands at this limit.
    binds: Callable[[Exchange, Ticket, Room], bool] | None = None
    # Whether the logarithmic maker's closed form fails, given the keys that are ever on and the
    # widest market's number of bands.
    needs_search: Callable[[Set[str], int], bool] | None = None


@kernel
def at_cap(room: Room, band: int) -> bool:
    reached: bool = room.held[band] >= room.caps[band] * (1 - AT_LIMIT)
    return reached


@kernel
def is_spent(exchange: Exchange, ticket: Ticket, left: float) -> bool:
    """Whether the money `left` is nothing beside what the account has paid."""
    spent: bool = left <= AT_LIMIT * abs(exchange.ledger.spent[ticket.account, ticket.market])
    return spent
