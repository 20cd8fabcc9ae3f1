"""A run saved in format 1. Every later release must open it, so it is never regenerated."""

from pathlib import Path

from pytest import approx

import msrlab

FOLDER = Path(__file__).with_name("format_1")


def test_it_opens_whole():
    run = msrlab.load(FOLDER)
    assert run.summary["outcome"] == "hold"
    assert run.summary["markets"]["rate"]["fixing"] == approx([0.31933494, 0.54100855, 0.13965651])
    assert run.summary["contracts"]["swap"]["fee"] == approx(-1.88380956)
    assert (len(run.trades), len(run.quotes), len(run.deals), len(run.offers)) == (40, 42, 1, 1)
    assert run.trades["cost"].sum() == approx(220.33557508)
    assert run.agents["member"][2] == "inflation model"


def test_it_replays_and_passes_the_audit(command):
    midway = msrlab.load(FOLDER).at(2.5).summary
    assert midway["markets"]["rate"]["quote"] == approx([0.27050629, 0.63994256, 0.08955115])
    assert midway["agents"]["bank"]["gain"] == approx(32.60082258)
    assert command("audit", FOLDER).returncode == 0
