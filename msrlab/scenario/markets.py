"""The `[[markets]]` tables, and the listings that they become."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, TypeAlias

import numpy as np
from pydantic import Field, Tag

from msrlab.exchange.arrays import Indices
from msrlab.exchange.state import CALLED_OFF
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.counts import Law, cut_bands
from msrlab.scenario.draws import Chances
from msrlab.scenario.event import Outcomes, position_of
from msrlab.scenario.fields import (
    SMALLEST_SCALE,
    InOrder,
    Name,
    NonNegative,
    Positive,
    Table,
    one_of,
)
from msrlab.scenario.problems import at_key, require_within_run
from msrlab.scenario.questions import together
from msrlab.scenario.study import Texts

Bands: TypeAlias = Annotated[
    Annotated[dict[str, list[Name]], Tag("(table)")] | InOrder,
    one_of('a table of band name to outcomes, such as { low = ["a", "b"] }, or a list of cuts'),
]


class Market(Table):
    """One market on the event."""

    name: Name
    on: Annotated[Texts, Field(min_length=1)] | None = None
    """The question that it trades, or several together; by default all that are not `given`."""
    given: dict[str, Name] = {}  # noqa: RUF012
    """QUESTION = outcome, without which its trades are called off and refunded."""
    kind: str = "lmsr"
    """The mechanism: "lmsr", "quadratic", "constant_product", "square_loss" or "book"."""
    liquidity: Annotated[Positive, Field(ge=SMALLEST_SCALE)] | None = None
    """b, in money: the deeper the maker, the less a trade moves its quote. A book needs none."""
    subsidy: Annotated[Positive, Field(ge=SMALLEST_SCALE)] | None = None
    """In place of `liquidity`: the most that the maker may lose."""
    tick: Annotated[Positive, Field(ge=0.001, le=0.5)] = 0.01
    """At a book, prices are whole multiples of this."""
    lot: Annotated[Positive, Field(ge=SMALLEST_SCALE)] = 0.001
    """At a book, sizes are whole multiples of this many shares."""
    opening: Chances | None = None
    """The first quote, by band; uniform by default."""
    bands: Bands | None = None
    """Trade sets of outcomes: a table of band name to outcomes, or cuts through a range."""
    closes: NonNegative | None = None
    """No trades after this time; by default the end, or when a question that it trades resolves."""
    fixes: NonNegative | None = None
    """When the fixing is taken; at the close by default."""


def partition(
    bands: Mapping[str, Sequence[str]] | list[float] | None, outcomes: Outcomes
) -> tuple[Outcomes, Indices]:
    """The bands, and the band of each outcome."""
    if bands is None:
        return outcomes, np.arange(len(outcomes))
    if isinstance(bands, list):
        members = cut_bands(bands, outcomes.numbers())
    else:
        members = {band: [outcomes.index(name) for name in names] for band, names in bands.items()}
    if len(members) < 2:
        raise ValueError("give two bands or more")
    band_of = np.full(len(outcomes), -1)
    for band, (name, indices) in enumerate(members.items()):
        if not indices:
            raise ValueError(f"band {name!r} is empty: give it an outcome or remove it")
        for index in indices:
            if band_of[index] >= 0:
                raise ValueError(f"{outcomes.names[index]!r} is listed twice: put it in one band")
            band_of[index] = band
    if band_of.min() < 0:
        raise ValueError(f"{outcomes.names[band_of.argmin()]!r} is in no band: put it in one")
    return Outcomes(tuple(members)), band_of


def _traded(market: Market, event: Outcomes) -> tuple[tuple[str, ...], Outcomes, Indices]:
    """Its questions, their outcomes, and which of those each of the event's is."""
    on = market.on or [each.name for each in event.questions if each.name not in market.given]
    if (market.given and not on) or market.given.keys() & on:
        raise ValueError("must name a question that is not `given`")
    return tuple(on), *together(event, on)


def _close(market: Market, on: Sequence[str], event: Outcomes, duration: float) -> float:
    """Once a result is known, trading on it would only take the maker's money."""
    ends = {name: time for name in on if (time := event.question(name).resolves) is not None}
    if market.closes is None:
        return min([duration, *ends.values()])
    for name, time in ends.items():
        if time < market.closes:
            raise ValueError(f"is after {name!r} resolves at {time:g}: make it that or earlier")
    return market.closes


def list_market(market: Market, event: Outcomes, duration: float) -> Listing:
    key = f"markets.{market.name}"
    with at_key(f"{key}.given"):
        stands = event.where(market.given)
    with at_key(f"{key}.on"):
        on, outcomes, traded = _traded(market, event)
    with at_key(f"{key}.kind"):
        position_of(market.kind, list(VENUES), "kind of market")
        if market.given and not VENUES[market.kind].has_maker:
            raise ValueError("a market that is `given` an outcome needs a maker: use another kind")
    with at_key(f"{key}.liquidity"):
        if market.liquidity and market.subsidy:
            raise ValueError("give `liquidity` or `subsidy`, not both")
        if VENUES[market.kind].has_maker and not (market.liquidity or market.subsidy):
            raise ValueError(
                "is missing: give the maker's depth in money, such as 100, or its `subsidy`"
            )
    with at_key(f"{key}.tick"):
        if abs(1 / market.tick - round(1 / market.tick)) > 1e-6:
            raise ValueError("must divide 1 evenly, as 0.01 or 0.05 does")
    with at_key(f"{key}.bands"):
        bands, band_of = partition(market.bands, outcomes)
    with at_key(f"{key}.opening"):
        if market.opening is None:
            opening = np.full(len(bands), 1 / len(bands))
        elif isinstance(market.opening, Law):
            opening = np.bincount(band_of, outcomes.probabilities(market.opening)).astype(float)
        else:
            opening = bands.probabilities(market.opening)
        if opening.min() == 0:
            raise ValueError(
                f"is 0 for {bands.names[opening.argmin()]!r}: give every outcome a positive price"
            )
    with at_key(f"{key}.closes"):
        closes = _close(market, on, event, duration)
    fixes = closes if market.fixes is None else market.fixes
    require_within_run(f"{key}.closes", [closes], duration)
    with at_key(f"{key}.fixes"):
        if fixes > closes:
            raise ValueError(f"is after the close at {closes:g}: make it that or earlier")
    listing = Listing(
        name=market.name,
        kind=market.kind,
        liquidity=market.liquidity or 0.0,
        bands=bands.names,
        band_of=np.where(stands, band_of[traded], CALLED_OFF),
        opening=opening,
        fixes=fixes,
        closes=closes,
        values=bands.values,
        tick=market.tick,
        lot=market.lot,
        on=on,
        given=market.given,
        answers={each.name: (each.outcomes.names, each.answer) for each in bands.questions},
    )
    with at_key(f"{key}.kind"):
        listing = VENUES[market.kind].checked(listing)
    return _funded(listing, market.subsidy)


def _funded(listing: Listing, subsidy: float | None) -> Listing:
    """The most that a maker can lose is in proportion to its liquidity."""
    venue = VENUES[listing.kind]
    if subsidy is None or not venue.has_maker:
        return listing
    return replace(listing, liquidity=subsidy / venue.loss_bound(replace(listing, liquidity=1.0)))
