import tomllib

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit, logit

import msrlab
from msrlab.scenario.shipped import shipped_tables

SCENARIO = """
duration = 50
event.outcomes = ["low", "high"]
markets = [{ name = "main", liquidity = 100 }]
[[agents]]
name = "panel"
risk_tolerance = 100
[agents.forecasts]
file = "forecasts.csv"
where = { q = "a", round = 1 }
forecaster = "who"
outcome = "band"
probability = "p"
[study.panel]
question = "q"
file = "results.csv"
result = "y"
"""


@pytest.fixture
def scenario(tmp_path):
    rows = ["a,1,ann,high,.8", "a,1,ann,low,.2", "a,2,ann,low,1", "open,1,bo,low,1"]
    rows += ["b,1,bo,low,.9", "b,1,bo,high,.1"]
    (tmp_path / "forecasts.csv").write_text("\n".join(["q,round,who,band,p", *rows]))
    (tmp_path / "results.csv").write_text("q,y\nb,low\na,HIGH\n")
    (tmp_path / "panel.toml").write_text(SCENARIO)
    return tmp_path / "panel.toml"


def means(cell):
    return {name: found["mean"] for name, found in cell["metrics"].items()}


def test_each_question_gets_its_own_forecasts_and_result_and_can_be_run_again(scenario, tmp_path):
    study = msrlab.study(scenario, 1, out=tmp_path / "saved")
    assert study.runs.question.tolist() == ["a", "b"]
    assert study.runs.happened.tolist() == [0, 1]
    assert study.runs.log_score.tolist() == approx(-np.log([2 / 3, 3 / 4]))
    assert study.runs.linear_pool_brier.tolist() == approx([0.04, 0.01])
    assert study.summary["panel"] == {"without_result": 1}
    for name in ("forecasts.csv", "results.csv"):
        (tmp_path / name).unlink()
    again = msrlab.load(tmp_path / "saved").run(1).summary
    assert (again["outcome"], again["markets"]["main"]["fixing"][0]) == ("low", approx(0.75))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"study.replications": 3}, "has 2 questions with a result"),
        ({"study.panel.question": "day"}, "study.panel: forecasts.csv has no column 'day'"),
        ({"study.panel.file": None, "study.panel.result": "who"}, "'ann' is not one of the"),
        ({"study.vary": {"event.outcome": ["low"]}}, "decides the panel's questions"),
        ({"markets": []}, "needs a market"),
    ],
)
def test_a_faulty_panel_is_refused(scenario, overrides, message):
    with pytest.raises(msrlab.InputError, match=message):
        msrlab.study(scenario, 1, overrides=overrides)


def test_the_shipped_panel_scores_as_its_frictionless_quotes_do():
    table = pd.read_csv(shipped_tables()["many_questions"])
    right = table.probability.where(table.happened == 1, 1 - table.probability)
    log_odds = logit(right).groupby(table.question).mean()
    thin, deep = map(means, msrlab.study("many_questions", 1).summary["cells"])
    for found, liquidity in ((thin, 20), (deep, 500)):
        resting = expit(log_odds * 500 / (500 + liquidity))
        assert found["log_score"] == approx(-np.log(resting).mean(), abs=1e-5)
    assert thin["geometric_pool_log"] == approx(-np.log(expit(log_odds)).mean())
    assert 0 < thin["log_less_geometric"] < 0.005 < deep["log_less_linear"]


def test_the_report_sets_the_fixing_beside_the_pools(tmp_path):
    msrlab.study("many_questions", 1, out=tmp_path)
    assert "The fixing beside the pools" in (tmp_path / "report.html").read_text("utf-8")


def test_sceptics_catch_the_fixings_that_a_hedger_biases():
    hedger = {"name": "hedger", "belief": [0.5, 0.5], "risk_tolerance": 100, "times": [0]}
    tables = {
        "duration": 1,
        "event": {"outcomes": ["yes", "no"], "truth": [0.5, 0.5]},
        "markets": [{"name": "main", "liquidity": 100}],
        "agents": [hedger | {"exposure": [-200, 0]}],
        "study": {"replications": 200, "vary": {"agents.hedger.exposure_scale": [0, 1]}},
    }
    fair, biased = (
        msrlab.sceptics(runs.fixing, runs.happened).summary["tickets"]["mixture"]
        for _, runs in msrlab.study(tables, 1).runs.groupby("cell")
    )
    assert fair["first_crossing"] is None and biased["first_crossing"] < 200


@pytest.mark.parametrize(
    ("example", "panel", "questions", "scores"),
    [
        (
            "flu_models",
            {
                "question": ["reference_date", "location"],
                "file": "flusight/rate_change_outcomes.csv",
                "on": ["target_end_date", "location"],
                "result": "oracle_value",
            },
            112,
            [0.9563, 1.0071, 0.9563],
        ),
        (
            "survey",
            {
                "question": "finding_id",
                "file": "replication_markets/All Study Data.csv",
                "result": "replicated",
            },
            103,
            [0.5786, 0.5952, 0.5788],
        ),
    ],
)
def test_the_real_panels_score_as_the_manual_says(shared, example, panel, questions, scores):
    path, results = shared / f"examples/{example}.toml", shared / "data" / panel["file"]
    study = msrlab.study(path, 1, overrides={"study.panel": panel | {"file": str(results)}})
    (cell,), names = study.summary["cells"], ("log_score", "linear_pool_log", "geometric_pool_log")
    assert cell["replications"] == questions
    assert [means(cell)[name] for name in names] == approx(scores, abs=5e-5)
    # The scorer reaches the pools without any market.
    columns = tomllib.loads(path.read_text())["agents"][0]["forecasts"]
    table, _ = path.parent / columns.pop("file"), columns.pop("where")
    joined = {key: value for key, value in panel.items() if key != "file"}
    pools = msrlab.score(table, result_file=results, floor=0.001, **joined, **columns).summary
    for pool in ("linear_pool", "geometric_pool"):
        assert means(cell)[f"{pool}_brier"] == approx(pools["forecasters"][pool]["brier"])


def dated_panel(tmp_path, **panel):
    """Twelve weeks of five questions, whose forecasts and results are alike within a week."""
    random = np.random.default_rng(0)
    rows = [
        (f"2024-01-{week + 1:02}", f"{week}-{place}", place, "ann", chance, week % 2)
        for week, chance in enumerate(random.uniform(0.1, 0.9, 12))
        for place in range(5)
    ]
    table = pd.DataFrame(rows, columns=["asked", "q", "place", "who", "p", "y"])
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "panel.csv", index=False)
    forecasts = {"file": str(tmp_path / "panel.csv"), "where": {"q": "0-0"}}
    forecasts |= {"forecaster": "who", "probability": "p"}
    tables = {
        "duration": 1,
        "event": {"outcomes": ["yes", "no"]},
        "markets": [{"name": "main", "liquidity": 100}],
        "agents": [{"name": "a", "risk_tolerance": np.inf, "times": [1], "forecasts": forecasts}],
        "study": {"panel": {"question": "q", "result": "y"} | panel},
    }
    return msrlab.study(tables, 1).summary, table.assign(brier=(table.p - table.y) ** 2)


@pytest.mark.parametrize(
    ("panel", "unit"), [({}, "asked"), ({"cluster": "place"}, "place"), ({"cluster": []}, "q")]
)
def test_intervals_are_over_clusters_of_questions(tmp_path, panel, unit):
    summary, table = dated_panel(tmp_path, **panel)
    by_unit, found = table.groupby(unit).brier.mean(), summary["cells"][0]["metrics"]["brier_score"]
    margin = stats.t.ppf(0.975, len(by_unit) - 1) * by_unit.sem()
    assert (found["mean"], found["high"]) == approx((by_unit.mean(), by_unit.mean() + margin))
    assert summary["clusters"] == (None if unit == "q" else {"by": [unit], "count": len(by_unit)})


def test_a_cluster_holds_whole_questions(scenario):
    with pytest.raises(msrlab.InputError, match="'band' differs between the rows of one question"):
        msrlab.study(scenario, 1, overrides={"study.panel.cluster": "band"})
