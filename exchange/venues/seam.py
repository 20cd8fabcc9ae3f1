"""What a venue provides. The rest of the product knows venues only through this file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.compiled.kernel import kernel, operation
from msrlab.exchange.forecasts.pools import probabilities
from msrlab.exchange.rules.room import Room
from msrlab.exchange.search.preferences import Preferences
from msrlab.exchange.state import CALLED_OFF, Exchange, Ticket

# The log quote of a price of zero. Its exponential is 0, and sums with it stay numbers.
LOG_OF_ZERO = -1000.0


@dataclass(frozen=True)
class Listing:
    """A market as it opens."""

    name: str
    kind: str
    liquidity: float
    bands: tuple[str, ...]
    band_of: Indices  # By outcome: CALLED_OFF where its condition fails.
    opening: Vector
    fixes: float
    closes: float
    values: Vector | None  # Of the bands, where they are numbers.
    tick: float
    lot: float
    on: tuple[str, ...] = ()  # The questions that it trades, where the event has some.
    given: Mapping[str, str] = field(default_factory=dict)
    # Where its bands are combinations: each question's outcomes, and which of them each band has.
    answers: Mapping[str, tuple[tuple[str, ...], Indices]] = field(default_factory=dict)

    @property
    def stands(self) -> Flags:
        """By outcome: whether its trades stand, and are not called off."""
        return np.asarray(self.band_of != CALLED_OFF)

    def by_outcome(self, money: Vector) -> Vector:
        """From money by band. Trades that are called off pay nothing, and cost nothing."""
        return (
            np.where(self.stands, money[self.band_of], 0.0) if self.given else money[self.band_of]
        )

    def by_band(self, chances: Matrix) -> Matrix:
        """From chances by outcome, or rows of them, given its condition. NaN if that cannot be."""
        sums = np.zeros((len(self.bands) + 1, *chances.shape[:-1]))
        np.add.at(sums, self.band_of, chances.T)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums[:-1] / sums[:-1].sum(axis=0) if self.given else sums[:-1]).T

    def belief(self, log_belief: Vector) -> Vector:
        """By band, given its condition, even where that has become impossible."""
        stands = self.stands
        return np.bincount(self.band_of[stands], probabilities(log_belief[stands])).astype(float)

    def as_law(self, prices: Vector) -> Vector:
        """Chances by outcome with these prices by band, and even in all else."""
        stands = self.stands
        each = prices / np.bincount(self.band_of[stands]) * stands.mean()
        return np.where(stands, each[self.band_of], 1 / len(stands))


@kernel
def _keep_nothing(venue: Any, ticket: Ticket) -> None:
    """For a maker whose quote is all its state."""


@kernel
def _as_it_is(venue: Any, ticket: Ticket, order: Vector) -> None:
    """For a maker that sells shares of every band."""


class Kernels(NamedTuple):
    """A maker's compiled side. Each takes first a state in which its own lies under its kind."""

    preview: Callable[..., float]  # As the operations of the same names, below.
    best_order: Callable[..., int]
    keep_preview: Callable[..., None] = _keep_nothing  # The previewed order has been booked.
    make_tradable: Callable[..., None] = _as_it_is


class Limit(NamedTuple):
    """An order to buy shares of one band at no more than a price, or to sell at no less."""

    band: int
    shares: float  # Negative for a sale.
    price: float


class Venue(ABC):
    """The Python side of a venue."""

    kernels: ClassVar[Kernels]  # Of its maker.
    has_maker = True  # Without one, orders rest until another trader takes them.
    quotes_every_band = True  # Whether its quote is a probability for each.
    usual_rows = 1  # About how many rows an arrival adds to the tape.
    why_unexplained: str | None = None  # Why its log quote is not a sum of terms.

    @property
    def rows_per_fill(self) -> int:
        """Without a maker, both sides of a trade are on the tape."""
        return 1 if self.has_maker else 2

    def checked(self, listing: Listing) -> Listing:
        """The listing as it will run here. Raises ValueError if it cannot."""
        return listing

    @abstractmethod
    def state(self, listings: Sequence[Listing], here: Sequence[bool], accounts: int) -> Any:
        """The arrays that its kernels keep. `here` says which markets are of this kind."""

    @abstractmethod
    def log_quotes(self, listing: Listing, shares: Matrix, cost: Vector) -> Matrix:
        """The log quote at the opening and after each of these trades."""

    @abstractmethod
    def loss_bound(self, listing: Listing) -> float:
        """The most that the maker can lose."""

    @abstractmethod
    def shares_to_reach(self, exchange: Exchange, market: int, band: int, price: float) -> float:
        """How many shares of `band` take its price to `price`; negative if it is above."""

    @abstractmethod
    def resting_quote(
        self, listing: Listing, log_prices: Vector, tolerance: float
    ) -> Vector | None:
        """Where traders of this total tolerance, with these log state prices, leave the quote."""

    def figures(self, listing: Listing, quote: Vector, fixing: Vector | None) -> dict[str, Any]:
        """What it adds to the summary of its market."""
        return {}

    def rows_per_order(self, accounts: int) -> int:
        """The most rows that one order can add to the tape."""
        return 1

    # Only a venue without a maker needs the rest.

    def place(self, exchange: Exchange, time: float, account: int, market: int, bid: Limit) -> None:
        """Fill what can be filled of a limit order, and let the remainder rest."""
        raise NotImplementedError

    def cancel(self, exchange: Exchange, market: int, accounts: Indices) -> None:
        """Cancel these accounts' resting orders."""
        raise NotImplementedError

    def bids(self, exchange: Exchange, market: int, band: int) -> list[tuple[float, float]]:
        """Each price that is bid for `band`, the best first, with the shares wanted at it."""
        return []


def logarithms(quotes: Matrix) -> Matrix:
    logs: Matrix = np.log(quotes, out=np.full_like(quotes, LOG_OF_ZERO), where=quotes > 0)
    return logs


@operation
def preview(
    venue: Any, exchange: Exchange, ticket: Ticket, order: Vector, fraction: float
) -> float:
    """What `fraction` of `order` would cost. Leaves the quote that it would make in `scratch`."""
    raise NotImplementedError


@operation
def best_order(
    venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences
) -> int:
    """Draft the best trade within the room, and return the rules that bind."""
    raise NotImplementedError


@operation
def make_tradable(venue: Any, ticket: Ticket, order: Vector) -> None:
    """Turn an order for shares of bands into one for what the market trades."""


@operation
def send(venue: Any, exchange: Exchange, ticket: Ticket, room: Room, cut: int) -> float:
    """Fill what can be filled of the drafted order, which is tradable. Return the fraction."""
    raise NotImplementedError


@operation
def has_maker(venue: Any, ticket: Ticket) -> bool:
    return True


@operation
def execute(
    venue: Any, exchange: Exchange, ticket: Ticket, order: Vector, spend_at_most: float
) -> float:
    """Fill as much of an order as the rules and the venue allow, and return the fraction."""
    raise NotImplementedError


@operation
def load_account(venue: Any, account: int) -> None:
    """Start loading what the venue keeps on an account that is about to arrive."""
