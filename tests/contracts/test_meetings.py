"""Random meetings, and the game of two."""

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.contracts.lenders import HEDGING, audited, lenders

PAIR = lenders() | {"contracts": [], "meetings": [{"name": "m"}]}
SMALL = {"agents.lenders.count": 10, "agents.funds.count": 10, "duration": 200}


def by_outcome(run, prefix):
    return run.agents.filter(regex=f"^{prefix}_(low|middle|high)$").to_numpy()


def test_one_meeting_takes_the_whole_surplus_and_splits_it_evenly():
    run = audited(PAIR, HEDGING)
    assert len(run.deals) == 1
    assert run.agents["gain"].tolist() == approx([14_348.5301 / 2] * 2, abs=5e-5)
    state_prices = [0.2008817754, 0.3237512342, 0.4753669903]
    assert by_outcome(run, "marginal_price") == approx(np.array([state_prices] * 2))


@pytest.mark.parametrize("seed", range(3))
def test_without_a_maker_marginal_prices_converge_to_the_state_prices(seed):
    run = audited("bilateral", SMALL | {"seed": seed})
    tolerance = run.agents["risk_tolerance"].to_numpy()
    logs = tolerance @ np.log(by_outcome(run, "belief")) - by_outcome(run, "exposure").sum(axis=0)
    weights = np.exp(logs / tolerance.sum())
    assert by_outcome(run, "marginal_price") == approx(np.tile(weights / weights.sum(), (20, 1)))
    assert run.deals["time"].max() < 150 and (run.agents["gain"] > 0).all()


def test_on_bands_only_the_prices_of_bands_converge():
    bands = {"calm": ["low", "middle"], "high": ["high"]}
    run = audited("bilateral", SMALL | {"meetings.phone.bands": bands})
    spans = np.ptp(by_outcome(run, "marginal_price"), axis=0)
    assert spans[2] < 1e-7 and spans[0] > 0.05
    prices = run.summary["meetings"]["phone"]["marginal_prices"]
    assert prices["lowest"] == approx(prices["highest"]) and sum(prices["mean"]) == approx(1)


def test_each_member_meets_at_the_rate_and_any_two_are_as_likely():
    deals = msrlab.run("bilateral", overrides={"duration": 8, "meetings.phone.rate": 2}).deals
    assert len(deals) == approx(200 * 2 * 8 / 2, abs=130)
    assert (deals["buyer"] == deals["seller"]).mean() == approx(99 / 199, abs=0.04)


def test_a_claim_is_cut_to_the_cash():
    run = audited(PAIR, HEDGING | {"agents.Resilience.cash": 1_000})
    assert len(run.deals) == 1
    assert min(run.summary["agents"]["Resilience"]["payoff"]) == approx(-1_000)
    assert run.agents["gain"][0] == approx(run.agents["gain"][1])


def test_a_claim_is_cut_to_a_limit_only_where_deals_count():
    for counted, size in ((True, 5_000), (False, 46_635.532)):
        limit = {"rules.position_limit": 5_000, "rules.count_deals": counted}
        assert audited(PAIR, HEDGING | limit).deals["size"].sum() == approx(size)


def test_those_who_are_away_or_barred_do_not_deal():
    away = audited("bilateral", SMALL | {"agents.funds.enters": 50}).deals
    assert 50 < away["time"][away["buyer"] == "funds"].min() < 52
    barred = audited("bilateral", SMALL | {"agents.funds.mandate": ["note"]})
    assert {*barred.deals["buyer"], *barred.deals["seller"]} == {"lenders"}
    assert barred.summary["meetings"]["phone"]["barred"] == ["funds"]
    assert audited(PAIR, HEDGING | {"agents.Stress.mandate": []}).deals.empty


def test_meetings_leave_the_other_draws_as_they_were():
    both, alone = (msrlab.run("off_exchange", overrides=o) for o in ({}, {"meetings": []}))
    assert both.at(10).trades.equals(alone.at(10).trades)


def test_honest_sharing_is_efficient_and_needs_the_cash():
    sharing = {"name": "s", "between": ["Stress", "Resilience"], "reports": "honest"}
    tables = lenders() | {"contracts": [], "sharing": [sharing]}
    assert audited(tables, HEDGING).agents["gain"].sum() == approx(14_348.5301)
    poor = audited(tables, HEDGING | {"agents.Resilience.cash": 10})
    assert poor.deals.empty and poor.summary["sharing"]["s"]["obstacle"]["side"] == "seller"
