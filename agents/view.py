"""What a strategy of your own sees, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from msrlab.agents.observation import Observer
from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Flags, Vector
from msrlab.exchange.errors import suggest
from msrlab.exchange.operator import Operator
from msrlab.exchange.tape.public import History
from msrlab.exchange.venues.seam import Listing


@dataclass(frozen=True)
class LimitOrder:
    """Buy at `price` or less; with negative `shares`, sell at it or more. At a book it can rest."""

    outcome: str
    shares: float
    price: float


@dataclass(frozen=True)
class Cancel:
    """Cancel all of this trader's orders that rest in the market."""


# Shares to buy (to sell, if negative): by outcome or band name, or one number for each in order.
Order: TypeAlias = Mapping[str, float] | Sequence[float] | Vector | LimitOrder | Cancel


class Seat(NamedTuple):
    """One trader in one market."""

    operator: Operator
    traders: Traders
    account: int
    group: int
    market: int
    random: np.random.Generator
    options: Mapping[str, Any]
    target: int | None  # The band of its first market that its stake is on.


class MarketView:
    """What is public about one market. Vectors are copies, in `outcomes` order."""

    __slots__ = ("_market", "_operator", "_time")

    def __init__(self, operator: Operator, market: int, time: float) -> None:
        self._operator, self._market, self._time = operator, market, time

    @property
    def time(self) -> float:
        return self._time

    @property
    def market(self) -> str:
        return self._operator.listings[self._market].name

    @property
    def outcomes(self) -> tuple[str, ...]:
        """What this market trades: the event's outcomes, or its bands."""
        return self._operator.listings[self._market].bands

    @property
    def liquidity(self) -> float:
        return self._operator.listings[self._market].liquidity

    @property
    def quote(self) -> Vector:
        return self._operator.quote(self._market)

    @property
    def closes(self) -> float:
        """The close as scheduled. A random close comes earlier, and nobody knows when."""
        return self._operator.listings[self._market].closes

    @property
    def halted(self) -> bool:
        resumes = self._operator.exchange.markets.rows["resumes"][self._market]
        return bool(self._time < resumes)

    @property
    def fixing(self) -> Vector | None:
        """None until the market has fixed."""
        fixing = self._operator.fixings.get(self._market)
        return None if fixing is None else fixing.copy()

    def bids(self, outcome: str) -> list[tuple[float, float]]:
        """At a book: each price that is bid for `outcome`, the best first, and its shares."""
        return self._operator.bids(self._market, band_named(outcome, self.outcomes))

    def shares_to_reach(self, outcome: str, price: float) -> float:
        """How many shares of `outcome` take its quote to `price`; negative for a sale."""
        if not 0 < price < 1:
            raise ValueError(f"a price lies strictly between 0 and 1, not at {price}")
        band = band_named(outcome, self.outcomes)
        return self._operator.shares_to_reach(self._market, band, price)

    @property
    def history(self) -> History:
        """The opening and every trade so far, without who made them."""
        return self._operator.history(self._market)


class View(MarketView):
    """A trader's view of one market as it arrives."""

    __slots__ = ("_seat",)

    def __init__(self, seat: Seat, time: float) -> None:
        self._seat, self._time = seat, time
        self._operator, self._market = seat.operator, seat.market

    @property
    def random(self) -> np.random.Generator:
        """This trader's own stream, fixed by the run's seed."""
        return self._seat.random

    @property
    def options(self) -> Mapping[str, Any]:
        """The `options` table of its entry in the scenario. Lists come as tuples."""
        return self._seat.options

    @property
    def shares(self) -> Vector:
        """Its holdings here, with complete sets netted."""
        return self._seat.operator.shares(self._seat.account, self._seat.market)

    @property
    def spent(self) -> float:
        """What it has paid in this market, net, with fees."""
        seat = self._seat
        return float(seat.operator.exchange.ledger.spent[seat.account, seat.market])

    @property
    def free_cash(self) -> float:
        return self._seat.operator.free_cash(self._seat.account)

    @property
    def rules(self) -> dict[str, float]:
        """The limits and fees that apply to it now, under their names in `[rules]`."""
        return terms_in_force(self._operator, self._seat.group, self._seat.market)

    @property
    def risk_tolerance(self) -> float:
        return float(self._seat.traders.members["tolerance"][self._seat.account])

    @property
    def target(self) -> str | None:
        """The outcome of this market on whose fixing it is paid, if there is one."""
        seat = self._seat
        is_first = seat.market == seat.traders.groups["watches"][seat.group]
        return self.outcomes[seat.target] if is_first and seat.target is not None else None

    @property
    def stake(self) -> float:
        """It is paid this times the fixing of `target`; 0 if it has no target here."""
        stake = float(self._seat.traders.members["stake"][self._seat.account])
        return 0.0 if self.target is None else stake

    @property
    def belief(self) -> Vector | None:
        """Its belief after the signals that it has received; None if it was given none."""
        operator, traders, account, group, market, *_ = self._seat
        if not traders.groups["has_belief"][group]:
            return None
        return operator.listings[market].belief(traders.log_belief[account] + traders.news[group])

    @property
    def exposure(self) -> Vector:
        """What it gains or loses outside the exchange, by outcome of the event."""
        exposure: Vector = self._seat.operator.exposures(np.array([self._seat.account]))[0]
        return exposure

    @property
    def observation(self) -> Vector:
        """What `msrlab.environment` would show here."""
        return Observer(*self._seat[:5]).at(self._time)

    def bet(self, on: Mapping[str, str], shares: float, given: Mapping[str, str]) -> Vector:
        """In a joint market: an order for `shares` of `on` that costs nothing unless `given` holds.

        Both are QUESTION = outcome. The price of `given` stays as it is (Hanson 2003).
        """
        listing, quote = self._seat.operator.listings[self._seat.market], self.quote
        if listing.kind != "lmsr":
            raise ValueError("a conditional bet needs a logarithmic maker")
        stands = _bands_with(listing, given)
        order = np.where(_bands_with(listing, on), float(shares), 0.0)
        after = np.logaddexp.reduce((np.log(quote) + order / listing.liquidity)[stands])
        return np.where(stands, order, listing.liquidity * (after - np.log(quote[stands].sum())))


def _bands_with(listing: Listing, answers: Mapping[str, str]) -> Flags:
    matches = np.ones(len(listing.bands), bool)
    for question, answer in answers.items():
        if question not in listing.answers:
            raise ValueError(f"this market does not trade {question!r} together with others")
        names, answer_of = listing.answers[question]
        matches &= answer_of == band_named(answer, names)
    return matches


class Strategy(Protocol):
    def decide(self, view: View) -> Order | None: ...


def terms_in_force(operator: Operator, group: int, market: int | None = None) -> dict[str, float]:
    terms = operator.exchange.rulebook.terms if market is None else operator.terms(market)
    return dict(zip(terms.dtype.names or (), terms[group].item(), strict=True))


def frozen(value: Any) -> Any:
    """A read-only copy, so that no trader's changes reach another trader or a later run."""
    if isinstance(value, Mapping):
        return MappingProxyType({key: frozen(item) for key, item in value.items()})
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def band_named(name: str, bands: tuple[str, ...]) -> int:
    if name not in bands:
        raise ValueError(f"this market has no outcome {name!r}. {suggest(str(name), bands)}")
    return bands.index(name)
