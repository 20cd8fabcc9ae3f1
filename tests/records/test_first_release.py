"""Logs and panels in results that 0.1.0 saved. The expected values are what it read."""

import pytest
from pytest import approx

import msrlab
from tests.making import scenario


@pytest.fixture
def reopened(tmp_path, monkeypatch):
    """Saves without the keys that 0.1.0 lacked, under its version, and loads that."""

    def reopen(text, kind, study=None, duration=10, **keys):
        (file := tmp_path / "f.csv").write_text(text.replace(" / ", "\n"))
        if kind == "log":
            agent, later = {"strategy": "replay"}, {"read_as": "0.1.0", "side": False}
            keys = {"trader": "who", "time": "t", "price": "p"} | keys
        else:
            agent, later = {"risk_tolerance": 100}, {"read_as": "0.1.0"}
            keys = {"forecaster": "who", "probability": "p"} | keys
        tables = scenario([agent | {kind: {"file": str(file)} | keys | later}], duration=duration)
        made = msrlab.study(tables | {"study": study}, 1) if study else msrlab.run(tables)
        for key in later:
            del (made if study else made.plan).source.data["agents"][0][kind][key]
        monkeypatch.setattr("msrlab.storage.folders.__version__", "0.1.0")
        made.save(tmp_path / "saved")
        return msrlab.load(tmp_path / "saved")

    return reopen


def test_a_log_keeps_its_rows_traders_and_prices(reopened):
    text = "m;who;t;p %;side / US;1;1.500;.6;yes / us;1.0;2.500;.7;no / Us;Nan;3;.5;no"
    text += " / US;Nan;4;.4;no"
    log = reopened(text, "log", where={"m": "uS"}, price="p %").plan.groups[0].log
    assert log.traders == ["1", "1.0", "unnamed (row 4)", "unnamed (row 5)"]
    assert (log.time.tolist(), log.price.tolist()) == ([1.5, 2.5, 3, 4], [0.6, 0.7, 0.5, 0.4])


def test_a_log_keeps_the_times_that_fitted_its_duration(reopened):
    text = "who,t,p / a,Mar 01 2024 10:00 GMT+0200,.6 / b,Mar 01 2024 20:00 GMT-0200,.7"
    assert reopened(text, "log", duration=0.3).plan.groups[0].log.time.tolist() == [0, 0.25]


def test_a_panel_keeps_its_members(reopened):
    text = "q,who,p % / a,1,.6 / A,1.0,.8 / b,1,.5"
    (group,) = reopened(text, "forecasts", where={"q": "a"}, probability="p %").plan.groups
    assert (group.member_names, group.beliefs[:, 0].tolist()) == (["1", "1.0"], [0.6, 0.8])


def test_a_study_keeps_its_questions(reopened):
    text = "q,who,p,y / A,x,.6,1 / a,y,.7,1 / 1,x,.5,0 / 1.0,x,.1,0"
    study = reopened(
        text, "forecasts", {"panel": {"question": "q", "result": "y"}}, where={"q": "a"}
    )
    beliefs = [study.run(row).plan.groups[0].beliefs[:, 0].tolist() for row in range(3)]
    assert beliefs == [approx([0.6, 0.7]), [0.5], [0.1]]
