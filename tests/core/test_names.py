"""Names that look like the scenario's own syntax."""

import pytest

import msrlab
from msrlab.scenario.overrides import parse_setting
from tests.making import scenario


@pytest.mark.parametrize("name", ["around", "concentration", "law", "low", 7])
def test_any_outcome_can_be_a_key_of_a_vector(name):
    chances = {name: 0.8, "other": 0.2}
    agent = {"belief": chances, "exposure": {name: -5}, "risk_tolerance": 100}
    drawn = {"belief": {"around": chances, "concentration": 1e12}, "risk_tolerance": 100}
    tables = scenario([agent, drawn], opening=chances)
    tables["event"] = {"outcomes": [name, "other"], "truth": chances}
    run = msrlab.run(tables)
    assert run.summary["economy"]["linear_pool"] == pytest.approx([0.8, 0.2], abs=1e-5)
    assert run.agents[f"exposure_{name}"].tolist() == [-5, 0]


def test_outcomes_that_differ_only_in_case_are_kept_apart(tmp_path):
    path = tmp_path / "genotypes.csv"
    forecasts = {"file": str(path), "forecaster": "who", "outcome": "type", "probability": "p"}
    tables = scenario([{"forecasts": forecasts, "risk_tolerance": 100}])
    tables["event"] = {"outcomes": ["Aa", "aa"]}
    path.write_text("who,type,p\nann,aa,0.3\nann,Aa,0.7\n")
    assert msrlab.run(tables).summary["economy"]["linear_pool"] == pytest.approx([0.7, 0.3])
    path.write_text("who,type,p\nann,aa,0.3\nann,AA,0.7\n")
    with pytest.raises(msrlab.InputError, match="'AA' is not one of the outcomes"):
        msrlab.run(tables)


def test_a_setting_can_name_an_entry_that_starts_with_an_equals_sign():
    assert parse_setting("markets.=1+1.liquidity=5") == ("markets.=1+1.liquidity", 5)
    assert parse_setting("title=x=5") == ("title", "x=5")
