"""What a signal is worth to a trader that has just arrived.

It is the rise in its certainty equivalent over the signal's values and the outcome together, where
on each value it makes the trades that it then would. The engine makes those, and they are undone.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msrlab.agents.crowd.server import Crowd
from msrlab.agents.signals import log_chance
from msrlab.agents.traders import Traders
from msrlab.agents.utility.registry import certainty_equivalent, endowment
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.compiled.kernel import entry
from msrlab.exchange.forecasts.pools import normalised
from msrlab.exchange.state import Exchange

SMALL = 256  # Rows. Of a longer table of accounts, only the trader's own can change.


class Rehearsal:
    """One arrival, tried out on beliefs that the trader might come to hold."""

    def __init__(self, crowd: Crowd, time: float, account: int, draw: int) -> None:
        self._crowd, self._visit = crowd, (time, account, draw)
        traders, exchange = crowd.traders, crowd.operator.exchange
        self._account, self._group = account, int(exchange.ledger.accounts["group"][account])
        self._log_belief = normalised(traders.log_belief[account] + traders.news[self._group])
        self._before = np.empty(len(self._log_belief))
        _endowment(traders, exchange, account, self._group, self._before)
        state = exchange.venue, exchange.markets, exchange.ledger, exchange.rulebook
        accounts = len(exchange.ledger.accounts)
        parts = (
            table[account : account + 1] if len(table) == accounts > SMALL else table
            for table in _tables((*state, exchange.trades.size, traders.log_belief))
        )
        self._saved = [(part, part.copy()) for part in parts]
        self._uninformed = self._value(np.ones((len(self._before), 1)))

    def worth(self, chances: Matrix) -> float:
        """Of a signal whose values have these chances in each outcome."""
        return self._value(chances) - self._uninformed

    def _value(self, chances: Matrix) -> float:
        by_value = log_chance(chances.T)
        wealth = np.concatenate([self._wealth_after(change) for change in by_value])
        logs = normalised((self._log_belief + by_value).ravel())
        return _certainty_equivalent(
            self._crowd.traders, self._account, self._group, logs, np.exp(logs), wealth
        )

    def _wealth_after(self, change: Vector) -> Vector:
        self._crowd.traders.log_belief[self._account] += change
        self._crowd.serve_unseen(*self._visit)
        (payoff,) = self._crowd.operator.payoffs(np.array([self._account]))
        for part, saved in self._saved:
            part[...] = saved
        return np.asarray(self._before + payoff)


def _tables(state: Any) -> Iterator[NDArray[Any]]:
    if isinstance(state, tuple):
        for part in state:
            yield from _tables(part)
    elif isinstance(state, np.ndarray) and state.size and state.flags.writeable:
        yield state


@entry
def _endowment(traders: Traders, exchange: Exchange, account: int, group: int, out: Vector) -> None:
    endowment(traders.groups[group].utility, traders, exchange, account, out)


@entry
def _certainty_equivalent(
    traders: Traders, account: int, group: int, logs: Vector, chances: Vector, wealth: Vector
) -> float:
    tolerance = traders.members[account].tolerance
    value: float = certainty_equivalent(
        traders.groups[group].utility, logs, chances, wealth, tolerance
    )
    return value
