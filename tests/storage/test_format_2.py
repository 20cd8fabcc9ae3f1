"""Results saved in format 2. Every later release must open them, so they are never regenerated."""

from pathlib import Path

from pytest import approx

import msrlab

HERE = Path(__file__).parent


def test_a_run_opens_replays_and_passes_the_audit():
    run = msrlab.load(HERE / "format_2")
    assert run.summary["markets"]["rate"]["fixing"] == approx([0.27469707, 0.49208829, 0.23321464])
    assert (run.summary["fees"], len(run.trades), len(run.deals)) == approx((4.74557698, 33, 1))
    midway = run.at(2.5).summary
    assert midway["markets"]["rate"]["quote"] == approx([0.23494347, 0.55657254, 0.20848399])
    assert midway["agents"]["bank"]["gain"] == approx(25.93672447)
    assert run.audit() == []


def test_a_run_with_early_results_opens_and_passes_the_audit():
    run = msrlab.load(HERE / "format_2_questions")
    assert (run.summary["outcome"], len(run.trades)) == ("held & held & held", 1134)
    assert run.at(run.time).summary["markets"]["june"]["fixing"][0] == approx(0.57269965)
    assert run.audit() == []


def test_a_study_opens_and_repeats_its_rows():
    study = msrlab.load(HERE.parent / "studies" / "format_2")
    assert study.cells.attacker_gain.tolist() == approx([45.8908, 109.1246], rel=1e-4)
    assert study.cells.chosen.tolist() == [True, False]
    assert study.run(15).attack["attackers"]["whale"]["gain"] == approx(109.1246, rel=1e-4)
