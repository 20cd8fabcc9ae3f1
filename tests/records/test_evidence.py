import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab.exchange.forecasts import evidence


def record(results, **columns):
    """Each yes doubles the account that bets on ann against bo, and each no halves it."""
    return pd.DataFrame({"ann": 2 / 3, "bo": 1 / 3, "y": results, **columns})


def compared(frame, names=("ann", "bo"), **options):
    return msrlab.score(frame, "y", compare=names, **options).summary["comparison"]["pairs"][0]


def test_the_account_its_payment_and_its_first_crossing():
    pair = compared(record([0] + [1] * 9 + [0]), unit=10_000)
    assert pair["running"]["payment"] == approx(10_000 * np.array([*range(-1, 9), 7]), abs=1e-9)
    assert pair["against"]["bo"] == approx(
        {
            "bits": 7,
            "peak_bits": 8,
            "first_crossing": 9,
            "ville_bound": 1 / 256,
            "crossing_question": "row 8",
        }
    )
    assert pair["against"]["ann"]["ville_bound"] == approx(0.5)
    assert pair["better_informed"] == "ann"


def test_an_account_that_fell_back_names_neither_and_keeps_its_crossing():
    pair = compared(record([1] * 7 + [0]))
    assert (pair["better_informed"], pair["against"]["bo"]["first_crossing"]) == (None, 7)


@given(
    st.lists(st.tuples(*[st.sampled_from([0, 0.01, 0.3, 0.9, 1])] * 2, st.booleans()), min_size=1)
)
def test_swapping_the_names_changes_nothing(rows):
    frame = pd.DataFrame(rows, columns=["ann", "bo", "y"])
    one, other = compared(frame), compared(frame, ["bo", "ann"])
    assert (one["better_informed"], one["against"]) == (other["better_informed"], other["against"])


def test_ruling_out_what_happens_loses_unless_both_do():
    frame = pd.DataFrame({"ann": [0.5, 0.0], "bo": [0.0, 0.5], "y": 1})
    assert (compared(frame[:1])["better_informed"], compared(frame[:1])["bits"]) == ("ann", "inf")
    assert (compared(frame)["better_informed"], compared(frame)["bits"]) == (None, None)
    assert compared(frame, floor=0.01)["running"]["payment"] == approx([np.log2(50), 0])


def test_a_warm_up_forgives_the_first_questions():
    frame = record([0] * 5 + [1] * 7)
    assert compared(frame)["better_informed"] is None
    assert compared(frame, warm_up=5)["better_informed"] == "ann"
    with pytest.raises(msrlab.InputError, match="after a warm-up of 12"):
        compared(frame, warm_up=12)


def test_more_pairs_need_more_evidence():
    frame = record([1] * 8, cy=0.5)
    assert compared(frame)["better_informed"] == "ann"
    for pair in (compared(frame, ["ann", "bo", "cy"]), compared(frame, pairs=3)):
        assert pair["better_informed"] is None
        assert pair["against"]["bo"]["ville_bound"] == approx(3 / 256)


def test_a_right_forecaster_is_accused_no_more_often_than_villes_bound():
    random, accused = np.random.default_rng(1), 0
    for _ in range(2_000):
        truth, other = random.uniform(0.3, 0.7, (2, 100))
        happened = random.random(100) < truth
        chances = (np.where(happened, p, 1 - p) for p in (other, truth))
        accused += evidence.first_crossing(evidence.log_account(*chances), 10) is not None
    assert 100 < accused < 200


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y"])
def test_dates_order_the_questions(style):
    days = pd.date_range("2024-01-01", periods=10).strftime(style)
    frame = record([1] * 7 + [0] * 3, day=days)
    against = compared(frame[::-1])["against"]["bo"]
    assert (against["first_crossing"], against["crossing_question"]) == (7, days[6])


def test_questions_that_overlap_get_no_verdict():
    days = pd.date_range("2024-01-01", periods=8)
    daily = record([1] * 8, day=days, next_day=days.shift(1), next_week=days.shift(7))
    assert compared(daily, resolved="next_day")["overlapping"] == 0
    assert compared(record([1] * 8))["overlapping"] is None
    for pair, count in (
        (compared(daily, resolved="next_week"), 7),
        (compared(record([1] * 8, day=days[:4].repeat(2))), 4),
    ):
        assert (pair["overlapping"], pair["better_informed"]) == (count, None)
        assert (pair["bits"], pair["against"]["bo"]["ville_bound"]) == (approx(8), None)
