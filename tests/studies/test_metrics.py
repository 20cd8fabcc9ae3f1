"""A study's metrics against closed forms, and against single runs."""

import json
import math
import shlex

import pytest
from pytest import approx

import msrlab
from tests.studies.making import DRAWN, HONEST, LIMITS, WHALE, study_of

PARTS = ["pool", "maker", "hedging", "held_elsewhere", "other_flow", "lag", "rules", "averaging"]


def row_of(tables):
    return msrlab.study(tables, 1).runs.iloc[0]


def test_one_hedger_against_the_maker():
    # With τ = b the quote's odds are the root of the state prices' odds, which are e² to 1.
    hedger = {"belief": [0.5, 0.5], "risk_tolerance": 100, "exposure": [-200, 0], "times": [1]}
    row = row_of(study_of([hedger], truth=(0.4, 0.6), replications=1))
    price, cost = 0.7310585786, 62.0114506958
    assert (row.fixing, row.volume, row.trades, row.unhedged) == approx((price, 100, 1, 0.5))
    assert (row.error, row.error_pool) == approx((price - 0.4, 0.1))
    assert (row.error_hedging, row.error_maker) == approx((price - 0.5, 0))
    assert row.log_score == approx(-0.4 * math.log(price) - 0.6 * math.log(1 - price))
    assert row.brier_score == approx(0.4 * (1 - price) ** 2 + 0.6 * price**2)
    assert row.truth_divergence == approx(row.log_score - 0.6730116670)
    assert row.pool_divergence == approx(-0.5 * math.log(4 * price * (1 - price)))
    assert (row.maker_loss, row.maker_worst_loss) == approx((40 - cost, 100 - cost))
    assert row["payoff.a0"] == approx(40 - cost)
    gain = 100 * math.log((1 + math.e**2) / (1 + math.e)) - cost
    assert row.perceived_gain == approx(gain)
    gain = 100 * math.log((0.6 + 0.4 * math.e**2) / (0.6 + 0.4 * math.e)) - cost
    assert (row.hedger_gain, row.honest_gain, row.informed_gain) == approx((gain, gain, 0))
    assert row.at_limit == 0 and "distortion" not in row


def test_an_attack_that_lasts_half_the_run():
    whale = WHALE | {"push_to": 0.8903882032, "times": [5]}
    row = row_of(study_of([HONEST | {"times": [1]}, whale], replications=1))
    assert (row.distortion, row.peak_distortion) == approx((0.3903882032,) * 2)
    assert (row.distortion_lasts, row.large_distortion, row.volume) == approx((5, 1, 209.471255))
    assert (row.attacker_cost, row.attacker_gain) == approx((47.030682, 109.124599))
    assert row.outside_loss == approx(400 * 0.3903882032)
    assert row.objective == approx(-row.attacker_gain)


def test_a_limit_per_account_binds_every_honest_trader():
    whale = WHALE | {"push_to": 0.95, "accounts": 5, "times": list(range(9))}
    rules = {"rules": {"position_limit": 50}}
    row = row_of(study_of([HONEST | {"rate": 20}, whale], tables=rules, replications=1))
    assert (row.fixing, row.at_limit) == approx((0.7310585786, 1))
    assert row.error_rules > 0.05 and row.error_lag == approx(0, abs=1e-9)


def test_the_parts_add_up_to_the_error_under_every_fixing():
    belief = {"around": [0.2, 0.3, 0.5], "concentration": 9}
    agents = [
        DRAWN | {"belief": belief, "exposure": [-90, 0, 30]},
        WHALE | {"belief": [0.2, 0.3, 0.5], "times": [8, 9, 10], "unwind": True},
        {"strategy": "noise", "size": 9},
    ]
    vary = LIMITS | {"rules.fixing": ["last", "average", "random"]}
    tables = study_of(agents, (0.3, 0.3, 0.4), replications=8, vary=vary)
    runs = msrlab.study(tables, 1, overrides={"markets.main.fixes": 9}).runs
    assert sum(runs[f"error_{part}"] for part in PARTS).tolist() == approx(runs.error.tolist())
    assert ((runs.error_averaging != 0) == (runs["rules.fixing"] == "average")).all()


def test_scores_are_expected_given_the_signals_and_not_sampled():
    signal = {"name": "s", "values": ["a", "b"], "likelihood": [[0.8, 0.2], [0.2, 0.8]]}
    trader = {"belief": [0.5, 0.5], "risk_tolerance": math.inf, "times": [2]}
    tables = study_of([trader], tables={"signals": [signal | {"times": [1]}]}, replications=30)
    runs = msrlab.study(tables, 1).runs
    assert runs.log_score.tolist() == approx([0.5004024235] * 30)
    assert runs.truth_divergence.max() < 1e-12 and runs.fixing.round(6).nunique() == 2
    assert "pool_divergence" not in runs  # A risk-neutral trader leaves no pool.


def test_a_study_needs_no_truth_and_no_market():
    tables = study_of([DRAWN], replications=3, vary=LIMITS)
    del tables["event"]["truth"]
    summary = msrlab.study(tables, 1).summary
    assert summary["frontier"] == ["pool_divergence", "honest_gain"]
    assert "log_score" not in summary["cells"][0]["metrics"]
    assert msrlab.study(tables | {"markets": []}, 1).summary["frontier"] is None


def test_any_row_is_repeated_by_its_command(whole, command):
    runs = whole.runs
    assert set(runs.stays_out) == {True, False}
    for index in [*range(0, len(runs), 11), int(runs.stays_out.idxmax())]:
        done = command(*shlex.split(whole.command(index))[1:], "--json", "--attack")
        summary, row = json.loads(done.stdout), runs.iloc[index]
        attack = summary["attack"]["attackers"]["whale"]
        assert summary["markets"]["main"]["fixing"][0] == row.fixing
        assert summary["agents"]["honest"]["gain"] == row.perceived_gain
        assert (attack["distortion"], attack["gain"]) == approx((row.distortion, row.attacker_gain))


def test_a_rows_command_keeps_the_overrides_of_the_study(command):
    overrides = {"rules.fee": 0.5, "seed": 4, "study": {"replications": 1}}
    study = msrlab.study("hedger", 1, overrides=overrides)
    done = command(*shlex.split(study.command(0))[1:], "--json")
    assert json.loads(done.stdout)["fees"] == study.runs.fees[0] > 0
    with pytest.raises(msrlab.InputError, match="cannot remove a key"):
        msrlab.study("hedger", 1, overrides=overrides | {"title": None}).command(0)


def test_a_study_of_tables_has_a_command_once_it_is_saved(command, tmp_path):
    study = msrlab.study(study_of([DRAWN], replications=1), 1, out=tmp_path / "out")
    with pytest.raises(msrlab.InputError, match="has no file"):
        study.command(0)
    done = command(*shlex.split(msrlab.load(tmp_path / "out").command(0))[1:], "--json")
    assert json.loads(done.stdout)["markets"]["main"]["fixing"][0] == study.runs.fixing[0]


def test_the_summary_agrees_with_the_table_of_runs(whole):
    from scipy import stats

    by_cell = whole.runs.pivot_table("honest_gain", "population_seed", "cell")
    assert by_cell.shape == (12, 4) and by_cell.notna().all(axis=None)  # The seeds are shared.
    for index in (1, 2, 3):
        cell, own = whole.summary["cells"][index], by_cell[index]
        for part, values in (("metrics", own), ("differences", own - by_cell[0])):
            found = cell[part]["honest_gain"]
            expected = stats.ttest_1samp(values, 0).confidence_interval()
            assert (found["low"], found["high"]) == approx(expected)
    assert whole.cells.honest_gain.tolist() == approx(by_cell.mean().tolist())
    assert whole.cells.wins.sum() == approx(1)


def test_dominated_cells_are_marked():
    variants = {
        "mild": {"agents.whale.push_to": 0.6, "agents.whale.times": [1]},
        "late": {"agents.whale.push_to": 0.6},
        "wild": {"agents.whale.push_to": 0.9, "agents.whale.times": [1]},
    }
    agents = [HONEST | {"times": [2] * 9}, WHALE]
    cells = msrlab.study(study_of(agents, replications=2, variants=variants), 1).summary["cells"]
    assert [cell["dominated_by"] for cell in cells] == [[], [0], []]


def test_a_trade_in_a_book_counts_once_in_the_volume():
    agents = [
        {"belief": [chance, 1 - chance], "risk_tolerance": 100, "times": [time]}
        for time, chance in ((1, 0.3), (2, 0.7))
    ]
    study = msrlab.study(
        study_of(agents, replications=1), 1, overrides={"markets.main.kind": "book"}
    )
    held = study.run(0).summary["agents"]["a1"]["position"]["main"]
    assert held > 0 and study.runs.volume[0] == approx(held)


def test_an_infinite_score_loses_and_an_undefined_metric_is_named():
    noise = {"strategy": "noise", "size": 1e6, "times": [1]}
    keys = {"objective": {"log_score": -1}, "metrics": ["distortion"]}
    summary = msrlab.study(study_of([noise], replications=3, vary=LIMITS, **keys), 1).summary
    assert summary["cells"][1]["metrics"]["log_score"]["mean"] == "inf"
    assert [cell["wins"]["mean"] for cell in summary["cells"]] == [1, 0]
    assert summary["undefined"] == ["distortion"] and "brier_score" in summary["shown"]
