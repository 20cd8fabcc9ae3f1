import io
import math
import tomllib
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab.dashboard.form import as_typed, from_typed
from msrlab.dashboard.views.what_if import _with_its_data
from msrlab.scenario.edits import belief_with
from tests.dashboard.examples import eventful, pair, two_markets
from tests.dashboard.pages import control, tab_of, text_of


def changed_run(app):
    return tab_of(app).trial[1]


def put(app, kind, label, value):
    control(app, kind, label).set_value(value).run()
    assert not app.exception


def test_a_limit_undoes_the_opening_lesson_as_its_caption_says(dashboard):
    app = dashboard(view="What if")
    put(app, "text_input", "Position limit", "500")
    assert "Quote 95.2% 89.5% -5.7 pts" in text_of(app)
    control(app, "button", "Undo all").click().run()
    assert control(app, "text_input", "Position limit").value == ""
    assert "Change a value" in text_of(app)


def test_changes_add_up_to_a_scenario_that_repeats_the_run(dashboard):
    app = dashboard(pair(seed=7), "What if")
    put(app, "text_input", "Liquidity", "50")
    put(app, "number_input", "Belief (%)", 90.0)
    put(app, "selectbox", "Agent", "bob")
    put(app, "number_input", "Exposure", -30.0)
    put(app, "text_input", "Risk tolerance", "{ low = 10, high = 20 }")
    expected = {
        "markets.main.liquidity": 50,
        "agents.ann.belief": [0.9, 0.1],
        "agents.bob.exposure": [-30, 0],
        "agents.bob.risk_tolerance": {"low": 10, "high": 20},
    }
    summary = msrlab.run(pair(seed=7), overrides=expected).summary
    assert changed_run(app).summary == summary
    assert msrlab.run(tomllib.loads(changed_run(app).plan.source.to_toml())).summary == summary


@pytest.mark.parametrize("typed", ["-1", "lots"])
def test_a_bad_value_is_refused_and_can_be_mended(dashboard, typed):
    app = dashboard(pair(), "What if")
    put(app, "text_input", "Fee for a trade", "1")
    put(app, "text_input", "Liquidity", typed)
    assert "Error:" in text_of(app) and "markets.main.liquidity" in text_of(app)
    put(app, "text_input", "Liquidity", "100")
    assert "Error:" not in text_of(app)
    assert changed_run(app).summary["fees"] > 0


def test_an_attacker_can_be_added_changed_measured_and_removed(dashboard):
    app = dashboard(pair(), "What if")
    control(app, "button", "Add an attacker").click().run()
    put(app, "text_input", "Pushes the quote to", "0.9")
    put(app, "toggle", "Measure the attack", True)
    assert changed_run(app).summary["markets"]["main"]["fixing"][0] == approx(0.9)
    assert "Fixing distortion of yes in main n/a" in text_of(app)
    control(app, "button", "Remove the added attacker").click().run()
    assert "Change a value" in text_of(app)


def test_defences_reach_the_rules(dashboard):
    app = dashboard(eventful(), "What if")
    put(app, "selectbox", "Fixing", "last")
    put(app, "text_input", "Price band", "")
    put(app, "checkbox", "Surveillance", True)
    put(app, "text_input", "Looks back", "15")
    summary = changed_run(app).summary
    assert summary["surveillance"]["flagged"] == {"whale": 1}
    market = summary["markets"]["main"]
    assert market["halts"] == 0 and market["fixing"] == market["quote"]
    put(app, "checkbox", "Surveillance", False)
    assert "surveillance" not in changed_run(app).summary


def test_a_drawn_belief_moves_its_centre_and_keeps_its_spread():
    drawn = {"around": [0.5, 0.3, 0.2], "concentration": 9}
    agents = [{"name": "many", "belief": drawn, "risk_tolerance": 1}]
    (group,) = msrlab.run(pair(event={"outcomes": list("abc")}, agents=agents)).plan.groups
    assert belief_with(group, 0, 0.75) == {"around": [0.75, 0.15, 0.1], "concentration": 9}


@given(st.floats(allow_nan=False) | st.fixed_dictionaries({"low": st.floats(0, 9)}))
def test_a_value_reads_back_as_it_is_shown(value):
    assert tomllib.loads(f"v = {as_typed(value)}")["v"] == value


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (".5", 0.5),
        ("-.5", -0.5),
        ("5.", 5),
        (" 1,000 ", 1000),
        ("12,345.5", 12345.5),
        ("{ low = .5, high = 2 }", {"low": 0.5, "high": 2}),
        ("[1,000]", "[1,000]"),
        ("0,500", "0,500"),
        ("None", None),
    ],
)
def test_a_box_takes_numbers_as_people_write_them_and_guesses_at_no_other_comma(typed, value):
    assert from_typed(typed) == value


def test_a_group_can_be_freed_from_a_limit_or_given_its_own(dashboard):
    scenario = pair(rules={"position_limit": 5})
    scenario["agents"][0]["name"] = "a.n"
    app = dashboard(scenario, "What if")
    put(app, "selectbox", "Terms for", "a.n")
    assert control(app, "text_input", "Position limit").placeholder == "5"
    put(app, "text_input", "Position limit", "none")
    rules = changed_run(app).plan.source.data["rules"]
    assert rules == {"position_limit": 5, "groups": {"a.n": {"position_limit": math.inf}}}


def test_deals_can_be_made_to_count(dashboard):
    app = dashboard("haggling", "What if")
    put(app, "checkbox", "Deals use up the limits", True)
    assert changed_run(app).plan.scenario.rules.count_deals


def test_an_added_attacker_goes_for_what_is_shown_before_its_fixing(dashboard):
    app = dashboard(two_markets(), "What if")
    put(app, "selectbox", "Market", "paris")
    put(app, "selectbox", "Outcome", "no")
    put(app, "text_input", "Time of the fixing", "1")
    control(app, "button", "Add an attacker").click().run()
    markets = changed_run(app).summary["markets"]
    assert markets["paris"]["fixing"][1] > 0.7
    assert markets["london"] == msrlab.run(two_markets()).summary["markets"]["london"]
    put(app, "text_input", "Time of the fixing", ".5")
    assert "too late to move the fixing" in text_of(app)


def test_no_agent_and_no_measure_is_cut_from_the_tables(dashboard):
    scenario = eventful()
    scenario["agents"] += [pair()["agents"][0] | {"name": f"a{n}"} for n in range(5)]
    app = dashboard(scenario, "What if")
    put(app, "toggle", "Measure the attack", True)
    assert "whale: net from the attack" in text_of(app) and "a4: largest position" in text_of(app)


def test_a_scenario_that_reads_a_file_is_saved_with_it(dashboard, tmp_path):
    app = dashboard("panel", "What if")
    put(app, "text_input", "Liquidity", "5")
    zipfile.ZipFile(io.BytesIO(_with_its_data(changed_run(app).plan.source))).extractall(tmp_path)
    assert msrlab.run(tmp_path / "changed" / "scenario.toml").summary == changed_run(app).summary
