import json

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.making import scenario
from tests.venues.making import at_venue, main

WEALTH_AND_BELIEF = [(0.5, 0.2), (0.3, 0.6), (0.2, 0.9)]


def kelly(cash, chance, **keys):
    return {"strategy": "kelly", "cash": cash, "belief": [chance, 1 - chance], **keys}


def after_a_yes(tables):
    tables["event"]["outcome"] = "0"
    return msrlab.run(tables | {"series": {"rounds": 2}})


def test_price_takers_clear_at_the_wealth_weighted_pool_and_update_it_as_bayes_would():
    """A very deep maker makes price takers of them. At their own price it sells nothing net."""
    agents = [kelly(*each) for each in WEALTH_AND_BELIEF]
    run = after_a_yes(scenario(agents, liquidity=1e12, opening=[0.46, 0.54]))
    assert main(run)["wealth_weighted_pool"][0] == approx(0.46, abs=1e-10)
    assert main(run)["maker_payoff"] == approx([0, 0], abs=1e-10)
    cash = [own[1] for own in run.series["cash"].values()]
    assert np.average([0.2, 0.6, 0.9], weights=cash) == approx(0.6304347826, abs=1e-10)


@pytest.mark.parametrize("kind", ["lmsr", "quadratic"])
def test_many_small_bettors_find_those_prices_themselves(kind):
    agents = [kelly(*each, count=20_000) for each in WEALTH_AND_BELIEF]
    run = after_a_yes(at_venue(kind, agents, liquidity=100, duration=8))
    assert np.array(run.series["fixing"]["main"])[:, 0] == approx([0.46, 0.6304347826], abs=0.005)


@pytest.mark.parametrize(
    ("beliefs", "rest"), [((0.2, 0.9), 0.5485990176), ((0.9, 0.2), 0.5104904225)]
)
def test_against_a_maker_the_resting_quote_depends_on_who_starts(beliefs, rest):
    agents = [kelly(1, chance, times=list(range(100))) for chance in beliefs]
    market = main(msrlab.run(scenario(agents, liquidity=1)))
    assert market["quote"][0] == approx(rest, abs=2e-9)


def test_half_kelly_bets_half_as_much():
    agents = [kelly(100, 0.7), kelly(100, 0.7, fraction=0.5)]
    whole, half = msrlab.run(scenario(agents, liquidity=1e12)).summary["agents"].values()
    assert whole["payoff"] == approx([40, -40]) and half["payoff"] == approx([20, -20])
    assert whole["gain"] == approx(140**0.7 * 60**0.3 - 100)


def test_figures_for_exponential_utility_are_null_with_a_reason():
    alone = msrlab.run(scenario([kelly(100, 0.7)]))
    mixed = msrlab.run(scenario([kelly(100, 0.7), {"belief": [0.4, 0.6], "risk_tolerance": 50}]))
    for run, mean in ((alone, 0.7), (mixed, 0.55)):
        for key in ("geometric_pool", "state_prices", "frictionless_quote", "explanation"):
            assert main(run)[key] is None and run.summary["economy"].get(key) is None
        assert main(run)["linear_pool"][0] == approx(mean) and "Kelly" in main(run)["unexplained"]
        assert run.agents["marginal_price_0"][0] == approx(main(run)["quote"][0])
    assert main(mixed)["wealth_weighted_pool"] is None


def test_one_who_is_ruined_whatever_happens_stays_out():
    run = msrlab.run(scenario([kelly(10, 0.7, exposure=[-20, -30])]))
    assert run.trades.empty and run.summary["agents"]["a0"]["gain"] is None


def test_a_saved_run_keeps_its_series(tmp_path, monkeypatch):
    agents = [kelly(*each) for each in WEALTH_AND_BELIEF]
    run = after_a_yes(scenario(agents))
    run.save(tmp_path / "run")
    monkeypatch.delattr("msrlab.runs.series_summary")  # It must be read, not run again.
    assert msrlab.load(tmp_path / "run").series == run.series
    assert run.series["rounds"] == 2


def test_the_informed_take_over_the_shipped_series(command):
    series = json.loads(command("run", "kelly_series", "--json").stdout)["series"]
    fixing, cash = np.array(series["fixing"]["main"])[:, 0], series["cash"]
    assert fixing[0] == approx(0.4, abs=0.01) and fixing[-1] == approx(0.7, abs=0.01)
    assert cash["informed"][-1] > 0.99 * sum(own[-1] for own in cash.values())
    assert "Cash over 200 rounds" in command("run", "kelly_series").stdout


def test_it_never_pays_a_fee_that_could_ruin_it():
    """An order scaled down to the largest allowed still bears the whole fee."""
    trader = {"strategy": "kelly", "cash": 100, "fraction": 0.1, "belief": [0.9, 0.1, 1e-200]}
    trader["exposure"] = [0, 50, 0]
    rules = {"fee": 1, "max_order": 20}
    run = msrlab.run(scenario([trader], 3, 1000, opening=[0.02, 0.49, 0.49], rules=rules))
    assert len(run.trades) > 1 and run.summary["agents"]["a0"]["payoff"][2] > -10 - 1e-9


@pytest.mark.parametrize("kind", ["lmsr", "quadratic", "constant_product"])
def test_one_who_is_certain_stakes_everything_once(kind):
    run = msrlab.run(at_venue(kind, [kelly(30, 1.0, times=[1, 2, 3])]))
    agent = run.summary["agents"]["a0"]
    assert agent["payoff"][1] == approx(-30) and agent["gain"] == approx(agent["payoff"][0])
    assert len(run.trades) == 1 and main(run)["linear_pool"] == approx([1, 0])
    assert run.audit() == []


@pytest.mark.parametrize(("chance", "trust"), [(0.9, 0.25), (1.0, 0.6), (0.0, 0.5), (0.7, 1.0)])
def test_a_price_taker_who_trusts_the_quote_bets_that_much_less(chance, trust):
    tables = scenario([kelly(100, chance, trust=trust, times=[1])], liquidity=1e12)
    bet = (1 - trust) * 100 * (2 * chance - 1)
    assert msrlab.run(tables).summary["agents"]["a0"]["payoff"] == approx([bet, -bet], abs=1e-6)


def test_trust_leaves_its_odds_within_a_band_alone():
    trader = {"strategy": "kelly", "cash": 1, "belief": [0.2, 0.2, 0.6], "trust": 0.5, "rate": 0}
    run = msrlab.run(at_venue("lmsr", [trader], 3, {"bands": {"a": ["0"], "b": ["1", "2"]}}))
    assert run.summary["economy"]["linear_pool"] == approx([0.35, 0.65 / 4, 0.65 * 3 / 4])


def test_trust_needs_a_quote_of_every_outcome():
    trader = {"strategy": "kelly", "cash": 1, "belief": [0.2, 0.2, 0.6], "trust": 0.5}
    with pytest.raises(msrlab.InputError, match="no belief to herd on"):
        msrlab.run(at_venue("square_loss", [trader], 3))
