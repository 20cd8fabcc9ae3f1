"""What holds for every chart of every view."""

import re

import pytest
from pytest import approx

import msrlab
from msrlab.dashboard.views import VIEWS
from tests.dashboard.examples import many_outcomes, pair
from tests.dashboard.pages import charts_of, control, go_to, text_of, turn_to
from tests.fitting.made_up import COLUMNS, Known
from tests.studies.making import HONEST, LIMITS, WHALE, everything, study_of

KEYS = ("color", "fill", "shape", "strokeDash", "opacity")
UNIT = re.compile(r"\S \(.+\)")
# Each subject's views, and how many charts each draws. What if has a rule changed.
CASES = {
    "hedger": {"Replay": 2, "Why this quote": 3, "Traders": 3, "What if": 2, "Take a seat": 1},
    "fifty": {"Replay": 3, "Traders": 4},
    "kelly_series": {"Series": 2},
    "haggling": {"Contracts": 2},
    "bilateral": {"Contracts": 2},
    "study": {"Studies": 3},
    "fit": {"Fit": 3},
    "rain": {"Forecasters": 2},
    "how_long": {"Forecasters": 1},
}


def channels(spec, *names):
    """Those that draw a field, in any layer."""
    found = [spec.get("encoding", {}).get(name, {}) for name in names]
    below = [each for layer in spec.get("layer", []) for each in channels(layer, *names)]
    return [each for each in found if "field" in each] + below


def placed(chart, side):
    """Without those that are given in pixels."""
    return [each for each in channels(chart, side) if each.get("scale", {}) is not None]


def faults(chart):
    if all(key.get("legend", {}) is None for key in channels(chart, *KEYS)):
        yield "no legend"
    if "sides" in chart["datasets"]:  # The triangle.
        titles = chart["datasets"]["sides"]["title"]
        drawn = [each for each in channels(chart, "text") if each["field"] == "title"]
        if not len(drawn) == titles.nunique() == titles.str.contains(UNIT).sum() == 3:
            yield "a side without a title"
        return
    for side in "xy":
        axes = [each for each in placed(chart, side) if each.get("axis", {}) is not None]
        if not axes or not all(each.get("title") for each in axes):
            yield f"no title on {side}"
        elif any(e["type"] == "quantitative" and not UNIT.search(e["title"]) for e in axes):
            yield f"no unit on {side}"


def turn_and_change(app, view):
    turn_to(app, view)
    if view == "Take a seat":
        control(app, "button", "Take the seat").click().run()
    if view == "What if":
        control(app, "text_input", "Position limit").set_value("500").run()
    return app


def test_the_cases_cover_every_view():
    assert {view for views in CASES.values() for view in views} == {view.title for view in VIEWS}


@pytest.mark.parametrize("case", CASES)
def test_every_chart_has_titled_axes_with_units_and_a_legend(dashboard, tmp_path, case):
    subject = many_outcomes(50) if case == "fifty" else case
    if case == "study":
        subject = tmp_path / "out"
        msrlab.study(
            everything(),
            1,
            overrides={"study.attack": None, "study.replications": 120},
            out=subject,
        )
    if case == "fit":
        subject, log = tmp_path / "out", Known(trust=0.5, traders=10, trades=30).log(12, seed=0)
        msrlab.fit(log, liquidity=50, out=subject, **COLUMNS)
    app = dashboard(subject)
    for view, count in CASES[case].items():
        charts = charts_of(turn_and_change(app, view))
        assert [list(faults(chart)) for chart in charts] == [[]] * count, view


def domain(chart, side):
    """None where the data set it. Every layer must agree."""
    first, *others = (each.get("scale", {}).get("domain") for each in placed(chart, side))
    assert all(other == first for other in others)
    return first


def test_a_run_in_which_nothing_moves_has_a_range_on_every_axis(dashboard):
    app = dashboard(pair(agents=[HONEST]))
    quotes, positions = charts_of(app)
    assert domain(quotes, "y") == approx([0.45, 0.55]) and quotes["datasets"]["labels"].empty
    assert domain(positions, "x") == [0, 1]
    assert domain(charts_of(turn_to(app, "Why this quote"))[1], "y") == [0, 0.01]
    assert [domain(c, "y") for c in charts_of(turn_to(app, "Traders"))] == [
        [0, 0.5],
        [0, 1],
        [0, 1],
    ]
    assert "Every member has the same gain, 0." in text_of(app)
    assert domain(charts_of(turn_and_change(app, "What if"))[1], "y") == [0, 0.01]


def test_an_axis_follows_its_data_once_they_differ(dashboard):
    app = dashboard(pair())
    assert domain(charts_of(go_to(app, 0.0))[1], "x") == [0, 1]
    assert domain(charts_of(go_to(app, 3.0))[1], "x") is None


def test_a_study_of_zeros_has_ranges_and_names_each_cell_at_its_one_spot(dashboard, tmp_path):
    idle = study_of([HONEST, WHALE | {"push_to": 0.5}], replications=3, vary=LIMITS)
    msrlab.study(idle, 1, out=tmp_path / "out")
    frontier, metric = charts_of(dashboard(tmp_path / "out"))
    assert domain(frontier, "x") == domain(frontier, "y") == domain(metric, "x") == [0, 1]
    (labels,) = (rows["label"] for rows in frontier["datasets"].values() if "label" in rows)
    assert {"position_limit 50", "position_limit inf"} <= set(labels)
