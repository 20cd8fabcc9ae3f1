import pytest

import msrlab
from tests.dashboard.pages import charts_of, text_of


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
