"""Whether each trade came when and where it was allowed, and each fixing is what was quoted."""

from collections.abc import Iterator, Sequence

import numpy as np

from msrlab.audit.evidence import TOLERANCE, Evidence, first
from msrlab.audit.prices import Prices
from msrlab.exchange.arrays import Vector
from msrlab.exchange.rules.room import PRICE_BAND


def out_of_turn(evidence: Evidence, prices: Sequence[Prices]) -> Iterator[str]:
    plan, (trades, deals, _) = evidence.plan, evidence.tape
    for name, time in (("trade", trades.time), ("deal", deals.time)):
        for row in first(~(np.diff(time, prepend=0.0, append=plan.duration) >= 0)):
            yield f"{name} {min(row + 1, len(time)):,} is out of order in time"
    enters = np.array([group.spec.enters for group in plan.groups])
    leaves = np.array([group.spec.leaves for group in plan.groups])
    group_of = np.ascontiguousarray(evidence.accounts["group"])
    for market, (fills, *_) in enumerate(prices):
        for row in first(fills.time > plan.listings[market].closes):
            yield f"{evidence.trade(fills.rows[row])} comes after the close"
        visits = np.array([market in group.markets for group in plan.groups])
        if not visits.all() or enters.any() or (leaves < plan.duration).any():
            group = group_of[trades.account[fills.rows]]
            away = ~visits[group] | (fills.time < enters[group]) | (fills.time > leaves[group])
            for row in first(away):
                yield f"{evidence.trade(fills.rows[row])} is by an agent who was not there"


def outside_bands(evidence: Evidence, prices: Sequence[Prices]) -> Iterator[str]:
    for listing, (fills, quotes, doubt, *_) in zip(evidence.plan.listings, prices, strict=True):
        if (rules := evidence.plan.scenario.rules.in_market(listing.name)).price_band >= 1:
            continue
        halts = (evidence.tape.trades.cut[fills.rows] & PRICE_BAND) != 0
        # For each trade, the quote that the latest halt before it left; 0 is the opening.
        centre = np.maximum.accumulate(np.r_[0, halts * np.arange(1, len(quotes))])[:-1]
        moved = np.abs(quotes[1:] - quotes[centre]).max(axis=1)
        for row in first(moved > rules.price_band + TOLERANCE + doubt):
            yield f"{evidence.trade(fills.rows[row])} takes the quote outside the price band"
        for row in first((centre > 0) & (fills.time < fills.time[centre - 1] + rules.halt)):
            yield f"{evidence.trade(fills.rows[row])} comes during a halt"


def wrong_fixings(evidence: Evidence, prices: Sequence[Prices]) -> Iterator[str]:
    rules, fixings = evidence.plan.scenario.rules, evidence.tape.journal.rows("fixings")
    for market, (listing, priced) in enumerate(zip(evidence.plan.listings, prices, strict=True)):
        rows = [row for row in fixings if row["market"] == market]
        window = rules.window_before(listing.fixes)
        earliest = listing.fixes - (window if rules.fixing == "random" else 0.0)
        if len(rows) != len(listing.bands) or not earliest <= rows[0]["time"] <= listing.fixes:
            yield f"{listing.name} has no fixing at the time that its rules set"
            continue
        allowed = _fixings_at(priced, rows[0]["time"], window if rules.fixing == "average" else 0.0)
        stated = [row["price"] for row in rows], evidence.summary["markets"][listing.name]["fixing"]
        for price in stated:
            if not np.abs(allowed - price).max(axis=1).min() <= TOLERANCE + priced.doubt:
                yield f"the fixing of {listing.name} does not follow from its quotes"


def _fixings_at(priced: Prices, time: float, window: float) -> Vector:
    """What the fixing can be: a sale at the very time of the fixing may come just after it."""
    times = priced.fills.time
    before, after = (np.searchsorted(times, time, side) for side in ("left", "right"))
    if not time - window < time:
        return priced.quotes[before : after + 1]
    edges = np.clip(np.r_[0.0, times, time], time - window, time)
    return np.asarray(np.diff(edges)[None] @ priced.quotes / (edges[-1] - edges[0]))
