"""Members with exposures of their own, against the same members as separate entries."""

import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.analysis.portrait import portrait
from tests.making import scenario

# Name, belief in "0", and exposure to "0" and "1". The entry's fills the gap, and outcome "2".
MEMBERS = [("ann", 0.2, -90, 30), ("bob", 0.5, 40, -70), ("cy", 0.3, None, 55)]
USUAL = [-20, 0, 10]
RULES = [
    {},
    {"position_limit": 5, "hedge_exemption": 0.2},
    {"loss_limit": 2, "hedge_exemption": 0.1},
]


def both_ways(tmp_path, rules):
    """The members take turns in the same order either way."""
    rows = [f"{n},{p},0.25,{0.75 - p},{'' if a is None else a},{b}" for n, p, a, b in MEMBERS]
    (path := tmp_path / "members.csv").write_text("\n".join(["who,p0,p1,p2,x0,x1", *rows]))
    forecasts = {
        "file": str(path),
        "forecaster": "who",
        "probability": {str(k): f"p{k}" for k in range(3)},
        "columns": {"exposure": {"0": "x0", "1": "x1"}},
    }
    alike = {"risk_tolerance": 80, "exposure_scale": 1.5, "times": [1, 2, 6, 7]}
    other = {"name": "other", "belief": [0.4, 0.3, 0.3], "exposure": [0, -30, 0], **alike}
    together = [{"name": "all", "forecasts": forecasts, "exposure": USUAL, **alike}]
    apart = [
        {"name": n, "belief": [p, 0.25, 0.75 - p], "exposure": [a or USUAL[0], b, USUAL[2]]} | alike
        for n, p, a, b in MEMBERS
    ]
    for agents in (together, apart):
        shock = {"name": "flood", "times": [5], "to": [agent["name"] for agent in agents]}
        shocks = [shock | {"exposure": [0, 15, -60]}]
        tables = scenario([other, *agents], 3, duration=10, rules=rules, shocks=shocks)
        tables["event"]["truth"] = [0.3, 0.3, 0.4]
        yield tables


@pytest.mark.parametrize("rules", RULES)
def test_they_trade_as_separate_entries_do_live_saved_and_replayed(tmp_path, rules):
    together, apart = map(msrlab.run, both_ways(tmp_path, rules))
    together.save(tmp_path / "run")
    saved = msrlab.load(tmp_path / "run")
    assert len(together.trades) == len(apart.trades) > 6
    assert together.audit() == saved.audit() == []
    assert together.summary["markets"]["main"]["state_prices"] == approx(
        apart.summary["markets"]["main"]["state_prices"]
    )
    for one, other in ((together, apart), (saved, apart), (saved.at(3), apart.at(3))):
        figures = [run.agents.select_dtypes("number").to_numpy() for run in (one, other)]
        assert figures[0] == approx(figures[1], abs=1e-9)
    ann = 1.5 * np.array([-90, 30 + 15, 10 - 60])
    assert portrait(saved.world, 1, 0).exposure == approx(ann)
    assert portrait(saved.world, 1).exposure == approx(
        sum(portrait(apart.world, index).exposure for index in (1, 2, 3))
    )


def test_the_audit_holds_each_member_to_its_own_exemption(tmp_path):
    run = msrlab.run(next(both_ways(tmp_path, RULES[1])))
    run.plan.charter.own_exposure[[1, 2]] = run.plan.charter.own_exposure[[2, 1]]
    assert any("position limit" in problem for problem in run.audit())


def test_a_study_finds_the_same_welfare(tmp_path):
    study = {"study": {"replications": 4, "vary": {"rules.fee": [0, 0.01]}}}
    together, apart = (
        msrlab.study(tables | study, workers=1).runs["honest_gain"].to_numpy()
        for tables in both_ways(tmp_path, RULES[1])
    )
    assert together == approx(apart) and together.min() > 0
