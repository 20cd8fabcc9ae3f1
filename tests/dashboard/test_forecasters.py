from pytest import approx

import msrlab
from tests.dashboard.pages import charts_of, text_of


def control(controls, label):
    return next(each for each in controls if label in each.label)


def test_a_table_opens_on_its_scores_calibration_and_account(dashboard):
    app, scores = dashboard("rain"), msrlab.score("rain", "rained")
    assert "careful 365 0.1693 3" in text_of(app)
    assert "names careful as the better informed, at an error rate of 1% over 15" in text_of(app)
    calibration, account = (chart["datasets"].values() for chart in charts_of(app))
    assert max(map(len, calibration)) == len(
        scores.calibration.query("~forecaster.str.endswith('pool')")
    )
    drawn = max(account, key=len).payment
    assert drawn.tolist() == approx(scores.account("careful", "bold").bits.tolist())
    control(app.selectbox, "--by").select("season").run()
    assert set(app.dataframe[0].value.group) == {"winter", "spring", "summer", "autumn"}


def test_the_controls_mend_what_a_message_names_and_names_stay_text(dashboard, tmp_path):
    (tmp_path / "f.csv").write_text("q,who,p,y\na,<b>x</b>,0,1\na,bo,-1,1\nb,bo,0.9,1\n")
    app = dashboard(tmp_path / "f.csv")
    assert "row 3, column 'p'" in text_of(app)
    control(app.text_input, "--missing").set_value("-1")
    control(app.multiselect, "--question").select("q")
    control(app.multiselect, "--probability").select("p")
    control(app.selectbox, "--forecaster").select("who").run()
    assert not app.exception
    assert "<b>x</b> 1 1.0000 2" in text_of(app)
    assert "have no question in common" in text_of(app)


def test_renewals_open_on_the_wait(dashboard):
    app = dashboard("how_long")
    assert "Mean renewals 35.00 Median 29 Still waiting after 60 11.33%" in text_of(app)
    assert len(charts_of(app)) == 1
