"""A trader's view as one vector of numbers, for policies that are trained."""

import numpy as np

from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Vector
from msrlab.exchange.operator import Operator

SCALARS = ("time", "market", "halted", "fixed", "spent", "stake")
BY_BAND = ("quote", "shares", "belief")


def width_of(operator: Operator, traders: Traders, group: int) -> int:
    """The most bands in any market that the group visits."""
    listings = zip(operator.listings, traders.visits[group], strict=True)
    return max(len(listing.bands) for listing, visited in listings if visited)


class Observer:
    """It runs at every step of training, so it keeps views of the live arrays that it reads."""

    def __init__(
        self, operator: Operator, traders: Traders, account: int, group: int, market: int
    ) -> None:
        ledger, markets = operator.exchange.ledger, operator.exchange.markets
        width, columns = width_of(operator, traders, group), operator.columns[market]
        self._operator, self._account, self._market = operator, account, market
        self._resumes, self._spent = markets.rows["resumes"], ledger.spent[account]
        self._live_quote, self._live_shares = (
            markets.quote[columns],
            ledger.shares[account, columns],
        )
        self._believes = bool(traders.groups["has_belief"][group])
        self._told = traders.log_belief[account], traders.news[group], ledger.exposure[group]
        self._last_told: tuple[bytes, ...] = ()
        self._out = np.zeros(len(SCALARS) + len(BY_BAND) * width + ledger.exposure.shape[1])
        self._out[1] = traders.visits[group, :market].sum()
        self._out[5] = traders.members["stake"][account]
        by_band, self._exposure = np.split(self._out[len(SCALARS) :], [len(BY_BAND) * width])
        bands = len(self._live_quote)
        self._quote, self._shares, self._belief = by_band.reshape(len(BY_BAND), width)[:, :bands]

    def at(self, time: float) -> Vector:
        out, market, (own, news, exposure) = self._out, self._market, self._told
        out[0], out[4] = time, self._spent.item(market)
        out[2] = 1.0 if time < self._resumes.item(market) else 0.0
        out[3] = 1.0 if market in self._operator.fixings else 0.0
        self._quote[...], self._shares[...] = self._live_quote, self._live_shares
        if (told := (own.tobytes(), news.tobytes(), exposure.tobytes())) != self._last_told:
            self._last_told = told
            self._exposure[...] = self._operator.exposures(np.array([self._account]))[0]
            if self._believes:
                self._belief[...] = self._operator.listings[market].belief(own + news)
        return out.copy()
