"""What a venue provides. The rest of the product knows venues only through this file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.kernel import operation
from msrlab.exchange.rules.room import Room
from msrlab.exchange.state import Exchange, Ticket


@dataclass(frozen=True)
class Listing:
    """A market as it opens."""

    name: str
    kind: str
    liquidity: float
    bands: tuple[str, ...]
    band_of: Indices  # By outcome.
    opening: Vector
    fixes: float
    closes: float


class Taste(NamedTuple):
    """A trader with exponential utility, as one market sees it."""

    log_marginal: Vector  # ln of its marginal prices by band, plus any constant.
    tolerance: float


class Venue(Protocol):
    """The Python side of a venue. Its module is the implementation."""

    def state(self, listings: Sequence[Listing]) -> Any:
        """The named tuple that its kernels work on."""

    def log_quotes(self, listing: Listing, shares: Matrix, cost: Vector) -> Matrix:
        """The log quote at the opening and after each of these trades."""

    def loss_bound(self, listing: Listing) -> float:
        """The most that the maker can lose."""

    def shares_to_reach(
        self, listing: Listing, log_quote: Vector, band: int, price: float
    ) -> float:
        """How many shares of `band` take its price to `price`; negative if it is above."""


@operation
def preview(
    venue: Any, exchange: Exchange, ticket: Ticket, order: Vector, fraction: float
) -> float:
    """What `fraction` of `order` would cost. Leaves the quote that it would make on the desk."""
    raise NotImplementedError


@operation
def best_order(
    venue: Any, exchange: Exchange, ticket: Ticket, room: Room, taste: Taste, order: Vector
) -> int:
    """Fill `order` with the best trade within the room, and return the rules that bind."""
    raise NotImplementedError
