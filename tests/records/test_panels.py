"""Traders from a spreadsheet: the layouts of a panel, each member's own values, and DataFrames."""

import io
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import msrlab
from msrlab import InputError

FILES = Path(__file__).parent / "files"
UTILITIES = tomllib.loads((FILES / "utilities.toml").read_text())


def frame(text):
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")))


def scenario(text, outcomes=("yes", "no"), agent=None, **forecasts):
    forecasts = {"file": frame(text), "forecaster": "who", "probability": "p"} | forecasts
    agent = {"risk_tolerance": 100} if agent is None else agent
    return {
        "duration": 20,
        "event": {"outcomes": list(outcomes)},
        "markets": [{"name": "main", "liquidity": 100}],
        "agents": [{"name": "panel", "forecasts": forecasts} | agent],
    }


def beliefs(*arguments, **options):
    return msrlab.run(scenario(*arguments, **options)).plan.groups[0].beliefs


def test_a_panel_takes_each_forecaster_s_last_revision_and_says_so(command):
    summary = msrlab.run(FILES / "panel.toml").summary
    assert summary["agents"]["panel"]["members"] == 2
    assert summary["economy"]["linear_pool"][0] == approx(0.7)
    assert "last revision by 'day'" in " ".join(command("run", FILES / "panel.toml").stdout.split())


def test_rows_that_may_be_of_other_questions_are_revisions_only_if_it_is_said():
    text = "who,q,day,p / a,1,2030-01-02,0.8 / a,2,2030-01-01,0.4"
    with pytest.raises(InputError, match=r"Use `where`.* with `time`"):
        beliefs(text)
    assert beliefs(text, time="day")[0] == approx([0.8, 0.2])
    assert beliefs(text, time="row")[0] == approx([0.4, 0.6])


def test_a_revision_of_a_panel_replaces_the_whole_forecast():
    text = "who,day,o,p / a,1/13/30,u,.5 / a,1/13/30,w,.5 / a,1/14/30,u,.3 / a,1/14/30,v,.7"
    agent = {"risk_tolerance": 100, "floor": 1e-9}
    assert beliefs(text, "uvw", agent, outcome="o")[0] == approx([0.3, 0.7, 0], abs=1e-8)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("who,w,u,v / a,.2,.5,.3", {"probability": ["w", "u", "v"]}),
        ("who,H,D,A / a,.5,.3,.2", {"probability": ["H", "D", "A"]}),
        ("who,H,D,A / a,.5,.3,.2", {"probability": {"w": "A", "u": "H", "v": "D"}}),
        ("who,H %,D %,A % / a,50,30,20", {"probability": ["H %", "D %", "A %"]}),
        ("who,u,v,w / a,1.8,3,4.5", {"probability": ["u", "v", "w"], "odds": True}),
    ],
)
def test_a_column_for_each_outcome(text, options):
    assert beliefs(text, "uvw", **options)[0] == approx([0.5, 0.3, 0.2])


def test_members_from_a_file_end_where_agents_written_one_by_one_do():
    written = [
        {
            "name": row["utility"],
            "belief": [(p := row["chance of a hot summer"]), 1 - p],
            "risk_tolerance": row["tolerance"],
            "exposure": {"hot": row["loss if hot"]},
            "own_limit": row["own limit"],
        }
        for row in pd.read_csv(FILES / "utilities.csv").fillna(np.inf).to_dict("records")
    ]
    # Where cash binds, the end depends on the order of arrivals.
    rich = {"agents.utilities.forecasts.columns.cash": None}
    filed = msrlab.run(FILES / "utilities.toml", overrides=rich)
    typed = msrlab.run(UTILITIES | {"agents": written})
    for column in ("risk_tolerance", "own_limit", "exposure_hot", "exposure_mild"):
        assert filed.agents[column].tolist() == typed.agents[column].tolist()
    assert filed.agents.position_main.tolist() == approx(typed.agents.position_main.tolist())
    assert filed.agents.position_main[1] == approx(3000)


def test_a_member_s_own_cash_bounds_its_loss():
    run = msrlab.run(FILES / "utilities.toml")
    north, _, valley = run.agents[["payoff_hot", "payoff_mild"]].min(axis=1)
    assert north == approx(-2500) and -6000 <= valley < -2500
    assert not run.audit()


def test_an_empty_cell_takes_the_agent_s_value_and_a_member_keeps_its_own_rate():
    text = "who,p,tau,visits / a,.6,50,0 / b,.7,,2"
    agent = {"risk_tolerance": {"low": 7, "high": 8}}
    run = msrlab.run(
        scenario(text, agent=agent, columns={"risk_tolerance": "tau", "rate": "visits"})
    )
    assert run.agents.risk_tolerance.tolist() == approx([50, 7.5], abs=0.5)
    assert set(run.trades.account) == {1}


@pytest.mark.parametrize(
    ("cells", "agent", "columns", "message"),
    [
        (
            "5 / b,.5,",
            {},
            {"risk_tolerance": "x"},
            "row 3.*an empty cell gives no `risk_tolerance`",
        ),
        ("5 / b,.5,-1", None, {"cash": "x"}, "row 3.*'-1' is no `cash`: it must be from 0"),
        ("5 / Total,.5,5", None, {"cash": "x"}, "row 3.*'Total' looks like a sum"),
        ("lots", None, {"cash": "x"}, "row 2.*'lots' is not a number"),
        ("5", None, {"cahs": "x"}, "Did you mean 'cash'"),
        ("5", None, {"trust": "x"}, "cannot give this strategy's 'trust'"),
        ("5", None, {"cash": "y"}, "no column 'y'"),
        ("5", None, {"exposure": "x"}, "a table of outcome = column"),
        ("5", None, {"exposure": {"yse": "x"}}, "Did you mean 'yes'"),
        ("5", {"risk_tolerance": 1, "times": [1]}, {"rate": "x"}, "`rate` or `times`, not both"),
    ],
)
def test_a_faulty_column_is_refused_with_the_cause(cells, agent, columns, message):
    with pytest.raises(InputError, match=message):
        msrlab.run(scenario(f"who,p,x / a,.5,{cells}", agent=agent, columns=columns))


def test_the_rows_of_one_member_must_agree():
    text = "who,o,p,x / a,yes,.5,5 / a,no,.5,"
    run = msrlab.run(scenario(text, agent={}, outcome="o", columns={"risk_tolerance": "x"}))
    assert run.agents.risk_tolerance.tolist() == [5]
    with pytest.raises(InputError, match="differs from another row"):
        beliefs(f"{text}6", outcome="o", columns={"cash": "x"})


def test_a_risk_neutral_member_needs_a_bound_in_an_order_book():
    tables = scenario("who,p,x / a,.6,inf / b,.4,5", agent={}, columns={"risk_tolerance": "x"})
    with pytest.raises(InputError, match="would bid without end"):
        msrlab.run(tables | {"markets": [{"name": "main", "kind": "book"}]})


def test_a_run_on_dataframes_is_saved_and_reopened(tmp_path):
    table = pd.read_csv(FILES / "utilities.csv").set_index("utility")
    run = msrlab.run(FILES / "utilities.toml", overrides={"agents.utilities.forecasts.file": table})
    assert run.trades.equals(msrlab.run(FILES / "utilities.toml").trades)
    run.save(tmp_path / "run")
    assert msrlab.load(tmp_path / "run").agents.equals(run.agents)
    assert msrlab.run(tmp_path / "run/scenario.toml").trades.equals(run.trades)


def test_a_log_in_a_dataframe():
    days = pd.to_datetime(["2030-01-01 00:00", "2030-01-02 12:00"], utc=True)
    trades = pd.DataFrame({"who": ["a", "b"], "when": days, "price": [0.6, 0.7]})
    log = {"file": trades, "trader": "who", "time": "when", "price": "price"}
    run = msrlab.run(
        scenario("who") | {"agents": [{"name": "all", "strategy": "replay", "log": log}]}
    )
    assert run.trades.time.tolist() == [0, 1.5]
    assert run.summary["markets"]["main"]["quote"][0] == approx(0.7)


def test_a_panel_leaves_out_forecasts_made_after_the_result():
    text = "who,made,known,p / a,1/2/30,3/2/30,.6 / a,4/2/30,3/2/30,.99 / b,5/2/30,,.99"
    with pytest.raises(InputError, match="`day_first` true"):
        beliefs(text, resolved="known")
    assert beliefs(text, resolved="known", day_first=True) == approx(np.array([[0.6, 0.4]]))


@pytest.mark.parametrize(
    "results",
    [
        {"result": "name"},
        {"result": ["w_won", "u_won", "v_won"]},
        {"result": "code", "result_codes": ["W", "U", "V"]},
        {"result": "mm", "threshold": [">5", "<=0"]},
    ],
)
def test_a_study_of_a_panel_with_revisions_and_a_column_for_each_outcome(results):
    text = (
        "q,who,day,u,v,w,name,code,mm,u_won,v_won,w_won / "
        "1,a,2030-01-02,.5,.3,.2,u,U,0,1,0,0 / 1,a,2030-01-01,.1,.1,.8,u,U,0,1,0,0 / "
        "2,a,2030-01-01,.1,.3,.6,w,W,9,0,0,1 / 3,a,2030-01-01,,,,void,void,void,,,"
    )
    tables = scenario(text, "uvw", probability=["w", "u", "v"], where={"q": 1})
    runs = msrlab.study(tables | {"study": {"panel": {"question": "q"} | results}}, 1).runs
    assert runs.linear_pool_log.tolist() == approx(-np.log([0.5, 0.6]))


def test_names_that_differ_in_case_are_pointed_out_or_merged_on_request():
    text = "who,day,p / Ida,2030-01-01,.6 / IDA,2030-01-02,.8"
    (note,) = msrlab.run(scenario(text)).summary["panel_notes"]["panel"]
    assert "'Ida' and 'IDA' in 'who' are kept apart" in note
    assert beliefs(text, any_case=True)[:, 0].tolist() == [0.8]


def test_a_lone_column_that_names_the_second_outcome_is_not_taken_for_the_first():
    with pytest.raises(InputError, match="'no' names the second"):
        beliefs("who,no / a,.2", probability="no")


@pytest.mark.parametrize("outcomes", [("hot", "mild"), ("no", "yes")])
def test_a_result_that_names_an_outcome_is_that_outcome(outcomes):
    text = "q,who,p,y / 1,a,.9,{} / 2,a,.9,{} / 3,a,.9,".format(*outcomes)
    tables = scenario(text, outcomes, where={"q": 1})
    runs = msrlab.study(tables | {"study": {"panel": {"question": "q", "result": "y"}}}, 1).runs
    assert runs.linear_pool_brier.tolist() == approx([0.01, 0.81])
