"""Steps from trade to trade and from event to event."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab.analysis.history import History
from msrlab.analysis.stepping import Moment, next_event, next_trade, world_at
from msrlab.report.text import instant, percent
from tests.dashboard.examples import eventful, pair


def walk(history, start, direction):
    moments = [start]
    while (moment := next_trade(history, moments[-1], direction)) != moments[-1]:
        moments.append(moment)
    return moments


def test_steps_go_from_event_to_event_and_from_trade_to_trade():
    history, moment, seen = History(msrlab.run(eventful()), 0), Moment(20.0), []
    for step, direction in ((next_event, -1), (next_trade, -1), (next_event, -1), (next_event, 1)):
        moment = step(history, moment, direction)
        seen.append(moment.time)
    assert seen == [18, 16, 15, 18]


@pytest.mark.parametrize(("kind", "rows"), [({"liquidity": 100}, 1), ({"kind": "book"}, 2)])
def test_steps_visit_each_trade_once_in_either_direction(kind, rows):
    agents = [
        {"name": f"a{n}", "belief": [n / 6, 1 - n / 6], "risk_tolerance": 100, "times": [0, 5, 20]}
        for n in (1, 5, 2, 4)
    ]
    run = msrlab.run(pair(markets=[{"name": "main"} | kind], agents=agents))
    history, counts = History(run, 0), list(range(0, len(run.trades) + 1, rows))
    back = walk(history, Moment(20.0), -1)
    for moments in (back[::-1], walk(history, back[-1], 1)):
        made = [len(world_at(run.world, run.paths, each).tape.trades.time) for each in moments]
        assert made[: len(counts)] == counts and len(made) <= len(counts) + 1


def test_a_push_that_is_undone_at_once_can_be_seen_before_its_fixing():
    run = msrlab.run("round_trip")
    moments = [each for each in walk(History(run, 0), Moment(79.9), 1) if each.time == 80]
    pushed, sold = (world_at(run.world, run.paths, each) for each in moments)
    assert pushed.operator.quote(0)[0] == approx(0.9) and not pushed.operator.fixings
    assert sold.operator.quote(0)[0] < 0.7 and sold.operator.fixings[0][0] == approx(0.9)


@given(st.floats(0, 1e9), st.integers(1, 10**12))
def test_a_time_is_written_between_itself_and_the_next(time, gap):
    before = time + gap * np.spacing(time)
    assert time <= float(instant(time, before)) < before


def test_a_probability_near_either_end_keeps_two_digits():
    chances = (0, 1e-17, 1e-9, 2.04e-5, 0.000999, 0.004, 0.99998, 1)
    written = ["0.0%", "0.0%", "<0.00001%", "0.0020%", "0.1%", "0.4%", "99.9980%", "100.0%"]
    assert [percent(chance) for chance in chances] == written
