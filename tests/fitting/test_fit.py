"""Whole fits to logs of known crowds. `benchmarks/_recovery.py` tries many more."""

import json
import shlex

import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.report.fit import verdict
from msrlab.subjects import open_subject
from tests.dashboard.conftest import dashboard as dashboard
from tests.fitting.made_up import COLUMNS, Known

CROWD = Known(trust=0.9, tolerance=0.4, whim=0.05, traders=60, trades=300)
LOG = CROWD.log(markets=6, seed=0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("fit") / "crowd"
    where = {"<b>": "x"}
    log = LOG.assign(**where)
    msrlab.fit(log, liquidity=50, beliefs=log, belief="belief", where=where, out=out, **COLUMNS)
    return out


def test_a_known_crowd_is_recovered(folder):
    summary, truth = msrlab.load(folder).summary, CROWD.push_left(300)
    left, found = summary["push_left"], summary["parameters"]
    assert left["value"] == approx(truth, abs=0.1)
    assert left["low"] < truth < left["high"] < left["low"] + 0.3
    for key, value in {"trust": 0.9, "risk_tolerance.median": 20, "whim": 0.05}.items():
        assert found[key]["low"] < value < found[key]["high"], key
    assert found["trust"]["identified"]


def test_six_markets_are_too_few_to_judge_by(folder):
    assert "too short to tell" in next(verdict(msrlab.load(folder).summary))


def test_the_scenario_runs_with_about_the_real_number_of_trades(folder):
    runs = [msrlab.run(folder / "scenario.toml", seed) for seed in range(20)]
    assert np.mean([len(run.tape.trades.time) for run in runs]) == approx(len(LOG) / 6, rel=0.06)
    assert not runs[0].audit()


def test_a_study_draws_from_the_fit_and_its_commands_repeat_its_rows(folder, tmp_path, command):
    path = tmp_path / "study.toml"
    path.write_text(msrlab.load(folder).toml + "\n[study]\nreplications = 12\nblock = 2\n")
    study = msrlab.study(path, workers=1)
    assert study.runs.push_left.nunique() > 3
    again = json.loads(command(*shlex.split(study.command(9))[1:], "--json").stdout)
    assert again["markets"]["main"]["quote"][0] == approx(study.runs.fixing[9], abs=1e-12)


def test_a_saved_fit_opens_after_its_scenario_is_edited_and_is_not_overwritten(folder, tmp_path):
    msrlab.load(folder).save(copy := tmp_path / "copy")
    with (copy / "scenario.toml").open("a") as file:
        file.write("\n[rules]\nfee = 1\n")
    assert open_subject(str(copy)).fit.scenario["rules"] == {"fee": 1}
    with pytest.raises(msrlab.InputError, match="has been edited"):
        msrlab.load(folder).save(copy)


def test_the_dashboard_and_plot_show_both_sets_of_paths(folder, dashboard, command, tmp_path):
    assert len(dashboard(folder).get("vega_lite_chart")) == 2
    assert len(command("plot", folder, "--out", tmp_path / "figures").stdout.split()) == 2


def test_the_page_keeps_names_as_text_and_has_both_sets_of_paths(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert "<b>" not in page
    assert "&lt;b&gt; x" in page
    assert page.count("<svg") == 2
