"""What figures show, read from their data and from their SVG."""

from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import vl_convert
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab.analysis.history import History
from msrlab.analysis.stepping import Moment, world_at
from msrlab.figures import series, studies
from msrlab.figures.files import as_plot, render
from msrlab.figures.gallery import every_figure, of_run
from msrlab.figures.labels import shortened
from msrlab.figures.quotes import Quotes
from msrlab.figures.ranges import encodings, widened
from tests.dashboard.examples import pair
from tests.studies.making import HONEST, LIMITS, WHALE, study_of

CASES = Path(__file__).parent / "cases"


def figure(run, name, **chosen):
    return next(each for each in of_run(run, **chosen)[name]() if each)


def words(drawn):
    texts = ElementTree.fromstring(render(drawn, "svg")).iterfind(".//{*}text")
    return [" ".join(text.itertext()) for text in texts]


def table(drawn, column):
    return max((rows for rows in drawn.data.values() if column in rows), key=len)


def test_an_exempt_hedger_stands_against_its_own_limit():
    hedger = {"name": "farm", "belief": [0.5, 0.5], "risk_tolerance": 10, "exposure": [-80, 0]}
    punter = {"name": "punter", "belief": [0.01, 0.99], "risk_tolerance": 1000}
    rules = {"position_limit": 10, "hedge_exemption": 0.5}
    run = msrlab.run(pair(agents=[hedger, punter], rules=rules))
    held = figure(run, "positions").data["held"].set_index("agent")
    assert held["position_limit"].to_dict() == {"farm": 10 + 0.5 * 80, "punter": 10}
    assert held["position"].tolist() == approx([50, 10])


def test_positions_say_which_limit_binds():
    said = words(figure(msrlab.run(pair(rules={"loss_limit": 1})), "positions"))
    assert "at the loss limit" in said and not any("no limit" in each for each in said)


@pytest.mark.parametrize(
    ("time", "present"),
    [(1, {"early bird"}), (20, {"early bird", "stayer"}), (70, {"stayer", "latecomer"})],
)
def test_the_triangle_has_only_those_who_are_there(time, present):
    drawn = figure(msrlab.run(CASES / "late_and_leaving.toml").at(time), "triangle")
    assert set(drawn.data["beliefs"]["name"]) == present
    assert drawn.data["sides"]["title"].nunique() == 3
    assert "Republican candidate wins the runoff" in words(drawn)


def test_a_rare_outcomes_ladder_can_be_read():
    rungs = figure(msrlab.run(CASES / "rare.toml"), "ladder").data["rungs"]
    first, *_, last = rungs["text"]
    assert float(first.rstrip("%")) == approx(100 * (0.00002 + 0.0002) / 2)
    steps = rungs[rungs["line"] != ""]["text"].astype(float)
    assert 0.011 + steps.sum() == approx(float(last.rstrip("%")), abs=0.002) != 0.011


def test_a_market_on_a_mean_shows_the_mean():
    drawn = figure(msrlab.run("square_loss"), "quotes")
    assert drawn.data["past"]["value"].iloc[[0, -1]].tolist() == approx([5, 5.7], abs=0.05)
    assert not any("%" in each for each in words(drawn))


def test_payments_are_shown_before_and_after_the_fee():
    run = msrlab.run("protection")
    paid = table(figure(run, "payments"), "line").groupby("line")["value"].agg(list)
    assert paid["After the fee"] == approx(run.deals.filter(like="payoff_").iloc[0].tolist())
    fee = run.summary["contracts"]["cover"]["fee"]
    assert np.subtract(paid["Before the fee"], paid["After the fee"]) == approx([fee] * 3)


def test_meetings_show_what_each_agent_receives():
    run = msrlab.run("bilateral", overrides={"duration": 3})
    paid = table(figure(run, "payments"), "line").groupby("line")["value"].agg(list)
    for name, agent in run.summary["agents"].items():
        assert paid[name] == approx(agent["payoff"]) and any(agent["payoff"])


def test_long_talks_keep_their_opening_and_last_offers():
    slow = {
        "contracts.comparison.deadline": 200,
        "contracts.comparison.patience": [1, 1],
        "duration": 400,
    }
    run = msrlab.run("haggling", overrides=slow)
    shown, made = table(figure(run, "offers"), "fee")["fee"].tolist(), run.offers["fee"].tolist()
    assert len(shown) < len(made) and shown[:2] == made[:2] and shown[-1] == made[-1]


@pytest.mark.parametrize("count", [9, 30])
def test_no_two_agents_in_a_series_share_a_colour(count):
    drawn = series.cash({"rounds": 1, "cash": {f"a{n}": [1, 1 + n] for n in range(count)}})
    (scale,) = (coded["color"]["scale"] for coded, _ in encodings(drawn.spec()) if coded)
    rows = table(drawn, "share")
    assert len(set(scale["range"])) == len(scale["domain"]) == rows["agent"].nunique() >= 9
    assert rows.groupby("round")["share"].sum().tolist() == approx([1, 1])


@pytest.fixture(scope="module")
def summary():
    vary = LIMITS | {"rules.count_deals": [False, True], "rules.fee": [0, 0.001]}
    return msrlab.study(study_of([HONEST, WHALE], replications=2, vary=vary), 1).summary


def text_boxes(scene, names):
    """Roughly where Vega itself has put the frontier's labels."""
    if scene.get("marktype") == "text" and scene.get("role") == "mark":
        for item in scene["items"]:
            length, x = 6 * len(item["text"]), item["x"] + item.get("dx", 0)
            left = x - length if item["align"] == "right" else x
            names.append((item["text"], left, left + length, item["y"] + item.get("dy", 0)))
    for item in scene.get("items", []):
        text_boxes(item, names)
    return names


@pytest.mark.parametrize("width", [240, 450, 800])
def test_the_frontier_names_every_cell_and_overprints_none(summary, width):
    spec = studies.frontier(summary).standalone(width=width)
    boxes = text_boxes(vl_convert.vegalite_to_scenegraph(spec)["scenegraph"], [])
    assert len({text for text, *_ in boxes}) == len(boxes) == 2 * len(summary["cells"])
    for (_, left, right, y), (_, start, end, at) in combinations(boxes, 2):
        assert right <= start or end <= left or abs(y - at) >= 13


def test_the_frontier_rings_the_choice_where_a_study_has_one(summary):
    drawn = studies.frontier(summary | {"choice": 3})
    points = table(drawn, "chosen")
    assert points[points["chosen"]]["cell"].tolist() == [summary["cells"][3]["label"]]
    earlier = {key: value for key, value in summary.items() if key != "choice"}
    assert studies.CHOSEN in words(drawn) and studies.CHOSEN not in words(studies.frontier(earlier))


@given(st.lists(st.text("ab ", max_size=12), max_size=6), st.integers(10, 40))
def test_labels_that_differ_still_do_when_shortened(middles, most):
    names = [f"{'same start ' * 4}{middle}{' same end' * 4}" for middle in middles]
    labels = shortened(names, most)
    assert len(set(labels)) == len(names) and all(len(each) <= most + 5 for each in labels)


def test_a_label_keeps_the_word_that_tells_it_apart():
    names = [f"The limit on positions is {n} shares for each account" for n in (20, 100)]
    first, second = shortened(names, 24)
    assert "20" in first and "100" in second
    cells = [f"position_limit {n}, count_deals {b}" for n in (20, 100) for b in ("false", "true")]
    assert shortened(cells, 24)[1:3] == ["posit… 20, count… true", "posit… 100, count… false"]


@pytest.mark.parametrize(
    ("values", "ends"),
    [([], (0, 1)), ([-3e-17, 2e-16], (0, 1)), ([-50, -50], (-55, -45)), ([1, 2], (1, 2))],
)
def test_an_axis_has_a_range_however_alike_its_values(values, ends):
    assert widened(values) == approx(ends)


def test_names_stay_text_and_tooltips_are_in_words():
    odd = ["<script>alert(1)</script>", "a\x1b\"'] + b\\", "long & " * 20]
    agent = {"name": odd[0], "belief": [0.6, 0.3, 0.1], "risk_tolerance": 50, "times": [1]}
    run = msrlab.run(pair(event={"outcomes": odd}, agents=[agent]))
    for drawn in every_figure(of_run(run, outcome=odd[1])):
        assert b"<script" not in render(drawn, "svg") and drawn.title in words(drawn)
        tips = [tip for coded, _ in encodings(drawn.spec()) for tip in coded.get("tooltip", [])]
        assert tips and all(tip["title"][0].isupper() for tip in tips)
        as_plot(drawn).to_dict()  # It raises unless the schema is met.
    assert "Quote for a\\x1b\"'] + b\\" in words(figure(run, "quotes", outcome=odd[1]))
    assert "<script" not in run._repr_html_() and "&lt;script" in run._repr_html_()


def test_between_trades_that_share_a_time_the_line_ends_on_the_quote_then():
    twins = [{"belief": [p, 1 - p], "risk_tolerance": 100, "times": [5]} for p in (0.8, 0.1)]
    run = msrlab.run(pair(agents=[twin | {"name": f"t{n}"} for n, twin in enumerate(twins)]))
    drawn = Quotes(History(run, 0), [0]).over_time(world_at(run.world, run.paths, Moment(5, 1)))
    assert drawn.data["past"]["value"].tolist() == approx(run.quotes["quote_yes"][:2].tolist())
