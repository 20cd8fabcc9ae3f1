"""What a study's report chooses, and what it owns up to."""

import math

import pytest
from pytest import approx

import msrlab
from tests.studies.making import DRAWN, HONEST, LIMITS, case, means, report, study_of


def test_the_sharp_market_is_the_more_accurate_and_accuracy_has_a_price():
    study = case("better_signals")
    summary = study.summary
    assert "brier_score" in summary["shown"] and "abs_error" not in summary["shown"]
    assert summary["frontier"] == ["brier_score", "honest_gain"]
    assert means(study, "brier_score") == approx([0.25, 0.094], abs=5e-4)
    assert [cell["dominated_by"] for cell in summary["cells"]] == [[1], []]
    accuracy = summary["verdict"]["accuracy"]
    assert (summary["choice"], accuracy["cell"]) == (0, 1)
    assert "becomes sharp if lowering the Brier score by 0.01 is worth more than 0.30" in report(
        study
    )
    for factor, choice in ((0.99, 0), (1.01, 1)):
        objective = summary["objective"] | {"brier_score": -factor * accuracy["worth"]}
        priced = case("better_signals", **{"study.objective": objective})
        assert priced.summary["choice"] == choice and "no price" not in report(priced)


def test_the_objective_is_everybodys_money():
    """A fee and a subsidy only move money, so neither wins by being left out."""
    trader = {"belief": [0.7, 0.3], "risk_tolerance": math.inf, "times": [1]}
    vary = {"rules.fee": [0, 1], "markets.main.liquidity": [100, 900]}
    study = msrlab.study(study_of([trader], (0.7, 0.3), replications=2, vary=vary), 1)
    assert means(study, "objective") == approx([0] * 4, abs=1e-9)
    assert len({round(gain) for gain in means(study, "honest_gain")}) == 4
    assert "no choice to make" in report(study)


def test_a_lead_between_like_cells_is_seldom_called_clear():
    variants = {name: {"agents.honest.name": name} for name in "abc"}
    tables = study_of([DRAWN | {"times": [1]}], replications=8, variants=variants)
    studies = [msrlab.study(tables | {"seed": seed}, 1) for seed in range(40)]
    assert sum("may be chance: run more" in report(study) for study in studies) >= 36
    assert "may be chance" not in report(case("thrown_match"))


def bands(*variants):
    trader = {"belief": [0.5, 0.3, 0.1, 0.1], "risk_tolerance": math.inf, "times": [1]}
    named = {
        str(at): {"markets.main.bands": {band: list(band) for band in split.split()}}
        for at, split in enumerate(variants)
    }
    return msrlab.study(study_of([trader], trader["belief"], replications=2, variants=named), 1)


def test_markets_on_different_bands_are_scored_on_those_that_they_share():
    study = bands("0 1 2 3", "01 23", "0 1 23")
    assert means(study, "brier_score") == approx([0.16] * 3)
    assert means(study, "log_score") == approx([0.5004024235] * 3)
    assert "scored on the 2 that they have in common" in report(study)
    assert "in common" not in report(bands("01 23", "23 01"))


def test_markets_that_share_no_question_are_not_scored():
    study = bands("01 23", "02 13")
    assert "brier_score" not in study.runs and "no score compares them" in report(study)


def test_a_key_that_changes_no_run_is_named():
    vary = LIMITS | {"rules.halt": [1, 2]}
    study = msrlab.study(study_of([DRAWN | {"exposure": [-300, 0]}], replications=4, vary=vary), 1)
    assert study.summary["idle_keys"] == ["rules.halt"]
    assert "Varying rules.halt changed no run" in report(study)
    assert "rules.halt had no effect" in report(study)


def test_cells_that_differ_in_nothing_that_binds_are_named():
    vary = {"rules.position_limit": [1, 1000, math.inf]}
    study = msrlab.study(study_of([DRAWN], replications=4, vary=vary), 1)
    assert "came out the same in position_limit 1000; position_limit inf" in report(study)


def test_the_parts_of_the_error_are_moves_of_a_price():
    row = case("late_news", signals=[], **{"study.replications": 1}).runs.iloc[0]
    unlimited = 1 / (1 + math.exp(-4 / 3))
    assert (row.error_hedging, row.error_maker) == approx((unlimited - 0.5, 0))
    assert row.error_rules == approx(row.fixing - unlimited)


@pytest.mark.parametrize(("overrides", "shown"), [({}, True), ({"rules.fee": 1}, False)])
def test_findings_are_not_printed_for_a_changed_study(overrides, shown, tmp_path):
    tables = study_of([HONEST], replications=1) | {"description": "Nobody trades."}
    study = msrlab.study(tables, 1, overrides=overrides, out=tmp_path)
    assert ("Nobody trades." in report(study)) == shown
    assert ("Nobody trades." in (tmp_path / "report.html").read_text("utf-8")) == shown
