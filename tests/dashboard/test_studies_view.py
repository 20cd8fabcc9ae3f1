"""The Studies view."""

from pytest import approx

import msrlab
from tests.dashboard.pages import charts_of, control, tab_of, text_of, turn_to
from tests.studies.making import DRAWN, LIMITS, WHALE, everything, study_of
from tests.studies.test_equilibrium import inspection


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def drawn(chart, column):
    return max((rows for rows in chart["datasets"].values() if column in rows), key=len)[column]


def test_a_saved_study_shows_its_frontier_and_replays_any_run(dashboard, tmp_path):
    study = msrlab.study(
        everything(),
        1,
        overrides={"study.attack": None, "study.replications": 120},
        out=tmp_path / "out",
    )
    app = dashboard(tmp_path / "out")
    frontier, metric, _ = charts_of(app)
    assert drawn(frontier, "x").tolist() == approx(sorted(100 * study.cells.distortion))
    assert drawn(metric, "high").tolist() == approx((100 * study.cells.distortion_high).tolist())
    next(box for box in app.selectbox if box.label == "Cell").select_index(1)
    app.number_input[0].set_value(2).run()
    press(app, "Replay this run")
    (row,) = study.runs.query("cell == 1 and replication == 2").itertuples()
    assert f"seed {row.seed}" in text_of(app) and f"Fixing {row.fixing:.1%}" in text_of(app)
    press(app, "Study")
    assert "The frontier" in text_of(app) and control(app, "selectbox", "Cell").value == 1


def test_a_scenarios_study_runs_when_asked(dashboard):
    app = dashboard(study_of([DRAWN, WHALE], replications=5, vary=LIMITS), "Studies")
    assert "2 cells of 5 runs" in text_of(app) and not charts_of(app)
    press(app, "Run the study")
    turn_to(app, "Replay")
    tab_of(app).work.job.result.result()
    turn_to(app, "Studies")
    assert len(charts_of(app)) == 2 and "Assumptions" in text_of(app)


def test_an_equilibrium_is_shown_beside_the_attackers_own_reply(dashboard, tmp_path):
    made = inspection(replications=8, vary={"agents.watcher.visit_cost": [5, 50]})
    msrlab.study(made, 1, out=tmp_path / "out")
    text = text_of(dashboard(tmp_path / "out"))
    for words in ("What each party chose", "round in a circle", "If only the attacker adapts, the"):
        assert words in text
