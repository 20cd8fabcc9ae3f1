"""A new exchange, before its first trade."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix, Records, Vector, working_memory
from msrlab.exchange.operator import Operator
from msrlab.exchange.rules.registry import MARKET, open_rulebook
from msrlab.exchange.state import Exchange, Ledger, Markets, OrderScratch
from msrlab.exchange.tape.columns import empty_deals, empty_trades
from msrlab.exchange.venues.mixed import venue_state
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing

MOST_EXTRA_ROWS = 2**24  # Reserved for a venue whose orders each make several.


class Charter(NamedTuple):
    """What every run of a scenario starts from."""

    listings: Sequence[Listing]
    markets: Records
    band_of: Indices
    direct: bool
    opening: Vector
    log_opening: Vector
    terms: Records  # As in `Rulebook`.
    exposure: Matrix  # By group and outcome.
    own_exposure: Matrix
    has_deals: bool
    needs_search: bool  # Whether some best response has no closed form, whatever the venue.


def market_rows(listings: Sequence[Listing], **rules: Sequence[float]) -> Records:
    """The markets' records, with the `rules` that apply to a market as a whole."""
    rows = np.zeros(len(listings), MARKET)
    widths = np.array([len(listing.bands) for listing in listings], np.int64)
    rows["last"] = np.cumsum(widths)
    rows["first"] = rows["last"] - widths
    rows["liquidity"] = [listing.liquidity for listing in listings]
    rows["closes"] = [listing.closes for listing in listings]
    for rule, value in rules.items():
        rows[rule] = value
    return rows


def open_exchange(charter: Charter, accounts: Records, expected_trades: int) -> Operator:
    count, outcomes, opening = len(accounts), charter.exposure.shape[1], charter.opening
    widest = max((len(listing.bands) for listing in charter.listings), default=1)
    rows = max((VENUES[listing.kind].usual_rows for listing in charter.listings), default=1)
    expected_trades = max(expected_trades, min(rows * expected_trades, MOST_EXTRA_ROWS))
    exchange = Exchange(
        venue=venue_state(charter.listings, count, charter.needs_search),
        markets=Markets(
            fresh(charter.markets),
            charter.band_of,
            charter.direct,
            opening.copy(),
            charter.log_opening.copy(),
            opening.copy(),
        ),
        ledger=Ledger(
            accounts=fresh(accounts),
            shares=np.zeros((count, len(opening))),
            spent=np.zeros((count, len(charter.listings))),
            deals=np.zeros((count if charter.has_deals else 0, outcomes)),
            exposure=charter.exposure.copy(),
            own_exposure=charter.own_exposure,
        ),
        rulebook=open_rulebook(fresh(charter.terms), charter.markets, len(charter.exposure), count),
        # Memory that is never written is never used, so a generous reservation is free.
        trades=empty_trades(expected_trades, widest),
        deals=empty_deals(0, outcomes),
        scratch=OrderScratch(*working_memory(len(OrderScratch._fields), widest)),
    )
    return Operator(exchange, charter.listings)


def fresh(records: Records) -> Records:
    """A copy, made as bytes: NumPy copies records field by field, several times slower."""
    return records.view(np.uint8).copy().view(records.dtype)
