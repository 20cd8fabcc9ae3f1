"""When each market must have settled, worked out from the scenario and the final result."""

import math
from collections.abc import Iterator

import numpy as np

from msrlab.audit.evidence import Evidence, first
from msrlab.exchange.arrays import Indices, Vector


def early_settlements(evidence: Evidence) -> tuple[Vector, Indices]:
    """By market: the time, or inf if it waits for the end; and the band that won, or -1."""
    plan = evidence.plan
    times, winners = np.full(len(plan.listings), math.inf), np.zeros(len(plan.listings), np.int64)
    for result in evidence.tape.journal.rows("result") if plan.resolution.early else ():
        for market, listing in enumerate(plan.listings):
            winners[market], left = (
                listing.band_of[result["outcome"]],
                np.arange(len(plan.outcomes)),
            )
            for question in plan.resolution.early:
                left = left[question.answer[left] == question.answer[result["outcome"]]]
                if (listing.band_of[left] == winners[market]).all():
                    times[market] = min(times[market], question.resolves or 0.0)
    return times, winners


def wrong_results(evidence: Evidence) -> Iterator[str]:
    plan, (trades, _, journal) = evidence.plan, evidence.tape
    for result in journal.rows("result"):
        due = [
            (each.resolves, each.name, each.outcomes.names[each.answer[result["outcome"]]])
            for each in plan.resolution.early
        ]
        if due != [(r["time"], r["question"], r["answer"]) for r in journal.rows("resolutions")]:
            yield "the questions did not resolve as the result and their times require"
        if (rule := plan.resolution.rule) and not rule.lottery:
            fixed = {(row["market"], row["band"]): row["price"] for row in journal.rows("fixings")}
            scores = [fixed.get(key, 0.0) for key in zip(rule.markets, rule.bands, strict=True)]
            if scores[rule.option_of[result["outcome"]]] < max(scores) - 1e-9:
                yield "the option that was chosen did not have the highest fixing"
    if plan.resolution.early:
        for row in first(trades.time > early_settlements(evidence)[0][trades.market]):
            yield f"{evidence.trade(row)} comes after its market has settled"
