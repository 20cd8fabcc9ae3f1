"""Replay, Why this quote and Traders."""

import json
import math

import pytest
from pytest import approx

from msrlab.analysis.moment import latest_trades
from msrlab.dashboard import cursor
from msrlab.figures.colours import outcome_colours
from tests.dashboard.examples import ODD_NAMES, eventful, many_outcomes, oddly_named, pair
from tests.dashboard.pages import charts_of, control, data_of, text_of, turn_to

VIEWS = ["Replay", "Why this quote", "Traders", "What if"]


def time_of(app):
    return data_of(app, "cursor")["time"][0]


def test_the_opening_replay_shows_a_quote_far_from_the_mean(dashboard):
    assert "Quote for yes 95.2% Mean belief 89.5% Geometric pool 95.2%" in text_of(dashboard())


def test_scrubbing_shows_the_market_as_it_stood(dashboard):
    app = dashboard(pair(rules={"position_limit": 1000}))
    app.slider(key="time").set_value(3.0).run()
    assert "Quote for yes 66.7%" in text_of(app)
    assert "bob" not in text_of(app)
    assert data_of(app, "past").iloc[-1][["time", "value"]].tolist() == approx([3, 2 / 3])
    held = data_of(app, "held")
    assert held["position"].tolist() == approx([100 * math.log(2), 0])
    assert held["position_limit"].tolist() == [1000, 1000]


def test_a_tiny_trade_is_not_shown_as_one_of_no_shares(dashboard):
    assert "<0.0001" in text_of(dashboard("slow_push"))


def test_steps_go_from_event_to_event_and_from_trade_to_trade(dashboard):
    app, seen = dashboard(eventful()), []
    for key in ("previous-event", "previous-trade", "previous-trade", "next-event"):
        seen.append(time_of(app.button(key=key).click().run()))
    assert seen == [18, 16, 12, 15]


def test_playback_follows_the_clock_at_its_speed_and_stops_at_the_end(dashboard, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(cursor, "monotonic", lambda: clock[0])
    monkeypatch.setattr(cursor, "SECONDS_A_RUN", 4)
    app = dashboard(pair())
    assert time_of(app.button(key="play").click().run()) == 0
    clock[0] += 1
    assert time_of(app.run()) == 5
    clock[0] += 1
    assert time_of(app.selectbox(key="speed").set_value(4.0).run()) == 20
    assert app.button(key="play").label == "Play"


def test_a_browser_that_lags_does_not_stop_playback_but_a_scrub_does(dashboard, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(cursor, "monotonic", lambda: clock[0])
    app = dashboard(pair(duration=30))
    app.button(key="play").click().run()
    for stale in (30.0, 0.0, 30.0):  # The first is where the slider stood before Play.
        clock[0] += 1
        assert time_of(app.slider(key="time").set_value(stale).run()) == clock[0]
    assert time_of(app.slider(key="time").set_value(17.0).run()) == 17
    assert app.button(key="play").label == "Play"


def test_the_run_without_the_attacker_is_made_only_when_asked_for(dashboard):
    app = dashboard(eventful())
    assert "without_attackers" not in vars(app.session_state["subject"].run)
    assert {"News", "Attack", "Halt", "Fixing"} <= set(data_of(app, "lanes")["kind"])
    control(app, "toggle", "Without the attack").set_value(True).run()
    assert data_of(app, "calm")["value"].max() < 0.6
    assert data_of(app, "past")["value"].max() == approx(0.8)


def test_the_ladder_walks_from_the_mean_belief_to_the_quote(dashboard):
    app = dashboard(view="Why this quote")
    assert "The largest step is pooling, +5.7 points" in text_of(app)
    assert data_of(app, "rungs")["text"].tolist()[:3] == ["89.5%", "+5.7", "95.2%"]
    assert data_of(app, "steps")["line"].nunique() == 6


def test_three_outcomes_get_a_triangle(dashboard):
    app = dashboard("hedger", "Why this quote")
    beliefs = data_of(app, "beliefs").set_index("name")
    assert beliefs.loc["fund", ["first", "second", "third"]].tolist() == approx([0.6, 0.3, 0.1])
    assert {"Geometric pool", "State price", "Quote"} <= set(data_of(app, "prices")["line"])


def test_a_hedger_ends_with_less_at_stake(dashboard):
    app = dashboard("hedger", "Traders")
    frost = data_of(app, "money").query("outcome == 'frost'")["value"].tolist()
    assert frost[0] == -6000 < frost[1]
    control(app, "selectbox", "Agent").set_value("fund").run()
    assert "mild 60.0%" in text_of(app)


NOISE = {"name": "noise", "strategy": "noise", "size": 1, "count": 3}
NEUTRAL = {"name": "bold", "belief": [0.7, 0.3], "risk_tolerance": math.inf}
KELLY = {"name": "bettor", "strategy": "kelly", "belief": [0.7, 0.3], "cash": 100}
ON_THE_MEAN = pair(
    event={"outcomes": [0, 10], "truth": [0.5, 0.5]},
    markets=[{"name": "main", "kind": "square_loss", "liquidity": 100}],
)


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        (pair(agents=[NOISE]), "No utility trader"),
        (pair(agents=[NEUTRAL]), "risk-neutral"),
        (pair(agents=[KELLY]), "weighted by wealth"),
        (ON_THE_MEAN, "prices only the mean"),
        (pair(markets=[]), "[[markets]]"),
        (pair(agents=[]), "No utility trader"),
    ],
)
def test_what_is_undefined_is_said_in_words(dashboard, scenario, said):
    app = dashboard(scenario)
    assert [said in text_of(turn_to(app, view)) for view in VIEWS][:2] == [True, True]


def test_both_sides_of_a_fill_at_a_book_show_its_price(dashboard):
    app = dashboard(pair(markets=[{"name": "main", "kind": "book"}]))
    subject = app.session_state["subject"]
    taker, resting = latest_trades(subject.run.world, subject.history(0), 2)["quote"]
    assert taker + resting == approx(1)
    assert "last price" in text_of(turn_to(app, "Why this quote"))


def test_fifty_outcomes_make_one_line_and_a_profile(dashboard):
    app = dashboard(many_outcomes(50))
    assert data_of(app, "past")["outcome"].nunique() == 1
    assert data_of(app, "now")["outcome"].nunique() == 50
    assert data_of(turn_to(app, "Traders"), "gains")["members"].sum() == 20


def test_any_of_fifty_outcomes_can_be_drawn_and_the_rest_are_owned_up_to(dashboard):
    app = dashboard(many_outcomes(50))
    assert "The lines show 1 of 50 outcomes" in text_of(app)
    menu = control(app, "multiselect", "Outcomes")
    assert menu.options == [f"o{k}" for k in range(50)]
    colours = outcome_colours(app.session_state["subject"].run.summary)
    alike = [name for name in colours if colours[name] == colours["o49"]][-6:]
    menu.set_value(alike).run()
    assert "The lines show 6 of 50 outcomes" in text_of(app)
    assert set(data_of(app, "past")["outcome"]) == set(alike)
    scale = next(e["color"]["scale"] for e in encodings(charts_of(app)[0]) if "color" in e)
    assert scale["domain"] == alike and len(set(scale["range"])) == 6
    assert scale["range"][0] == colours["o49"]


def test_an_unlikely_outcome_that_is_chosen_joins_the_bars(dashboard):
    app = dashboard(many_outcomes(130))
    unlikely = min({f"o{k}" for k in range(130)} - set(data_of(app, "now")["outcome"]))
    control(app, "multiselect", "Outcomes").set_value([unlikely]).run()
    assert unlikely in set(data_of(app, "now")["outcome"])
    assert "The bars show the outcomes chosen and the 120 likeliest" in text_of(app)


def encodings(spec):
    yield spec.get("encoding", {})
    for layer in spec.get("layer", []):
        yield from encodings(layer)


def test_axes_have_titles_and_an_outcome_keeps_its_colour(dashboard):
    app, colours = dashboard("hedger"), set()
    for view in VIEWS:
        for encoding in (e for chart in charts_of(turn_to(app, view)) for e in encodings(chart)):
            for axis in (encoding.get(side, {}) for side in "xy"):
                if axis.get("type") == "quantitative" and axis.get("axis"):
                    assert axis["title"].count("(") == 1  # Its unit.
            if (colour := encoding.get("color", {})).get("field") == "outcome":
                colours |= set(
                    zip(colour["scale"]["domain"], colour["scale"]["range"], strict=True)
                )
    assert len(colours) == len(dict(colours)) == len({shade for _, shade in colours}) == 3


def test_names_never_reach_markdown_or_a_charts_code(dashboard):
    app = dashboard(oddly_named())
    for view in VIEWS:
        turn_to(app, view)
        assert all(name in text_of(app) for name in ODD_NAMES[:2])
        read = [getattr(getattr(e, "proto", None), "label", "") for e in app.main]
        read += [e.value for kind in ("markdown", "caption", "info") for e in app.get(kind)]
        for encoding in (e for chart in charts_of(app) for e in encodings(chart)):
            read += [c.get("field", "") for c in encoding.values() if isinstance(c, dict)]
        assert not any(name in json.dumps(read) for name in ODD_NAMES)
