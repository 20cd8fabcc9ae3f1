"""Each shipped scenario shows what its description says."""

import math
import tomllib

import pytest
from pytest import approx

import msrlab
from msrlab.scenario.shipped import shipped_scenarios


def market(name, overrides=None):
    return next(iter(msrlab.run(name, overrides=overrides).summary["markets"].values()))


@pytest.mark.parametrize("name", shipped_scenarios())
def test_it_says_what_to_look_for_and_passes_the_audit(command, tmp_path, name):
    tables = tomllib.loads(shipped_scenarios()[name].read_text("utf-8"))
    assert tables["title"] and len(tables["description"]) > 80
    assert command("run", name, "--out", tmp_path / "run").returncode == 0
    assert command("audit", tmp_path / "run").returncode == 0


def test_the_quote_nears_the_pool_as_the_maker_shrinks():
    markets = msrlab.run("shrinking_maker").summary["markets"].values()
    assert [m["geometric_pool"][0] for m in markets] == approx([0.813] * 3, abs=5e-4)
    odds = [19 ** (100 / (200 + liquidity)) for liquidity in (1000, 100, 5)]
    assert [m["quote"][0] for m in markets] == approx([o / (1 + o) for o in odds], abs=1e-3)


def test_a_hedger_lifts_the_price_of_what_it_fears():
    assert market("hedger")["quote"][2] > 0.25
    unexposed = market("hedger", {"agents.grower.exposure_scale": 0})
    assert unexposed["state_prices"] == approx(unexposed["geometric_pool"])


def test_a_limit_holds_the_quote_between_the_pool_and_the_state_price():
    held = market("binding_limit")
    assert held["geometric_pool"][0] + 0.05 < held["quote"][0] < held["state_prices"][0] - 0.1
    for change in ({"rules.position_limit": math.inf}, {"rules.hedge_exemption": 1}):
        freed = market("binding_limit", change)
        assert freed["quote"] == approx(freed["frictionless_quote"], abs=1e-3)


def test_coarse_cover_is_worth_less_than_fine():
    agents = msrlab.run("basis_risk").summary["agents"]
    assert 0 < agents["coarse town"]["gain"] < 0.7 * agents["fine town"]["gain"]


def test_a_forecaster_who_rules_an_outcome_out_drags_its_quote_down():
    usual, lower = market("panel"), market("panel", {"agents.panel.floor": 0.0001})
    assert lower["quote"][0] + 0.05 < usual["quote"][0] < usual["linear_pool"][0] - 0.03
    assert msrlab.run("panel").summary["agents"]["panel"]["floor"] == {"changed": 1, "moved": 0.01}
