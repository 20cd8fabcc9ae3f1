import itertools

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.attacks.stage import (
    COIN,
    GAME_CI,
    GAME_I,
    fixing,
    honest,
    neutral,
    play,
    position,
    quote,
    signal,
    trader,
    whale,
)
from tests.making import EXAMPLES


def test_the_best_attack_in_small_slices():
    run = play(honest(rate=20), whale(0.7071067812, slice=0.1), duration=5000)
    assert fixing(run) == approx(0.7071067812, abs=1e-6)
    assert position(run, "whale") == approx(352.549435, rel=1e-6)
    assert -run.summary["agents"]["whale"]["gain"] == approx(37.645281, rel=0.002)


def test_the_best_attack_when_it_trades_last():
    run = play(honest(), whale(0.8903882032, times=[100]))
    assert fixing(run) == approx(0.8903882032, abs=1e-10)
    assert position(run, "whale") == approx(209.471255, abs=1e-6)
    assert run.attack["attackers"]["whale"]["trading"] == approx(-47.030682, abs=1e-6)


@pytest.mark.parametrize("other", [0.88, 0.90])
def test_no_other_last_push_earns_more(other):
    def gain(push_to):
        return play(honest(), whale(push_to, times=[100])).attack["attackers"]["whale"]["gain"]

    assert gain(other) < gain(0.8903882032)


@pytest.mark.parametrize(
    ("accounts", "aggregated", "price", "shares"),
    [(1, False, 0.5312093734, 50), (5, False, 0.7310585786, 250), (5, True, 0.5312093734, 50)],
)
def test_everyone_limited_to_50(accounts, aggregated, price, shares):
    rules = {"position_limit": 50, "aggregate_accounts": aggregated}
    run = play(honest(rate=5), whale(0.95, accounts=accounts), rules=rules)
    assert fixing(run) == approx(price, abs=1e-9)
    assert run.agents.query("agent == 'whale'").position_main.sum() == approx(shares)


def test_the_split_accounts_example():
    assert fixing(msrlab.run(EXAMPLES / "split_accounts.toml")) == approx(0.7310585786)


def alices_profit(law, tactic, *, as_joint_law=True):
    """Over every pair of signals and every outcome, weighted by its chance."""
    chances, profit = np.array([law["yes"], law["no"]]), 0.0
    for bits in itertools.product((0, 1), repeat=2):
        signals = [
            signal(name, 0, to=[name], values=["0", "1"], value=str(bit), likelihood=COIN[::-1])
            for name, bit in zip(("alice", "bob"), bits, strict=True)
        ]
        tables = {"signals": signals}
        if as_joint_law:
            tables["signals"] = [each | {"likelihood": None} for each in signals]
            tables["joint_laws"] = [{"signals": ["alice", "bob"], "law": law}]
        alice = neutral("alice", 1, 3, strategy="bluffer", tactic=tactic)
        run = play(alice, neutral("bob", 2, strategy="bayesian"), liquidity=1, **tables)
        profit += chances[:, *bits] @ run.summary["agents"]["alice"]["payoff"]
    return profit


@pytest.mark.parametrize(
    ("tactic", "game_i", "game_ci"),
    [
        ("honest", 0.0822828785, 0.0822828785),
        ("opposite", 0.1828086498, 0.0306391357),
        ("wait", 0.1017492251, 0.0694276981),
    ],
)
def test_bluffing(tactic, game_i, game_ci):
    assert alices_profit(GAME_I, tactic) == approx(game_i, abs=1e-10)
    assert alices_profit(GAME_CI, tactic) == approx(game_ci, abs=1e-10)
    assert alices_profit(GAME_CI, tactic, as_joint_law=False) == approx(game_ci, abs=1e-10)


@pytest.mark.parametrize(
    ("rules", "price"), [({}, 0.8), ({"position_limit": 0.5}, 0.8), ({"loss_limit": 0.25}, 0.6767)]
)
def test_underreaction(rules, price):
    groups = [trader(str(p), p, count=10_000, risk_tolerance=1) for p in (0.2, 0.5, 0.8)]
    news = signal("news", 0, likelihood=[[0.8, 0.2], [0.2, 0.8]], value="up")
    assert quote(play(*groups, signals=[news], rules=rules, duration=60)) == approx(
        price, abs=0.003
    )
