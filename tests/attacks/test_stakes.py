"""Who counts as an attacker, and how several of them add up."""

import numpy as np
import pytest
from pytest import approx
from rich.console import Console

import msrlab
from msrlab.analysis.attack import accounting, attackers
from msrlab.report.attack import attack_section
from tests.attacks.stage import case, honest, play, trader, whale

WATCHED = {"surveillance": {"window": 5, "move": 0.1, "fine": 7}}


class StakedPusher:
    def decide(self, view):
        return {view.target: view.shares_to_reach(view.target, view.stake / 500)}


def totals(run, **how):
    baseline = run.without_attackers.world
    books = [accounting(run.world, baseline, each, **how) for each in attackers(run.plan).values()]
    return np.sum(books, axis=0)


def test_a_plugin_with_a_stake_is_an_attacker_like_the_built_in_one():
    msrlab.register(StakedPusher)
    built_in = whale(0.8, times=[100])
    own = built_in | {"strategy": "StakedPusher", "push_to": None}
    expected, found = (play(honest(), entry, rules=WATCHED) for entry in (built_in, own))
    assert totals(found) == approx(totals(expected))
    assert totals(found)[0] == approx(400 * 0.3)
    assert found.without_attackers.trades.empty
    assert [found.summary["surveillance"][key] for key in ("caught", "false_alarms")] == [1, 0]


@pytest.mark.parametrize("strategy", ["utility", "bayesian", "bluffer"])
def test_any_strategy_with_a_stake_stays_out_of_the_second_run(strategy):
    entry = trader("fan", 0.9, strategy=strategy, times=[1], stake=100, target="yes")
    attacker = play(entry).attack["attackers"]["fan"]
    assert [attacker["fixing_without"], attacker["outside_payment"]] == approx([0.5, 25])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stake": 5}, "needs a `target`"),
        ({"target": "yes"}, "needs a `stake`"),
        ({"stake": 5, "target": "yes", "markets": []}, "give it a market"),
        ({"stake": 5, "target": "maybe"}, "agents.fan.target"),
    ],
)
def test_half_a_stake_is_refused(keys, message):
    with pytest.raises(msrlab.InputError, match=message):
        play(trader("fan", **keys))


@pytest.mark.parametrize("limit", [40, 200])
@pytest.mark.parametrize("push_to", [0.9, None])
@pytest.mark.parametrize("by_own_belief", [False, True])
def test_totals_do_not_depend_on_how_attackers_are_split(limit, push_to, by_own_belief):
    split = case("two_whales") | {"rules": {"position_limit": limit}}
    *others, first, second = split["agents"]
    first["push_to"] = second["push_to"] = push_to
    merged = split | {"agents": [*others, first | {"count": 2}]}
    one, two = (totals(msrlab.run(data), by_own_belief=by_own_belief) for data in (merged, split))
    assert one[0] > 0
    assert one == approx(two)


def test_the_report_says_that_a_gap_is_joint():
    console = Console(width=200, record=True)
    console.print(*attack_section(msrlab.run(case("two_whales")).attack))
    text = console.export_text()
    assert text.count("Last quote") == 1
    assert "The gap is joint" in text
    assert "What second earned" in text
