import numpy as np
from pytest import approx

import msrlab
from tests.making import scenario


def test_the_shipped_study_shows_what_it_says():
    study = msrlab.study("venues", workers=1)
    cells, runs = study.summary["cells"], study.runs
    error, subsidy, moved = (
        [cell["metrics"][name]["mean"] for cell in cells]
        for name in ("abs_error", "maker_loss", "distortion")
    )
    assert subsidy[2] == approx(0, abs=1e-9) and min(subsidy[:2]) > 10
    assert error[2] < 0.6 * min(error[:2]) and moved[5] < 0.5 * min(moved[3:5])
    # What 60 shares gain from the error that was already there is noise: by symmetry its mean is 0.
    cost = (runs.attacker_cost - 60 * (runs.error - runs.distortion)).groupby(runs.cell).mean()
    assert [cost[cell] / moved[cell] for cell in (3, 4, 5)] == approx([30, 30, 37.4], rel=0.05)
    assert [cell["metrics"]["error_maker"]["runs"] for cell in cells[:3]] == [300, 0, 0]


def test_a_run_and_its_study_count_a_books_fills_once():
    traders = [{"belief": [p, 1 - p], "risk_tolerance": 100} for p in (0.3, 0.7)]
    contract = {"name": "swap", "buyer": "a0", "seller": "a1", "unit": 5}
    tables = scenario(traders, duration=10, contracts=[contract], study={"replications": 2})
    study = msrlab.study(tables, 1, overrides={"markets.main.kind": "book"})
    run, row = study.run(0), study.runs.iloc[0]
    assert row["volume"] == approx(run.trades["size"].sum() / 2) and row["volume"] > 0
    assert row["trades"] == run.summary["markets"]["main"]["trades"] == len(run.trades) / 2
    assert f"It had {len(run.trades) // 2} fills" in run._repr_html_() and run.audit() == []
    assert run.summary["business"]["bilateral_share"] == approx(row["bilateral_share"])


def test_three_of_a_pushs_five_points_stay_and_more_with_trust_or_depth():
    """Rasooly and Rozzi's own script gives a mean fixing of 0.5301."""
    cells = msrlab.study("field_push", 1, overrides={"study.replications": 100}).summary["cells"]
    assert cells[0]["metrics"]["fixing"]["mean"] == approx(0.5301, abs=0.001)
    left = np.reshape([cell["metrics"]["distortion"]["mean"] for cell in cells], (3, 3))
    assert np.diff(left, axis=1).min() > 0.002 and np.diff(left, axis=0).max() < -0.002
