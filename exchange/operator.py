"""The exchange as Python sees it: orders and deals in, quotes and the tape out."""

import math
from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix, Records, Vector
from msrlab.exchange.booking import book_deal
from msrlab.exchange.compiled.kernel import entry
from msrlab.exchange.ledger import add_exposure, add_payoff, free_cash
from msrlab.exchange.rules.registry import change_term
from msrlab.exchange.state import Exchange
from msrlab.exchange.submit import submit_from_python
from msrlab.exchange.tape import Tape
from msrlab.exchange.tape.columns import filled, with_room
from msrlab.exchange.tape.journal import Journal
from msrlab.exchange.tape.public import History, PublicTape
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Limit, Listing


class Operator:
    def __init__(self, exchange: Exchange, listings: Sequence[Listing]) -> None:
        self.exchange = exchange  # Replaced when the tape grows, so keep no reference to it.
        self.listings = listings
        self.journal = Journal()
        self.fixings: dict[int, Vector] = {}
        self._public: dict[int, PublicTape] = {}
        self.columns = [slice(*span) for span in exchange.markets.rows[["first", "last"]].tolist()]
        self._venues = [VENUES[listing.kind] for listing in listings]
        accounts = len(exchange.ledger.accounts)
        # The most rows that one order can add to the tape.
        self.rows_per_order = max((v.rows_per_order(accounts) for v in self._venues), default=1)

    @property
    def tape(self) -> Tape:
        return Tape(filled(self.exchange.trades), filled(self.exchange.deals), self.journal)

    def history(self, market: int) -> History:
        if market not in self._public:
            self._public[market] = PublicTape(market, self.listings[market])
        return self._public[market].history(self.exchange.trades)

    def quote(self, market: int) -> Vector:
        return self.exchange.markets.quote[self.columns[market]].copy()

    def log_quote(self, market: int) -> Vector:
        return self.exchange.markets.log_quote[self.columns[market]].copy()

    def shares(self, account: int, market: int) -> Vector:
        return self.exchange.ledger.shares[account, self.columns[market]].copy()

    def terms(self, market: int) -> Records:
        """By group, as they stand in this market."""
        rulebook, first = self.exchange.rulebook, self.exchange.markets.rows["terms_at"][market]
        return rulebook.terms[first : first + len(rulebook.cuts)]

    def free_cash(self, account: int) -> float:
        return _free_cash(self.exchange, account)

    def exposures(self, accounts: Indices) -> Matrix:
        """What each account gains or loses outside the exchange, by outcome."""
        return self._wealth(accounts, exposure=1.0, payoff=0.0)

    def total_exposure(self, accounts: Indices) -> Vector:
        """Their sum over accounts of one group, without a row for each where they share one."""
        ledger = self.exchange.ledger
        if len(ledger.own_exposure):
            return np.asarray(self.exposures(accounts).sum(axis=0))
        shared: Vector = ledger.exposure[ledger.accounts["group"][accounts[0]]]
        return shared * float(ledger.accounts["exposure_scale"][accounts].sum())

    def payoffs(self, accounts: Indices) -> Matrix:
        """Each account's net payoff from trades, deals, fees and fines, by outcome."""
        fines: Vector = self.exchange.ledger.accounts["fines"][accounts]
        return self._wealth(accounts, exposure=0.0, payoff=1.0) - fines[:, None]

    def shares_to_reach(self, market: int, band: int, price: float) -> float:
        return self._venues[market].shares_to_reach(self.exchange, market, band, price)

    def submit(
        self,
        time: float,
        account: int,
        market: int,
        order: Vector | list[float],
        spend_at_most: float = math.inf,
    ) -> float:
        """Fill as much of `order` as the rules allow, and return the fraction filled."""
        self.make_room(trades=self.rows_per_order)
        self.exchange.scratch.order[: len(order)] = order
        booked_to = int(self.exchange.ledger.accounts["counts_as"][account])
        return submit_from_python(self.exchange, time, booked_to, market, spend_at_most)

    def submit_limit(self, time: float, account: int, market: int, limit: Limit) -> None:
        """A maker fills it until the quote reaches the price. At a book, what is left rests."""
        if self._venues[market].has_maker:
            order = np.zeros(len(self.listings[market].bands))
            reach = self.shares_to_reach(market, limit.band, limit.price)
            order[limit.band] = sorted((0.0, limit.shares, reach))[1]
            self.submit(time, account, market, order)
        else:
            self.make_room(trades=self.rows_per_order)
            self._venues[market].place(self.exchange, time, account, market, limit)

    def bids(self, market: int, band: int) -> list[tuple[float, float]]:
        return self._venues[market].bids(self.exchange, market, band)

    def cancel_own(self, account: int, market: int) -> None:
        if not self._venues[market].has_maker:
            self._venues[market].cancel(self.exchange, market, np.array([account]))

    def cancel_orders(self, groups: Indices | None = None, only_in: int | None = None) -> None:
        """Cancel the resting orders of these groups, or of everybody."""
        for market, venue in enumerate(self._venues):
            if not venue.has_maker and only_in in (None, market):
                group_of = self.exchange.ledger.accounts["group"]
                chosen = group_of >= 0 if groups is None else np.isin(group_of, groups)
                venue.cancel(self.exchange, market, np.flatnonzero(chosen))

    def deal(self, time: float, buyer: int, seller: int, source: int, payoff: Vector) -> None:
        self.make_room(deals=1)
        _book_deal(self.exchange, float(time), buyer, seller, source, np.array(payoff, float))

    def pledge(self, time: float, source: int, account: int, amount: float) -> None:
        """Lock collateral beyond a deal's worst loss, as a note or an early payment can need."""
        self.exchange.ledger.accounts["locked"][account] += amount
        self.journal.append("pledges", time=time, source=source, account=account, amount=amount)

    def restate(self, time: float, buyer: int, seller: int, source: int, change: Vector) -> None:
        """Add `change` to a deal's payoff, as its terms require when the result cannot be used."""
        self.exchange.ledger.deals[[buyer, seller]] += change, -change
        self.journal.append(
            "restatements",
            time=time,
            buyer=buyer,
            seller=seller,
            source=source,
            change=change[None],
        )

    def make_room(self, trades: int = 0, deals: int = 0) -> None:
        old = self.exchange
        more_trades = with_room(old.trades, trades) if trades else old.trades
        more_deals = with_room(old.deals, deals) if deals else old.deals
        if more_trades is not old.trades or more_deals is not old.deals:
            self.exchange = old._replace(trades=more_trades, deals=more_deals)

    def change_terms(self, time: float, groups: Indices, rule: str, value: float) -> None:
        change_term(self.exchange.rulebook, groups, rule, value)
        self.cancel_orders(groups)  # They were checked against the old terms.
        self.journal.append("rule_changes", time=time, group=groups, rule=rule, value=value)

    def shock(self, time: float, groups: Indices, name: str, change: Vector) -> None:
        self.exchange.ledger.exposure[groups] += change
        self.cancel_orders(groups)  # A hedge exemption may have shrunk.
        changes = np.tile(change, (len(groups), 1))
        self.journal.append("shocks", time=time, group=groups, shock=name, change=changes)

    def _wealth(self, accounts: Indices, exposure: float, payoff: float) -> Matrix:
        wealth = np.zeros((len(accounts), self.exchange.ledger.exposure.shape[1]))
        _add_wealth(self.exchange, np.array(accounts, np.int64), exposure, payoff, wealth)
        return wealth


@entry
def _free_cash(exchange: Exchange, account: int) -> float:
    return free_cash(exchange, account)


@entry
def _book_deal(
    exchange: Exchange, time: float, buyer: int, seller: int, source: int, payoff: Vector
) -> None:
    book_deal(exchange, time, buyer, seller, source, payoff)


@entry
def _add_wealth(
    exchange: Exchange, accounts: Indices, exposure: float, payoff: float, out: Matrix
) -> None:
    for row in range(len(accounts)):
        add_exposure(exchange, accounts[row], exposure, out[row])
        add_payoff(exchange, accounts[row], payoff, out[row])
