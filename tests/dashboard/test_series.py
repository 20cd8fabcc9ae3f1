"""What the views draw, checked without a page."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab.analysis.comparison import quote_difference
from msrlab.analysis.history import POOL, STATE_PRICE, History
from msrlab.analysis.moment import latest_trades
from msrlab.analysis.portrait import gain_histogram, portrait
from msrlab.analysis.thinning import thin
from msrlab.analysis.triangle import placed
from tests.dashboard.examples import eventful, pair


def value_at(rows, time):
    return rows[rows["time"] <= time]["value"].iloc[-1]


@given(st.integers(0, 2**32), st.integers(1, 3000), st.booleans())
def test_thinning_keeps_the_ends_and_the_extremes_of_every_slice(seed, count, tied):
    random = np.random.default_rng(seed)
    time = np.sort(random.integers(0, 5, count) if tied else random.random(count) ** 3)
    values = random.standard_cauchy(count)
    kept = thin(time, values, slices=10)
    assert len(kept) <= 31 and kept[0] == 0 and kept[-1] == count - 1
    slices = np.digitize(time, np.linspace(time[0], time[-1], 11)[1:-1])
    for each in np.unique(slices):
        whole, shown = values[slices == each], values[kept][slices[kept] == each]
        assert (shown.min(), shown.max(), shown[-1]) == (whole.min(), whole.max(), whole[-1])


def test_one_push_among_many_trades_is_drawn():
    crowd = {"name": "crowd", "count": 2000, "belief": [0.5, 0.5], "risk_tolerance": 100}
    whale = {"name": "whale", "strategy": "manipulator", "target": "yes", "stake": 1}
    noise = {"name": "noise", "strategy": "noise", "size": 1, "rate": 500}
    run = msrlab.run(pair(agents=[crowd, noise, whale | {"push_to": 0.97, "times": [13]}]))
    drawn = History(run, 0).quotes([0])
    assert len(drawn) < 1300 < 20_000 < len(run.trades)
    assert drawn.loc[drawn["value"].idxmax(), ["time", "value"]].tolist() == approx([13, 0.97])


def test_news_shocks_rules_attacks_halts_and_the_fixing_are_marked():
    events = History(msrlab.run(eventful()), 0).events
    assert events[["time", "end", "kind"]].to_numpy().tolist() == [
        [4, 4, "News"],
        [7, 7, "Shock"],
        [9, 9, "Rule change"],
        [12, 12, "Attack"],
        [12, 15, "Halt"],
        [18, 20, "Fixing"],
    ]


def test_a_flood_of_news_is_joined():
    scenario = eventful()
    scenario["signals"][0]["times"] = np.linspace(2, 3, 100).tolist()
    events = History(msrlab.run(scenario), 0).events
    assert events.iloc[0].tolist() == [2, 3, "News", "poll: up, and 99 more"]


def test_the_pool_moves_at_the_news_and_the_state_price_at_the_shock():
    history = History(msrlab.run(eventful()), 0)
    pool, price = (history.references([0], [line]) for line in (POOL, STATE_PRICE))
    assert [value_at(pool, time) for time in (3.999, 4, 20)] == approx([0.5, 0.6, 0.6])
    insured = 0.6 / (0.6 + 0.4 * math.exp(10 / 100))
    assert [value_at(price, time) for time in (6.999, 7)] == approx([0.6, insured])


def test_the_pool_drops_a_trader_when_it_leaves():
    scenario = pair()
    scenario["agents"][1]["leaves"] = 6
    pool = History(msrlab.run(scenario), 0).references([0], [POOL])
    both = 1 / (1 + math.sqrt(0.2 * 0.6 / (0.8 * 0.4)))
    assert [value_at(pool, time) for time in (6, 6.001)] == approx([both, 0.8])


@pytest.mark.parametrize("time", [0, 2, 5, 10])
def test_the_six_steps_lead_from_the_mean_belief_to_the_quote(time):
    run = msrlab.run(pair(rules={"position_limit": 50}))
    steps = History(run, 0).steps(0).groupby("line")
    quote = run.quotes[run.quotes["time"] <= time]["quote_yes"].iloc[-1]
    assert len(steps) == 6
    assert 0.6 + sum(value_at(rows, time) for _, rows in steps) == approx(quote)


def test_the_latest_trades_are_those_before_the_cursor_newest_first():
    run = msrlab.run(pair())
    trades = latest_trades(run.at(6).world, History(run, 0), 5)
    assert trades[["time", "agent", "outcome"]].to_numpy().tolist() == [
        [5, "bob", "no"],
        [2, "ann", "yes"],
    ]
    assert trades["quote"].iloc[1] == approx(2 / 3)  # Halfway from odds of 1 to odds of 4.


def test_a_groups_portrait_is_the_sum_of_its_members():
    farms = {"name": "farms", "count": 4, "belief": [0.7, 0.3], "risk_tolerance": 50}
    farms |= {"exposure": [0, -100], "exposure_scale": {"low": 1, "high": 2}}
    run = msrlab.run(pair(agents=[*pair()["agents"], farms]))
    rows, whole, one = run.agents.iloc[2:], portrait(run.world, 2), portrait(run.world, 2, 3)
    assert whole.hedged[1] == approx(rows["exposure_no"].sum() + rows["payoff_no"].sum())
    assert whole.gain == approx(run.summary["agents"]["farms"]["gain"])
    assert [one.exposure[1], one.payoff[1], one.gain] == approx(
        rows[["exposure_no", "payoff_no", "gain"]].iloc[3].tolist()
    )


@pytest.mark.parametrize("gains", [[0.0, 0.0], [1e9, 1e9 + 1e-7], [-3.0, 1.0, 8.0]])
def test_every_gain_is_in_a_bin(gains):
    assert gain_histogram(np.array(gains))["members"].sum() == len(gains)


def test_the_difference_is_changed_less_original():
    before, after = (History(msrlab.run(pair(rules=rules)), 0) for rules in ({}, {"max_order": 0}))
    gap = quote_difference(before, after, 0)
    assert [value_at(gap, 1), value_at(gap, 2)] == approx([0, 0.5 - 2 / 3])


def test_a_points_height_above_a_side_is_the_probability_of_the_far_corner():
    point = placed(np.array([[0.2, 0.2, 0.6]])).iloc[0]
    assert [point["x"], point["y"]] == approx([0.5, 0.6 * math.sqrt(3) / 2])
