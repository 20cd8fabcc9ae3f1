from pytest import approx

import msrlab
from tests.dashboard.pages import charts_of, tab_of, text_of


def control(controls, label):
    return next(each for each in controls if label in each.label)


def test_a_table_opens_on_its_scores_calibration_and_account(dashboard):
    app, scores = dashboard("rain"), msrlab.score("rain", "rained")
    assert "careful 365 0.1693 1 +29%" in text_of(app)
    assert "names careful as the better informed, at an error rate of 1% over 15" in text_of(app)
    calibration, account = (chart["datasets"].values() for chart in charts_of(app))
    assert max(map(len, calibration)) == len(
        scores.calibration.query("~forecaster.str.endswith('pool')")
    )
    drawn = max(account, key=len).payment
    assert drawn.tolist() == approx(scores.account("careful", "bold").bits.tolist())
    control(app.selectbox, "Break down").select("season").run()
    assert set(app.dataframe[0].value.group) == {"winter", "spring", "summer", "autumn"}


def test_the_controls_mend_what_a_message_names_and_names_stay_text(dashboard, tmp_path):
    (tmp_path / "f.csv").write_text("q,who,p,y\na,<b>x</b>,0,1\na,bo,-1,1\nb,bo,0.9,1\n")
    app = dashboard(tmp_path / "f.csv")
    assert "looks like a long table" in text_of(app) and not charts_of(app)
    control(app.multiselect, "Question columns").select("q")
    control(app.multiselect, "Probability columns").select("p")
    control(app.selectbox, "Name column").select("who").run()
    assert "row 3, column 'p'" in text_of(app)
    assert "give it to “Values for no forecast”" in text_of(app) and "--" not in text_of(app)
    control(app.multiselect, "Values for no forecast").set_value(["-1"]).run()
    assert not app.exception
    assert "<b>x</b> 1 1.0000" in text_of(app)
    assert "have no question in common" in text_of(app)


def test_a_result_that_is_not_plain_is_asked_for_and_kept(dashboard, tmp_path):
    (path := tmp_path / "f.csv").write_text("q,outcome,Ann,Pundit\na,1,0.8,0\nb,0,0.4,1\n")
    app = dashboard(path)
    assert "It may be outcome or Pundit." in text_of(app) and not charts_of(app)
    control(app.multiselect, "Result column").select("outcome").run()
    assert "Ann 2 0.1000" in text_of(dashboard(path, tab=tab_of(app).token))


def test_a_plain_result_is_found_in_any_column(dashboard, tmp_path):
    (path := tmp_path / "f.csv").write_text("q,rained,Ann,Bo\na,yes,0.8,0.1\nb,no,0.4,1\n")
    assert "Ann 2 0.1000" in text_of(dashboard(path))


def test_renewals_open_on_the_wait(dashboard):
    app = dashboard("how_long")
    assert "Mean renewals 35.00 Median 29 Still waiting after 60 11.33%" in text_of(app)
    assert len(charts_of(app)) == 1
