"""The manipulator that sets its own aim: the trade that serves it best."""

import math
from dataclasses import dataclass, replace

import numpy as np

from msrlab.agents.attacks.aims import Belief
from msrlab.agents.attacks.persistence import FixingRule, Responders
from msrlab.agents.attacks.push import EDGE, Prize, Push
from msrlab.agents.attacks.reach import Choice, Reach
from msrlab.agents.inference.witness import by_band
from msrlab.agents.strategies.manipulator import Manipulator, Wanted
from msrlab.exchange.arrays import Vector
from msrlab.exchange.forecasts.pools import normalised, probabilities
from msrlab.exchange.surveillance import Watch
from msrlab.exchange.tape.quotes import quote_path


@dataclass
class BestTrade:
    """Weighs its stake, by how much of a push will count in the fixing, against the cost."""

    belief: Belief
    tolerance: float
    prize: Prize
    fixing: FixingRule
    responders: Responders
    set_times: Vector | None  # Those of its arrivals that come by the fixing.
    rate: float
    leaves: float
    watch: Watch | None  # Where surveillance fines.

    def wanted(self, manipulator: Manipulator, time: float) -> Wanted:
        push = self.push(manipulator, time)
        # A threshold can be neared in steps. Any other push must pay as it is made.
        arrivals = 1.0 if self.prize.threshold is None else 1.0 + self._later_arrivals(time)
        reach = self.reach(manipulator, push, arrivals)
        if self._can_wait(reach):
            return Wanted(push.order(0.0))
        if push.fee or reach.watch or push.prize.threshold is not None:
            choices = [best_within(reach)]
        else:  # Any part of the way pays, so the exchange may cut the order.
            choices = [
                Choice(push.worth(x), Wanted(push.order(x))) for x in (0, *push.candidates())
            ]
        if (wider := _with_other_bands(manipulator, push)) is not None:
            choices += replace(reach, push=wider).whole(max(wider.candidates(), key=wider.worth))
        return max(choices, key=lambda choice: choice.worth).wanted

    def reach(self, manipulator: Manipulator, push: Push, arrivals: float) -> Reach:
        watch, moved = None, {}
        if self.watch is not None and push.time >= self._watched_from:
            watch, moved = self.watch, _moves_since(push, self._watched_from)
        return Reach(push, manipulator.slice, manipulator.unspent, arrivals, watch, moved)

    @property
    def _watched_from(self) -> float:
        if self.watch is None:
            return math.inf
        earliest = self.fixing.fixes if self.fixing.averaged else self.fixing.opens
        return earliest - self.watch.window

    def push(self, manipulator: Manipulator, time: float) -> Push:
        operator, market, accounts = manipulator.operator, manipulator.market, manipulator.accounts
        log_marginal = self.belief(manipulator, time) + self.log_weights(manipulator)
        listing = operator.listings[market]
        left = float(self.responders.left(time, self.fixing.moments(time)).mean())
        resold = None
        if manipulator.unwinds:
            resold = float(self.responders.left(time, np.array([self.fixing.fixes]))[0])
        return Push(
            operator,
            time,
            accounts,
            market,
            manipulator.band,
            self._prize_now(manipulator, time, left),
            by_band(log_marginal[None], listing)[0],
            self.tolerance,
            resold,
            manipulator.of_target(0.0),
            min(1.0, float(probabilities(log_marginal) @ listing.stands)) if listing.given else 1.0,
        )

    def log_weights(self, manipulator: Manipulator) -> Vector | float:
        """What turns its log belief into log marginal prices."""
        if math.isinf(self.tolerance):
            return 0.0
        operator, own = manipulator.operator, np.array(manipulator.accounts)
        wealth: Vector = (operator.exposures(own) + operator.payoffs(own)).sum(axis=0)
        return -wealth / self.tolerance

    def _prize_now(self, manipulator: Manipulator, time: float, left: float) -> Prize:
        """The prize in terms of the quote that it leaves, of whose rise the share `left` counts."""
        (stake, threshold), to_come = self.prize, self.fixing.share_to_come(time)
        if threshold is None or to_come * left == 0:
            return Prize(stake * to_come * left, None)
        operator, market, band = manipulator.operator, manipulator.market, manipulator.band
        if to_come < 1:
            path = quote_path(operator.tape.trades, market, operator.listings[market])
            so_far = path.average(self.fixing.opens, time)[band]
            threshold = (threshold - (1 - to_come) * so_far) / to_come
        if self._later_arrivals(time) >= 1:  # It can come back to hold the quote there.
            return Prize(stake * left, threshold)
        quote = float(operator.quote(market)[band])
        return Prize(stake, max(threshold, quote + (threshold - quote) / left))

    def _later_arrivals(self, time: float) -> float:
        if self.set_times is not None:
            return float((self.set_times > time).sum())
        return self.rate * max(0.0, min(self.leaves, self.fixing.fixes) - time)

    def _can_wait(self, reach: Reach) -> bool:
        """Before the quote counts, a push that later visits can make only invites an answer."""
        if self.set_times is None or reach.price_band < 1:
            return False
        later = self.set_times[(self.set_times > reach.push.time)]
        in_time = later <= self.fixing.opens
        if reach.watch is None:
            in_time &= later < self._watched_from
        if not (visits := int(in_time.sum())):
            return False
        final = replace(reach, push=replace(reach.push, prize=self.prize))
        waiting, starting = (
            best_within(replace(final, arrivals=n)).worth for n in (visits, visits + 1)
        )
        return waiting >= starting


def best_within(reach: Reach) -> Choice:
    push = reach.push
    choices = [Choice(push.worth(0.0), Wanted(push.order(0.0)))]
    for shares in push.candidates():
        choices += reach.choices(shares)
    return max(choices, key=lambda choice: choice.worth)


def _moves_since(push: Push, time: float) -> dict[int, float]:
    """By account, how far its trades from `time` on have moved the target's price."""
    trades = push.operator.tape.trades
    path = quote_path(trades, push.market, push.operator.listings[push.market])
    first = int(path.time[1:].searchsorted(time))
    steps, whose = np.diff(np.exp(path.log_quote[first:, push.band])), trades.account[path.rows]
    return {account: float(steps[whose[first:] == account].sum()) for account in push.accounts}


def _with_other_bands(manipulator: Manipulator, push: Push) -> Push | None:
    """The push beside the best trade among the other bands, which leaves the target's price."""
    operator, market = manipulator.operator, manipulator.market
    listing = operator.listings[market]
    if listing.kind != "lmsr" or len(listing.bands) < 3 or manipulator.unwinds:
        return None
    others, depth = np.arange(len(listing.bands)) != push.band, listing.liquidity
    log_quote = normalised(operator.log_quote(market)[others])
    wanted = (push.log_marginal[others] - log_quote) / (1 + depth / push.tolerance)
    beside = manipulator.of_target(0.0)
    beside[others] = depth * (normalised(log_quote + wanted) - log_quote)
    return replace(push, beside=beside) if np.ptp(beside) > EDGE * depth else None
