"""What the auditor is given, and how it compares amounts."""

from typing import Any, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Records
from msrlab.exchange.tape import Tape
from msrlab.scenario.plan import Plan

TOLERANCE = 1e-9  # Relative to the amounts involved.


class Evidence(NamedTuple):
    plan: Plan
    accounts: Records  # As they opened.
    tape: Tape
    summary: dict[str, Any]

    def trade(self, row: int) -> str:
        trades = self.tape.trades
        agent = self.plan.groups[self.accounts["group"][trades.account[row]]].name
        market = self.plan.listings[trades.market[row]].name
        return f"trade {row + 1:,} ({agent} in {market} at time {trades.time[row]:g})"


def differs(stated: Any, rebuilt: Any, scale: Any) -> Flags:
    """Written so that NaN differs from everything."""
    return ~np.atleast_1d(np.abs(np.asarray(stated, float) - rebuilt) <= TOLERANCE * scale)


def first(wrong: Flags) -> Indices:
    """The first index that is set, as a sequence that is empty if none is."""
    return np.flatnonzero(wrong)[:1]
