"""Figures from Python, the command line and a notebook."""

import ast
import json
import subprocess
import sys

import altair as alt
import pytest
from pytest import approx

import msrlab
from tests.dashboard.examples import pair
from tests.making import ROOT


@pytest.mark.parametrize(
    ("scenario", "name", "title"),
    [
        ("hedger", None, "The quote over time"),
        ("hedger", "triangle", "The probability triangle"),
        ("hedger", "ladder", "From the mean belief to the quote"),
        ("haggling", None, "Bargaining"),
        ("how_long", None, "The wait for evidence"),
    ],
)
def test_a_plot_is_a_valid_altair_chart(scenario, name, title):
    chart = msrlab.run(scenario).plot(name)
    assert isinstance(chart, alt.LayerChart) and chart.to_dict()["title"]["text"] == [title]


@pytest.mark.parametrize("time", [0, 3])
def test_a_run_cut_before_any_event_has_its_figures(time):
    for name in ("quotes", "ladder", "steps", "positions"):
        assert f"time {time}" in msrlab.run(pair()).at(time).plot(name).title.to_json()


def test_a_plot_says_what_it_is_of():
    chart = msrlab.run(pair()).at(3).plot("beliefs", agent="bob")
    assert chart.to_dict()["title"]["subtitle"] == ["Market main, agent bob, time 3"]


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"name": "triangle"}, "no figure 'triangle' here: choose from quotes, ladder"),
        ({"agent": "cy"}, "no agent 'cy' to draw: choose from ann, bob"),
        ({"outcome": "maybe"}, "choose from yes, no"),
        ({"contract": "cover"}, "there is none"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_what_can(asked, said):
    with pytest.raises(msrlab.InputError, match=said):
        msrlab.run(pair()).plot(**asked)


def test_the_ladders_points_lead_from_the_mean_belief_to_the_quote():
    run = msrlab.run(pair(rules={"position_limit": 50}))
    steps = run.ladder[run.ladder["outcome"] == "yes"]
    assert steps["before"].tolist() == approx([0.6, *steps["after"][:-1]])
    assert 60 + steps["points"].sum() == approx(100 * run.quotes["quote_yes"].iloc[-1])
    assert msrlab.run("haggling").ladder.empty


@pytest.mark.parametrize(("form", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_the_command_writes_the_figures_of_a_saved_run(command, tmp_path, form, start):
    msrlab.run("haggling").save(tmp_path / "run")
    done = command("plot", tmp_path / "run", "--out", tmp_path / "out", "--format", form)
    files = sorted((tmp_path / "out").iterdir())
    assert sorted(done.stdout.splitlines()) == list(map(str, files))
    assert any(file.name.startswith("offers_contract-comparison_time-") for file in files)
    assert all(file.read_bytes().startswith(start) for file in files)


def test_the_command_draws_a_study_of_the_first_format(command, tmp_path):
    done = command("plot", ROOT / "tests/studies/format_1", "--out", tmp_path)
    assert done.returncode == 0 and list(tmp_path.glob("frontier_*.svg"))


def test_the_command_refuses_a_file_for_its_folder(command, tmp_path):
    (tmp_path / "notes").write_text("mine")
    done = command("plot", "how_long", "--out", tmp_path / "notes")
    assert done.returncode == 2 and "cannot be written" in done.stderr
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_run_does_not_wait_for_altair():
    program = (
        "import sys; from msrlab.cli.app import app; app(['run', 'hedger'], standalone_mode=False);"
        "sys.exit('altair' in sys.modules or 'vl_convert' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_the_notebook_runs_and_each_cell_shows_something_offline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells, names = json.loads((ROOT / "docs/tour.ipynb").read_bytes())["cells"], {}
    for source in ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
        *steps, last = map(ast.unparse, ast.parse(source).body)
        exec("\n".join(steps), names)
        shown = eval(last, names)
        if isinstance(shown, alt.LayerChart):
            assert shown._repr_mimebundle_()["image/svg+xml"].count("<text") > 5
        else:
            assert len(page := shown._repr_html_()) > 500 and "http" not in page
    assert "What the hedge did" in (tmp_path / "exposure.svg").read_text("utf-8")
