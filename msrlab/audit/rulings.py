"""What rules of the user's own decided. The audit cannot run them, so it holds trades to the tape.

A ruling counts only where the scenario gives its rule that power at that time.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from msrlab.audit.evidence import Evidence
from msrlab.scenario.own_rules import HALT
from msrlab.scenario.rules import TermChange


def _judged(evidence: Evidence) -> Iterator[tuple[dict[str, Any], bool]]:
    powers = defaultdict(list)
    for own in evidence.plan.scenario.rules.own:
        powers[own.rule].append((set(own.reviews(evidence.plan.duration)), {HALT, *own.terms}))
    for row in evidence.tape.journal.rows("rulings"):
        given = powers[row["rule"]]
        yield row, any(row["time"] in times and row["term"] in terms for times, terms in given)


def ruled_changes(evidence: Evidence) -> Iterator[TermChange]:
    for row, allowed in _judged(evidence):
        if allowed and row["term"] != HALT:
            yield TermChange(row["time"], np.array([row["group"]]), row["term"], row["value"])


def against_rulings(evidence: Evidence) -> Iterator[str]:
    trades, halts = evidence.tape.trades, defaultdict(list)
    for row, allowed in _judged(evidence):
        if not allowed:
            yield f"the rule {row['rule']} had no say over {row['term']} at time {row['time']:g}"
        elif row["term"] == HALT:
            halts[row["market"]].append((row["time"], row["time"] + row["value"]))
    for market, spans in halts.items():
        rows = np.flatnonzero(trades.market == market)
        first, last = np.searchsorted(trades.time[rows], spans).T
        for row in rows[first[first < last][:1]]:
            yield f"{evidence.trade(row)} comes during a halt"
