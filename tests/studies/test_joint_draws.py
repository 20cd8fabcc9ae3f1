"""Keys that are uncertain together, and errors of belief in a study."""

import json
import math
import shlex

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

import msrlab

DRAWS = {"values": [1, 2.5, 4], "sets": {"agents.crowd.bias": [-1, 0.5, 2], "rules.fee": [0, 0, 0]}}


def tables(agent=(), **study):
    crowd = {"name": "crowd", "belief": [0.5, 0.5], "risk_tolerance": 100, "times": [1]}
    return {
        "duration": 1,
        "event": {"outcomes": ["yes", "no"], "truth": [0.5, 0.5]},
        "markets": [{"name": "main", "liquidity": 100}],
        "agents": [crowd | dict(agent)],
        "study": {"replications": 60} | study,
    }


def test_each_block_takes_one_whole_draw_and_its_command_repeats_it(tmp_path, command):
    msrlab.study(tables(uncertain={"mood": DRAWS}), workers=1, out=tmp_path / "study")
    study = msrlab.load(tmp_path / "study")
    bias = study.runs.mood.map({1: -1, 2.5: 0.5, 4: 2})
    assert set(bias) == {-1, 0.5, 2}
    assert study.runs.fixing.to_numpy() == approx(expit(bias.to_numpy() / 2))
    again = json.loads(command(*shlex.split(study.command(7))[1:], "--json").stdout)
    assert again["markets"]["main"]["quote"][0] == approx(study.runs.fixing[7])
    assert "one of 3 joint draws" in (tmp_path / "study" / "report.html").read_text()


@pytest.mark.parametrize(
    ("study", "overrides", "message"),
    [
        ({"uncertain": {"mood": DRAWS | {"values": [1, 1, 2]}}}, {}, "above the one before"),
        ({"uncertain": {"mood": DRAWS | {"values": [1, 2]}}}, {}, "one for each draw"),
        ({"uncertain": {"mood": DRAWS, "rules.fee": [0, 1]}}, {}, "rules.fee twice"),
        ({"uncertain": {"mood": DRAWS}, "vary": {"rules.fee": [0, 1]}}, {}, "keep it in one"),
        ({"uncertain": {"mood": DRAWS}}, {"rules.fee": 1}, "draws it"),
    ],
)
def test_draws_that_contradict_are_refused(study, overrides, message):
    with pytest.raises(msrlab.InputError, match=message):
        msrlab.study(tables(**study), workers=1, overrides=overrides)


@pytest.mark.parametrize("key", ["shared_error", "whim"])
def test_welfare_counts_an_error_as_a_risk(key):
    """An error e buys 50 e shares, and moves the quote by e / 2."""
    errors, weights = np.polynomial.hermite_e.hermegauss(40)
    cost = 100 * np.log((1 + np.exp(errors / 2)) / 2)
    utility = (np.exp(-(50 * errors - cost) / 100) + np.exp(cost / 100)) / 2
    exact = -100 * math.log(utility @ weights / weights.sum())
    found = msrlab.study(tables({key: 1}, replications=2500), workers=1).summary
    gain = found["cells"][0]["metrics"]["honest_gain"]
    assert found["block"] == 100
    assert gain["low"] < exact < gain["high"]
