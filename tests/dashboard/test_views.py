"""Replay, Why this quote and Traders."""

import json
import math

import pytest
from pytest import approx

import msrlab
from msrlab.analysis.moment import latest_trades
from msrlab.figures.colours import outcome_colours
from tests.dashboard.examples import (
    ODD_NAMES,
    eventful,
    many_outcomes,
    oddly_named,
    pair,
    two_markets,
)
from tests.dashboard.pages import (
    charts_of,
    control,
    data_of,
    go_to,
    player_of,
    tab_of,
    text_of,
    turn_to,
    views_of,
)

VIEWS = ["Replay", "Why this quote", "Traders", "What if", "Take a seat"]


def test_the_opening_replay_shows_a_quote_far_from_the_mean(dashboard):
    assert "Quote for yes 95.2% Mean belief 89.5% Geometric pool 95.2%" in text_of(dashboard())


def test_scrubbing_shows_the_market_as_it_stood(dashboard):
    app = dashboard(pair(rules={"position_limit": 1000}))
    go_to(app, 3.0)
    assert "Quote for yes 66.7%" in text_of(app)
    assert "bob" not in text_of(app)
    assert data_of(app, "past").iloc[-1][["time", "value"]].tolist() == approx([3, 2 / 3])
    held = data_of(app, "held")
    assert held["position"].tolist() == approx([100 * math.log(2), 0])
    assert held["position_limit"].tolist() == [1000, 1000]


def test_a_tiny_trade_is_not_shown_as_one_of_no_shares(dashboard):
    assert "<0.0001" in text_of(dashboard("slow_push"))


def test_the_run_without_the_attacker_is_made_only_when_asked_for(dashboard):
    app = dashboard(eventful())
    assert "without_attackers" not in vars(tab_of(app).subject.run)
    assert {"News", "Attack", "Halt", "Fixing"} <= set(data_of(app, "lanes")["kind"])
    control(app, "toggle", "Without the attack").set_value(True).run()
    assert data_of(app, "baseline")["value"].max() < 0.6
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
    money = data_of(app, "money").groupby("line", sort=False)["value"]
    before, after = money.max() - money.min()
    assert f"Exposure hedged {1 - after / before:.1%}" in text_of(app)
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
        (pair(agents=[]), "No utility trader"),
    ],
)
def test_what_is_undefined_is_said_in_words(dashboard, scenario, said):
    app = dashboard(scenario)
    assert said in text_of(app) and "Why this quote" not in views_of(app)
    for view in views_of(app):
        turn_to(app, view)


@pytest.mark.parametrize(
    ("subject", "views"),
    [
        ("hedger", VIEWS),
        ("rain", ["Forecasters"]),
        ("how_long", ["Forecasters"]),
        ("haggling", ["Traders", "What if", "Contracts"]),
    ],
)
def test_only_views_with_something_to_show_are_offered(dashboard, subject, views):
    assert views_of(dashboard(subject)) == views


def test_a_market_on_the_mean_quotes_the_mean(dashboard):
    mean = msrlab.run(ON_THE_MEAN).summary["markets"]["main"]["mean"]
    said = text_of(dashboard(ON_THE_MEAN))
    assert f"Quote for the mean {mean:.2f}" in said and "%" not in said.partition("Cut by")[2]
    assert "ann lower" in said and "bob higher" in said
    assert f"Quote {mean:.2f} Fixing" in text_of(dashboard(ON_THE_MEAN, "What if"))


def test_a_sale_is_a_bet_against_what_is_sold(dashboard):
    bear = {"name": "bear", "belief": [0.45, 0.45, 0.1], "risk_tolerance": 100, "times": [1]}
    bull = bear | {"name": "bull", "belief": [0.1, 0.8, 0.1], "times": [2]}
    said = text_of(dashboard(pair(event={"outcomes": ["r", "g", "b"]}, agents=[bear, bull])))
    assert "bear against b" in said and "bull on g" in said


def test_a_rare_outcome_can_be_read(dashboard):
    scenario = pair(markets=[{"name": "main", "liquidity": 100, "opening": [1e-4, 1 - 1e-4]}])
    for agent, chance in zip(scenario["agents"], (2e-5, 2e-4), strict=True):
        agent["belief"] = [chance, 1 - chance]
    app = dashboard(scenario)
    assert "Mean belief 0.011% Geometric pool 0.0063%" in text_of(app)
    assert "The largest step is pooling, -0.0047 points" in text_of(turn_to(app, "Why this quote"))


def test_attacks_are_told_of_in_their_own_market_and_as_joint_work(dashboard):
    whale = {"name": "whale", "strategy": "manipulator", "target": "yes", "stake": 400}
    whale |= {"push_to": 0.8, "markets": ["paris"]}
    minnow = whale | {"name": "minnow", "target": "no", "push_to": 0.6, "budget": 1}
    app = dashboard(two_markets(whale, minnow))
    control(app, "toggle", "Without the attack").set_value(True).run()
    assert "whale, minnow together moved the quote for yes in paris" in text_of(app)
    control(app, "selectbox", "Market").set_value("london").run()
    assert "Nobody attacks the market london" in text_of(app) and "moved" not in text_of(app)


def test_the_time_shown_is_one_at_which_the_figures_hold(dashboard):
    run = msrlab.run("slow_push")
    app = go_to(dashboard("slow_push"), float(run.trades.time[0]))
    shown = run.at(float(player_of(app)["label"].removeprefix("time ")))
    assert len(shown.trades) == 1
    assert f"Quote for yes {shown.summary['markets']['main']['quote'][0]:.1%}" in text_of(app)


def test_both_sides_of_a_fill_at_a_book_show_its_price(dashboard):
    app = dashboard(pair(markets=[{"name": "main", "kind": "book"}]))
    subject = tab_of(app).subject
    taker, resting = latest_trades(subject.run.world, subject.history(0), 2)["quote"]
    assert taker + resting == approx(1)
    assert "last price" in text_of(app)
    assert f"of {len(subject.run.trades) // 2} so far" in text_of(app)
    assert f"Trades {len(subject.run.trades) // 2} " in text_of(turn_to(app, "What if"))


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
    colours = outcome_colours(tab_of(app).subject.run.summary)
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
