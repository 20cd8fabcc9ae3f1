"""Bad terms are refused with the key and the fix."""

import math
import re

import pytest

import msrlab
from tests.contracts.lenders import HEDGING, MARKET, lenders

STAGE = {"name": "s", "at": 4, "bands": {"a": ["low"], "b": ["middle", "high"]}}
AMENDMENT = {"name": "a", "at": 0, "reason": "r"}


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (
            {"seller_forecast": [0.5, 0.5, 0]},
            "c: the payment in 'high' is unbounded.*`cap`.*`floor`",
        ),
        ({"buyer_forecast": [0, 0.5, 0.5], "seller_forecast": "best"}, "'low' is unbounded"),
        ({"buyer": "Stres"}, "c.buyer: there is no agent 'Stres'. Did you mean 'Stress'"),
        ({"seller": "Stress"}, "cannot deal with itself"),
        ({"rule": "logarithm"}, "c.rule: must be 'log'"),
        ({"unit": 0}, "c.unit: must be above 0"),
        ({"cap": math.nan}, "c.cap: must be"),
        ({"floor": 0.4}, "c.floor: with 3 bands it must be below 1/3"),
        ({"at": 11}, "c.at: 11 is after the run ends"),
        ({"bands": {"a": ["low"], "b": ["high"]}}, "c.bands: 'middle' is in no band"),
        ({"buyer_forecast": "truthful"}, "c.buyer_forecast: must be 'honest' or 'best'"),
        ({"buyer_forecast": [0.5, 0.5]}, "c.buyer_forecast: has 2 entries"),
        ({"buyer_forecast": {"market": "m"}}, "only the seller can use a quote"),
        ({"seller_forecast": {"market": "m"}}, "c.seller_forecast.extraction: is required"),
        ({"seller_forecast": {"market": "m", "extraction": "raw"}}, "no market 'm'"),
        ({"rule": "ranked", "weights": [1, 1, 1]}, "c.weights: has 3 entries: give 2"),
        ({"weights": [1, 0, 1]}, "c.weights: make them above 0"),
        ({"rule": "transport", "distances": [[0, 1, 1]] * 3}, "same both ways"),
        ({"rule": "transport", "distances": [[0, 1], 2, 3]}, "c.distances.2: must be a list"),
        ({"if_missing": "cancel"}, "c.if_missing: must be 'void'"),
        ({"if_missing": {"settle_as": "mid"}}, "c.if_missing.settle_as: there is no band 'mid'"),
        ({"stages": [STAGE], "at": 5}, "c.stages.s.at: comes before the talks"),
        ({"tactics": ["conceding"] * 2}, '`tactics` needs protocol = "alternating"'),
        ({"max_size": 2}, "`max_size` needs bargain_size = true"),
        ({"bargain_size": True}, "c.bargain_size: neither side minds risk"),
        ({"protocol": "alternating", "deadline": 9, "round_time": 1e-300}, "raise `round_time`"),
        ({"signals": [{"name": "x", "likelihood": {"a": [1, 1, 0.5]}}]}, "c.signals.x: in 'high'"),
        ({"quoted_fees": [{"bid": 1}]}, "give either `fee`"),
    ],
)
def test_bad_terms(terms, message):
    with pytest.raises(msrlab.InputError, match=f"^scenario: contracts.*{message}"):
        msrlab.run(lenders(**terms))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"agents.Stress.count": 2}, "contracts.c.buyer: 'Stress' has several members"),
        ({"agents.Stress.enters": 1}, "contracts.c.buyer: 'Stress' is away at time 0"),
        ({"agents.Stress.mandate": ["future"]}, "agents.Stress.mandate.1: must be 'swap'"),
        ({"amendments": [AMENDMENT | {"changes": {"buyer": "x"}}]}, "not a term that can be"),
        ({"amendments": [AMENDMENT | {"changes": {"cap": -1}}]}, "a.changes, in 'c': cap: must"),
        ({"meetings": [{"name": "m"}]}, "meetings.m.between: two risk-neutral members"),
        (HEDGING | {"meetings": [{"name": "c"}]}, "meetings: 'c' appears 2 times"),
        (HEDGING | {"meetings": [{"name": "m", "rate": 1e12}]}, "meetings is past the limit"),
        ({"sharing": [{"name": "s", "between": ["Stress", "Resilience"]}]}, "is risk-neutral"),
        ({"event.tails": [1]}, "event.tails: needs outcomes that are numbers"),
        (
            MARKET | {"contracts.c.seller_forecast": {"market": "main", "extraction": "corrected"}},
            "contracts.c.seller_forecast: only an LMSR market whose utility traders all mind risk",
        ),
    ],
)
def test_bad_settings(change, message):
    with pytest.raises(msrlab.InputError, match=re.escape(message)):
        msrlab.run(lenders(), overrides=change)
