"""The two lenders and the strategies that the tests of contracts share."""

import math

import numpy as np
from hypothesis import strategies as st

import msrlab
from msrlab.agents.bargaining.reservation import Party
from msrlab.exchange.contracts.observation import Observation
from msrlab.exchange.contracts.terms import ContractTerms
from msrlab.exchange.rules.deal_room import DealRoom

STRESS = np.array([0.2, 0.4, 0.4])
RESILIENCE = np.array([0.4, 0.4, 0.2])
FINE_STRESS = np.array([0.2, 0.4, 0.2, 0.2])
FINE_RESILIENCE = np.array([0.4, 0.4, 0.18, 0.02])
# Overrides that make the lenders of `lenders()` a hedger and its insurer, and give them a market.
HEDGING = {
    "agents.Stress.risk_tolerance": 20_000,
    "agents.Stress.exposure": [0, -10_000, -50_000],
    "agents.Resilience.risk_tolerance": 30_000,
}
MARKET = {"markets": [{"name": "main", "liquidity": 10_000}], "duration": 200}


def outcomes(count):
    return Observation.of_outcomes([f"band {k}" for k in range(count)])


def banded(*band_of):
    """An observation from the name of each outcome's band."""
    names = list(dict.fromkeys(band_of))
    return Observation(tuple(names), np.array([names.index(band) for band in band_of]))


def terms(count=3, unit=10_000, **others):
    return ContractTerms(outcomes(count), unit, **others)


def party(belief, tolerance=math.inf, wealth=None, free_cash=math.inf, **others):
    wealth = np.zeros(len(belief)) if wealth is None else np.array(wealth, dtype=float)
    return Party(np.array(belief), tolerance, wealth, DealRoom(free_cash), **others)


def lenders(buyer=STRESS, seller=RESILIENCE, /, **contract):
    """The tables of a scenario in which two risk-neutral lenders write the contract "c"."""
    names = ["low", "middle", "high", "top", "fifth", "sixth"][: len(buyer)]
    return {
        "duration": 10,
        "event": {"outcomes": names, "outcome": names[-1]},
        "agents": [
            {"name": "Stress", "belief": list(buyer), "risk_tolerance": math.inf},
            {"name": "Resilience", "belief": list(seller), "risk_tolerance": math.inf},
        ],
        "contracts": [
            {"name": "c", "buyer": "Stress", "seller": "Resilience", "unit": 10_000} | contract
        ],
    }


def fine(**contract):
    return lenders(FINE_STRESS, FINE_RESILIENCE, **contract)


def audited(tables, overrides=None):
    run = msrlab.run(tables, overrides=overrides)
    assert run.audit() == []
    return run


def contract_of(tables, overrides=None):
    return audited(tables, overrides).summary["contracts"]["c"]


def forecasts(count):
    weights = st.lists(st.floats(0.02, 1), min_size=count, max_size=count)
    return weights.map(lambda drawn: np.array(drawn) / sum(drawn))


def forecast_pairs(fewest=2, most=6):
    return st.integers(fewest, most).flatmap(lambda n: st.tuples(forecasts(n), forecasts(n)))


def parties(count):
    wealth = st.lists(st.floats(-100, 100), min_size=count, max_size=count)
    return st.builds(party, forecasts(count), st.floats(20, 500), wealth)
