import pytest
import tomli_w

import msrlab
from tests.dashboard.examples import pair
from tests.dashboard.pages import charts_of, data_of, text_of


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


@pytest.mark.parametrize("subject", ["rain", "how_long"])
def test_a_view_with_nothing_to_show_says_what_would_fill_it(dashboard, subject):
    assert "[[markets]]" in text_of(dashboard(subject, "Replay"))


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
    said = upload(app, scenario)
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
