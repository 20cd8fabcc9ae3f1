import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab.exchange.forecasts import sceptics as bets

unit = st.floats(0, 1)
series = st.lists(st.tuples(unit, unit), min_size=1, max_size=200).map(np.transpose)
binary = st.lists(st.tuples(st.floats(0.01, 0.99), st.integers(0, 1)), min_size=1).map(np.transpose)


def market(bias, rounds=5_000):
    random = np.random.default_rng(3)
    truth = random.uniform(0.2, 0.8, rounds)
    return msrlab.sceptics(truth + bias, random.random(rounds) < truth)


def test_capitals_by_hand():
    last = msrlab.sceptics([0.2, 0.6], [1, 0]).rounds.iloc[-1]
    assert 2 ** last["fraction +0.5"] == approx(1.4 * 0.7)
    assert 2 ** last["kumon_takemura"] == approx(1 - 0.4 * 0.6)
    assert last["shift +0.125"] == approx(0.8**2 - 0.675**2 + 0.6**2 - 0.725**2)


@given(series)
def test_capital_stays_above_its_bound_and_the_mixtures_trail_by_their_regret(played):
    rounds = msrlab.sceptics(*played).rounds
    tickets, shifts = rounds.filter(regex="fraction|kumon"), rounds.filter(like="shift")
    assert (tickets.min(axis=1) >= -rounds["round"] - 1e-9).all()
    assert (rounds.ticket_mixture >= tickets.max(axis=1) - math.log2(11) - 1e-9).all()
    assert rounds.square_loss_mixture.min() >= -math.log(1.5) / 2
    assert (rounds.square_loss_mixture >= shifts.max(axis=1) - math.log(30) / 2 - 1e-9).all()


def test_the_bounds_hold_against_results_chosen_to_hurt_the_mixture():
    forecasts, results = np.full(60, 0.5), []
    for count in range(1, 61):
        tried = [msrlab.sceptics(forecasts[:count], [*results, x]).summary for x in (0, 1)]
        mixtures = [summary["square_loss"]["mixture"] for summary in tried]
        results.append(int(mixtures[1]["capital"] < mixtures[0]["capital"]))
    worst = mixtures[results[-1]]
    assert worst["lowest_bound"] <= worst["lowest"] < 0
    assert worst["regret"] <= worst["regret_bound"]


@given(series)
def test_no_move_depends_on_its_own_result(played):
    forecasts, results = played
    changed = np.append(results[:-1], 1 - results[-1])
    moves = np.array([bets.shifted(shift, forecasts) for shift in (-0.1, 0.2)])
    one, other = (bets.aggregate(moves, np.array([0.5, 0.5]), x) for x in (results, changed))
    assert one == approx(other)
    assert bets.kumon_takemura(forecasts, results) == approx(
        bets.kumon_takemura(forecasts, changed)
    )


@given(binary)
def test_ticket_capital_is_the_exponential_of_log_loss_capital(played):
    summary = msrlab.sceptics(*played).summary
    for name, bits in summary["tickets"]["bits"].items():
        assert 2**bits == approx(math.exp(summary["log_loss"][name]))


@pytest.mark.parametrize("bias", [-0.1, 0.1])
def test_a_biased_market_makes_the_sceptics_rich(bias):
    summary = market(bias).summary
    assert summary["tickets"]["mixture"]["bits"] > 100
    assert summary["tickets"]["bits"]["kumon_takemura"] > 20
    assert summary["square_loss"]["mixture"]["capital"] > 30
    assert -np.sign(bias) * summary["surplus"] > summary["envelope"]


def test_a_calibrated_market_does_not():
    summary = market(0).summary
    assert summary["tickets"]["mixture"]["first_crossing"] is None
    assert summary["square_loss"]["mixture"]["capital"] < 1
    assert abs(summary["surplus"]) < summary["envelope"] == approx(73.18, abs=0.01)


def test_each_of_several_outcomes_is_tested_at_a_corrected_threshold():
    frame = pd.DataFrame({"a": 0.6, "b": 0.2, "c": 0.2, "y": [*"aabbc"] * 100})
    found = msrlab.score(frame, "y", probability=[*"abc"], sceptics="forecast").summary["sceptics"]
    crossed = {
        k: bool(v["tickets"]["mixture"]["first_crossing"]) for k, v in found["forecast"].items()
    }
    assert crossed == {"a": True, "b": True, "c": False}
    assert found["forecast"]["a"]["threshold"] == 300


@pytest.mark.parametrize(
    ("forecasts", "results", "message"),
    [
        ([0.5, 50], [0, 1], r"forecasts\[1\] is 50"),
        ([0.5], [0, 1], "one for each"),
        ([], [], "one series"),
        ([0.5], ["yes"], "results must be numbers"),
    ],
)
def test_a_faulty_series_is_refused(forecasts, results, message):
    with pytest.raises(msrlab.InputError, match=message):
        msrlab.sceptics(forecasts, results)
