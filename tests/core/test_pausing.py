"""A paused run is the unpaused run, and pauses where it is asked to."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab.exchange.tape.columns import as_dict
from tests.attacks.test_mixtures import Wild, mixture
from tests.making import scenario

NOISE = {"strategy": "noise", "size": 5, "count": 3}


class Buyer:
    def decide(self, view):
        return [1, 0]


class Broken:
    def decide(self, view):
        raise RuntimeError("broken")


@pytest.fixture(autouse=True)
def strategies():
    for strategy in (Wild, Buyer, Broken):
        msrlab.register(strategy)


def tables_of(run):
    trades, deals, journal = run.tape
    return as_dict(trades), as_dict(deals), {name: journal[name] for name in journal.names()}


def crowded(seed):
    tables = mixture(seed)
    tables["agents"].append(NOISE | {"name": "together", "times": [0, 2, 2, 6]})
    return tables


PAUSES = st.lists(st.floats(0, 3) | st.tuples(st.integers(0, 8), st.sampled_from([None, 0, 1, 2])))


@given(st.integers(0, 2**32).map(crowded) | st.sampled_from(["bilateral", "utilities"]), PAUSES)
@settings(max_examples=30)
def test_no_pause_changes_the_tape(given_scenario, pauses):
    whole, live = msrlab.run(given_scenario), msrlab.start(given_scenario)
    groups, duration = whole.plan.groups, whole.time
    for pause in pauses:
        if isinstance(pause, float):
            live.advance(min(live.time + pause * duration / 10, duration))
        else:
            group = groups[pause[0] % len(groups)]
            live.next_arrival(group.name, pause[1] and pause[1] % group.members)
    np.testing.assert_equal(tables_of(live.finish()), tables_of(whole))


@pytest.mark.parametrize("member", [None, 0, 2])
@pytest.mark.parametrize("kind", ["at random", "together", "scripted", "scripted together", "log"])
def test_it_pauses_just_before_each_arrival(kind, member, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text("who,t,p\na,0,.4\nb,2,.6\nc,2,.3\na,2,.7\nc,9,.2\na,10,.5\n")
    log = {"file": "log.csv", "trader": "who", "time": "t", "price": "p"}
    watched = {
        "at random": NOISE,
        "together": NOISE | {"times": [0, 4, 4, 10]},
        "scripted": {"strategy": "Buyer", "count": 3},
        "scripted together": {"strategy": "Buyer", "count": 3, "times": [0, 4, 4, 10]},
        "log": {"strategy": "replay", "log": log, "enters": 1},
    }[kind]
    tables = scenario([NOISE, watched, NOISE | {"times": [4]}], duration=10)
    trades, live = msrlab.run(tables).trades, msrlab.start(tables)
    accounts = msrlab.run(tables).tape.trades.account - 3
    own = (trades.agent == "a1") & (member is None or accounts == member)
    expected = [(row, trades.time[row], accounts[row]) for row in np.flatnonzero(own)]
    seen = []
    while arrival := live.next_arrival("a1", member):
        seen.append((live.so_far(), arrival.time, arrival.member))
    assert [(len(then.trades), *rest) for then, *rest in seen] == expected != []
    assert live.time == 10 and live.finish().audit() == []


def test_the_run_so_far_is_the_whole_run_at_that_time():
    live, whole = msrlab.start("hedger"), msrlab.run("hedger")
    live.advance(5)
    then = live.so_far()
    assert live.finish().summary == whole.summary == live.finish().summary
    np.testing.assert_equal(tables_of(then), tables_of(whole.at(5)))
    assert then.agents.gain.tolist() == approx(whole.at(5).agents.gain.tolist(), nan_ok=True)


def test_a_run_paused_at_its_last_moment_is_not_whole(tmp_path):
    live = msrlab.start(scenario([NOISE | {"times": [100]}]))
    assert live.next_arrival("a0") == (100, "a0", 0)
    for run in (live.so_far(), live.so_far().at(100)):
        with pytest.raises(msrlab.InputError, match="cannot be saved"):
            run.save(tmp_path)


def test_bad_requests_are_refused_and_an_error_ends_the_run():
    live = msrlab.start(scenario([NOISE, {"strategy": "Broken", "times": [9]}]))
    live.advance(5)
    for message, ask in {
        "from 5 to 100": lambda: live.advance(4),
        "time nan": lambda: live.advance(float("nan")),
        "no agent 'a2'": lambda: live.next_arrival("a2"),
        "no member 3": lambda: live.next_arrival("a0", 3),
        "broken": live.finish,
        "interrupted": lambda: live.advance(50),
    }.items():
        with pytest.raises(msrlab.InputError, match=message):
            ask()
