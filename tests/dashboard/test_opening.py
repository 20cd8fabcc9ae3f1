import os

import pytest
import tomli_w

import msrlab
from tests.dashboard.examples import pair
from tests.dashboard.pages import charts_of, control, data_of, player_of, tab_of, text_of, turn_to


def test_it_opens_on_a_captioned_scenario_already_drawn(dashboard):
    app = dashboard()
    assert "A quote is not a consensus" in text_of(app)
    assert "89.5%" in text_of(app)
    assert charts_of(app)


def test_a_saved_run_is_drawn(dashboard, tmp_path):
    msrlab.run("hedger").save(tmp_path / "saved")
    app = dashboard(tmp_path / "saved")
    assert "Hedging pulls" in text_of(app)
    assert charts_of(app)


def test_a_bad_scenario_shows_the_command_lines_message(dashboard, tmp_path):
    path = tmp_path / "bad.toml"
    path.write_text('duration = 1\n[event]\noutcomes = ["a", "b"]\n[rules]\nfe = 1\n')
    with pytest.raises(msrlab.InputError) as refusal:
        msrlab.run(path)
    assert f"Error: {refusal.value}" in text_of(dashboard(path))


def upload(app, scenario):
    app.file_uploader[0].set_value(("mine.toml", tomli_w.dumps(scenario).encode(), "text/plain"))
    return text_of(app.run())


def test_an_upload_takes_the_place_of_what_was_open(dashboard):
    app = dashboard("hedger", "Traders")
    assert "mine.toml" in upload(app, pair())
    assert data_of(app, "cursor")["time"][0] == 20


def test_an_upload_reads_no_file_that_the_same_scenario_reads_by_its_path(dashboard, tmp_path):
    (table := tmp_path / "beliefs.csv").write_text("who,p\nzed,0.7\n")
    forecasts = {"file": str(table), "forecaster": "who", "probability": "p"}
    scenario = pair(agents=[{"name": "panel", "forecasts": forecasts, "risk_tolerance": 9}])
    app = dashboard(scenario)
    assert "zed" in text_of(app)
    said = upload(dashboard(pair()), scenario)
    assert "cannot read" in said and "zed" not in said


def test_an_upload_loads_no_code(dashboard, tmp_path):
    (code := tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    said = upload(dashboard(pair()), pair(agents=[{"name": "a", "strategy": str(code)}]))
    assert "there is no strategy" in said
    assert not (tmp_path / "ran").exists()


def test_an_edited_file_is_read_again(dashboard, tmp_path):
    (path := tmp_path / "mine.toml").write_text(tomli_w.dumps(pair(title="Draft")))
    app = dashboard(path)
    path.write_text(tomli_w.dumps(pair(title="Final")))
    assert "Final" in text_of(app.run())


def by_path(app, text):
    control(app, "text_input", "The path of a file or a saved folder").set_value(text)
    return text_of(control(app, "button", "Open this path").click().run())


def rewrite(path, text):
    path.write_text(text)
    os.utime(path, ns=(0, len(text)))  # Two writes may fall in one tick of the clock.


def test_a_path_opens_as_it_is_pasted_and_again_once_it_is_mended(dashboard, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    app = dashboard(pair(title="First"))
    rewrite(tmp_path / "my file.toml", "duration = ")
    said = by_path(app, '"~/my file.toml" ')
    assert "is not valid TOML" in said and "First" in said
    rewrite(tmp_path / "my file.toml", tomli_w.dumps(pair(title="Second")))
    said = by_path(app, '"~/my file.toml" ')
    assert "Error" not in said and "Second" in said


def test_changes_outlast_a_fault_in_the_file_and_apply_to_the_next_version(dashboard, tmp_path):
    rewrite(path := tmp_path / "mine.toml", tomli_w.dumps(pair()))
    app = dashboard(path, "What if")
    control(app, "text_input", "Position limit").set_value("5").run()
    control(app, "text_input", "Cash").set_value("9").run()
    control(app, "button", "Add an attacker").click().run()
    rewrite(path, "duration = ")
    assert "is not valid TOML" in text_of(app.run()) and "agents.ann.cash: 9" in text_of(app)
    rewrite(path, tomli_w.dumps(pair(agents=pair()["agents"][1:])))
    assert "do not fit this scenario: agents.ann.cash." in text_of(app.run())
    changed = tab_of(app).trial[1].plan
    assert [group.name for group in changed.groups] == ["bob", "attacker"]
    assert changed.scenario.rules.position_limit == 5 and "Error" not in text_of(app)


def test_changes_can_follow_to_another_scenario(dashboard):
    app = dashboard(pair(), "What if")
    control(app, "text_input", "Position limit").set_value("5").run()
    upload(app, pair(title="Other"))
    control(turn_to(app, "What if"), "button", "Make those changes here").click().run()
    assert control(app, "text_input", "Position limit").value == "5"


def test_a_link_opens_an_example_at_its_view_and_time(dashboard):
    app = dashboard(open="hedger", time="3.5")
    assert "Hedging pulls" in text_of(app) and player_of(app)["label"] == "time 3.5"


@pytest.mark.parametrize(
    "address",
    [{"time": "nan"}, {"time": "-1", "trades": "9" * 30}, {"time": "x"}, {"tab": "unknown"}],
)
def test_nonsense_in_an_address_is_passed_over(dashboard, address):
    assert charts_of(dashboard(pair(), **address))


@pytest.mark.parametrize("address", [{"row": "3"}, {"upload": "mine.toml"}])
def test_a_link_to_what_is_gone_says_so(dashboard, address):
    assert "Error" in text_of(dashboard(pair(), **address))


def test_a_link_reads_no_file_until_asked_and_none_for_visitors(dashboard, tmp_path, monkeypatch):
    (path := tmp_path / "private.toml").write_text(tomli_w.dumps(pair(title="Secret")))
    app = dashboard(open=str(path))
    assert "Secret" not in text_of(app)
    assert "Secret" in text_of(control(app, "button", "Open the file").click().run())
    assert "Secret" in text_of(dashboard(open=str(path), tab=tab_of(app).token))
    monkeypatch.setattr("streamlit.get_option", {"server.address": "192.0.2.1"}.get)
    visitor = dashboard(open=str(path))
    assert "Secret" not in text_of(visitor) and not visitor.button


def test_settings_outlast_a_change_of_view_and_a_copy_of_the_tab_is_its_own(dashboard):
    app = dashboard("slow_push")
    control(app, "toggle", "Without the attack").set_value(True).run()
    turn_to(turn_to(app, "Traders"), "Replay")
    copy = dashboard("slow_push", tab=tab_of(app).token)
    assert control(copy, "toggle", "Without the attack").value
    control(copy, "toggle", "Without the attack").set_value(False).run()
    turn_to(turn_to(app, "Traders"), "Replay")
    assert control(app, "toggle", "Without the attack").value
