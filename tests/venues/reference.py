"""A naive order book: one list of bids for one share each, searched afresh for every share."""

from collections import defaultdict
from typing import NamedTuple

TICKS = 20
MOST_RESTING = 6


class Share(NamedTuple):
    order: int
    account: int
    band: int
    tick: int


class NaiveBook:
    def __init__(self, position_limit, loss_limit):
        self.position_limit, self.loss_limit = position_limit, loss_limit
        self.resting, self.fills, self.bought, self.orders = [], [], defaultdict(list), 0

    def cancel(self, account):
        self.resting = [share for share in self.resting if share.account != account]

    def send(self, account, band, shares, tick, rests):
        self.orders += 1
        self.resting = [
            s for s in self.resting if not (s.account == account and self._meets(s, band, tick))
        ]
        own = {s.order for s in self.resting if (s.account, s.band) == (account, band)}
        for _ in range(shares):
            offers = [share for share in self.resting if self._meets(share, band, tick)]
            best = max(offers, key=lambda share: (share.tick, -share.order), default=None)
            share = Share(self.orders, account, band, TICKS - best.tick if best else tick)
            if not self._allows(share):
                return
            if best:
                self.resting.remove(best)
                self.bought[best.account].append(best)
                self.bought[account].append(share)
                self.fills.append((best.account, account, band, share.tick))
            elif rests and len(own) < MOST_RESTING:
                self.resting.append(share)

    def bids(self, band):
        ticks = [share.tick for share in self.resting if share.band == band]
        return [(tick / TICKS, ticks.count(tick)) for tick in sorted(set(ticks), reverse=True)]

    @staticmethod
    def _meets(share, band, tick):
        return share.band != band and share.tick + tick >= TICKS

    def _allows(self, new):
        """With this share, and all its account's bids on the same band, filled."""
        shares = [new, *self.bought[new.account]]
        shares += [s for s in self.resting if (s.account, s.band) == (new.account, new.band)]
        spent = sum(share.tick for share in shares) / TICKS
        wins, loses = (sum(s.band == j for s in shares) - spent for j in (new.band, 1 - new.band))
        return round(wins - loses) <= self.position_limit and -loses <= self.loss_limit
