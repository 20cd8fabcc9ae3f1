"""The unrolled copies of the kernels against the general ones."""

import pytest
from pytest import approx

import msrlab
from tests.making import scenario


@pytest.mark.parametrize("outcomes", [2, 3, 9])
@pytest.mark.parametrize("rules", [{"position_limit": 30}, {"loss_limit": 8, "fee": 0.01}])
def test_listing_the_bands_in_another_order_changes_nothing(outcomes, rules):
    crowd = {
        "count": 20,
        "belief": {"around": [1 / outcomes] * outcomes, "concentration": 10},
        "risk_tolerance": {"low": 20, "high": 200},
        "exposure": [-10.0 * k for k in range(outcomes)],
    }
    herders = crowd | {"strategy": "herder", "trust": 0.3}
    tables = scenario([crowd, herders], outcomes, duration=3, rules=rules)
    backwards = {f"b{k}": [str(k)] for k in reversed(range(outcomes))}
    plain = msrlab.run(tables).summary
    turned = msrlab.run(tables, overrides={"markets.main.bands": backwards}).summary

    one, other = plain["markets"]["main"], turned["markets"]["main"]
    assert one["trades"] == other["trades"] > 40
    assert one["quote"] == approx(other["quote"][::-1], rel=1e-9)
    for term, values in one["explanation"].items():
        assert values == approx(other["explanation"][term][::-1], abs=1e-9)
    for name, agent in plain["agents"].items():
        assert agent["payoff"] == approx(turned["agents"][name]["payoff"], rel=1e-9)
        assert agent["gain"] == approx(turned["agents"][name]["gain"], rel=1e-9)
