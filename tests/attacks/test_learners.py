import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import msrlab
from tests.attacks.stage import (
    belief,
    case,
    expit,
    logit,
    neutral,
    play,
    quote,
    scenario,
    signal,
    trader,
    whale,
)

TIP = logit(0.7)
THREE = {"outcomes": ["a", "b", "c"], "truth": [0.2, 0.3, 0.5]}
TABLE = [[0.7, 0.2, 0.1], [0.2, 0.5, 0.3], [0.1, 0.3, 0.6]]


def bob(*times, **keys):
    return neutral("bob", *times, strategy="bayesian", **keys)


def tips(*values, to="ann"):
    return [signal(f"{to}{i}", 0, to=[to], private=True, value=v) for i, v in enumerate(values)]


@pytest.mark.parametrize("trust", [0, 0.5, 0.9, 1])
def test_herders_carry_a_push_further_the_more_they_trust_it(trust):
    herd = trader("herd", count=3, strategy="herder", trust=trust, rate=5)
    run = play(herd, whale(0.9, times=[0]))
    assert logit(quote(run)) == approx(100 * logit(0.9) / (100 + 300 * (1 - trust)))


@pytest.mark.parametrize(("above", "trust"), [(200, 0.9 * 0.25), (250, 0.9)])
def test_herders_discount_a_disclosed_position(above, trust):
    herd = trader("herd", count=3, strategy="herder", trust=0.9, discount=0.75, rate=5)
    run = play(herd, whale(0.9, times=[0]), rules={"disclose_above": above})  # It buys 219.7.
    assert logit(quote(run)) == approx(100 * logit(0.9) / (100 + 300 * (1 - trust)))


@given(st.integers(0, 1000), st.sampled_from(["utility", "bayesian", "herder"]), st.booleans())
@settings(max_examples=20)
def test_a_bayesian_ends_up_knowing_every_signal(seed, strategy, meetings):
    """Whatever the others' priors, exposures, shocks and deals, with noise between their trades."""
    crowd = trader(
        "crowd",
        count=4,
        strategy=strategy,
        trust=0.4 if strategy == "herder" else None,
        belief={"around": [0.3, 0.3, 0.4], "concentration": 20},
        risk_tolerance={"low": 50, "high": 500},
        exposure=[0, -40, 30],
    )
    noise = {"name": "noise", "strategy": "noise", "size": 20, "rate": 3}
    said = {"values": ["x", "y", "z"], "likelihood": TABLE}
    signals = [
        signal("own", 1, 2, 2.5, 9, private=True, **said),
        signal("wire", 3, 8, **said),
        signal("club", 20, 35, to=["crowd"], **said),
    ]
    shocks = [{"name": "storm", "rate": 1, "exposure": [5, 0, -5], "to": ["crowd"]}]
    reader = bob(50, belief=THREE["truth"])
    tables = {"signals": signals, "shocks": shocks}
    if meetings:
        tables["meetings"] = [{"name": "phone", "between": ["crowd"]}]
    run = play(crowd, noise, reader, event=THREE, seed=seed, **tables)
    heard = run.tape.journal["beliefs"]
    once = (heard["about"] == "own") | ((heard["about"] != "trades") & (heard["group"] == 0))
    posterior = THREE["truth"] * np.exp(heard["change"][once].sum(axis=0))
    found = run.agents.filter(like="belief_").iloc[-1].to_numpy()
    assert np.log(found) == approx(np.log(posterior / posterior.sum()))


@pytest.mark.parametrize("ups", [0, 17, 40])
def test_many_signals_behind_one_trade_are_read_as_their_total(ups):
    signals = tips(*["up"] * ups, *["down"] * (40 - ups))
    run = play(trader("ann", times=[1]), bob(2), signals=signals)
    log_quote = run.paths[0].log_quote[-1]
    assert log_quote[0] - log_quote[1] == approx((2 * ups - 40) * TIP)


def test_signals_that_add_up_in_too_many_ways_are_not_read():
    chances = np.random.default_rng(0).uniform(0.55, 0.7, 11)
    signals = [
        signal(str(p), 0, to=["ann"], likelihood=[[p, 1 - p], [1 - p, p]]) for p in chances.tolist()
    ]
    assert belief(play(trader("ann", times=[1]), bob(2), signals=signals), "bob") == approx(0.5)


def test_a_cut_trade_shows_only_its_direction():
    """Of three signals at least two said up: 0.7³ + 3 · 0.7² · 0.3 = 0.784 under yes."""
    rules = {"groups": {"ann": {"max_order": 1}}}
    run = play(trader("ann", times=[1]), bob(2), signals=tips("up", "up", "up"), rules=rules)
    assert belief(run, "bob") == approx(0.784)


def test_a_free_trade_after_cut_ones_shows_the_rest():
    rules = {"groups": {"ann": {"max_order": 30}}}
    run = play(trader("ann"), bob(100), signals=tips("up", "up", "up"), rules=rules)
    assert belief(run, "bob") == approx(expit(3 * TIP))


@pytest.mark.parametrize(("value", "expected"), [("up", 0.7), ("down", 0.3)])
def test_a_size_fee_does_not_mislead(value, expected):
    run = play(trader("ann", times=[1]), bob(2), signals=tips(value), rules={"size_fee": 0.15})
    assert belief(run, "bob") == approx(expected)


def test_a_signal_that_many_have_heard_is_counted_once():
    tip = signal("tip", 0, to=["club"], value="up")
    assert belief(play(trader("club", count=5), bob(100), signals=[tip]), "bob") == approx(0.7)


def test_a_market_on_bands_shows_only_what_its_price_depends_on():
    """Values x and y both make `a` as likely, and differ only between b and c."""
    table = [[0.4, 0.4, 0.2], [0.3, 0.1, 0.6], [0.1, 0.3, 0.6]]
    prior = {"belief": [0.5, 0.25, 0.25]}
    tip = signal("tip", 0, to=["ann"], values=["x", "y", "z"], likelihood=table, value="x")
    market = {"bands": {"a": ["a"], "rest": ["b", "c"]}}
    run = play(
        neutral("ann", 1, **prior), bob(2, **prior), event=THREE, market=market, signals=[tip]
    )
    assert run.agents.filter(like="belief_").iloc[-1].tolist() == approx([2 / 3, 1 / 6, 1 / 6])


def test_trades_in_several_markets_are_read_once():
    tables = scenario(trader("ann", times=[1, 2]), bob(3), signals=tips("up", "down", "up"))
    tables["markets"].append({"name": "other", "liquidity": 30, "opening": [0.9, 0.1]})
    assert belief(msrlab.run(tables), "bob") == approx(0.7)


def test_three_traders_in_turn_reveal_a_random_joint_law():
    law = np.random.default_rng(1).dirichlet(np.ones(24)).reshape(2, 2, 3, 2)
    truth, names = law.sum(axis=(1, 2, 3)), ["a", "b", "c"]
    agents = [neutral(n, i + 1, strategy="bayesian", belief=truth) for i, n in enumerate(names)]
    joint = {"signals": names, "law": {"yes": law[0], "no": law[1]}}
    for values in itertools.product(range(2), range(3), range(2)):
        signals = [
            signal(name, 0, to=[name], values=list(range(size)), value=value, likelihood=None)
            for name, size, value in zip(names, law.shape[1:], values, strict=True)
        ]
        event = {"outcomes": ["yes", "no"]}
        run = play(*agents, event=event, signals=signals, joint_laws=[joint])
        known = [law[:, *values[:count]].reshape(2, -1).sum(axis=1) for count in (1, 2, 3)]
        assert run.quotes.quote_yes[1:].tolist() == approx([k[0] / k.sum() for k in known])


@pytest.mark.parametrize(("above", "expected"), [(math.inf, 0.7), (50, 0.5)])
def test_an_attacker_fools_a_bayesian_until_its_position_is_disclosed(above, expected):
    attacker = whale(0.95, times=[1, 3, 4])
    signals, rules = tips("down", to="whale"), {"disclose_above": above, "max_order": 20}
    run = play(attacker, bob(2, 5, cash=0), signals=signals, rules=rules)
    assert belief(run.at(2), "bob") == approx(0.7)
    assert belief(run, "bob") == approx(expected)


@pytest.mark.parametrize("kind", ["lmsr", "quadratic"])
@pytest.mark.parametrize("size_fee", [0, 0.05])
@pytest.mark.parametrize("push_to", [0.5001, 0.7, 0.99])
def test_a_free_trade_that_no_signal_explains_teaches_nothing(push_to, size_fee, kind):
    changes = {"agents.whale.push_to": push_to, "rules.size_fee": size_fee}
    run = msrlab.run(case("tiny_push"), overrides=changes | {"markets.main.kind": kind})
    assert belief(run, "reader") == approx(0.5)


def test_a_push_that_copies_an_honest_trade_is_believed():
    run = msrlab.run(case("tiny_push"), overrides={"agents.whale.push_to": 0.9})
    assert belief(run, "reader") == approx(0.9)


@pytest.mark.parametrize("kind", ["lmsr", "quadratic"])
@pytest.mark.parametrize("tolerance", [50, math.inf])
@pytest.mark.parametrize("said", range(3))
def test_a_trade_under_a_size_fee_is_read_exactly(said, tolerance, kind):
    prior, values = {"belief": THREE["truth"]}, ["x", "y", "z"]
    tip = signal("tip", 0, to=["ann"], values=values, likelihood=TABLE, value=values[said])
    ann = trader("ann", times=[1], risk_tolerance=tolerance, **prior)
    tables = {"signals": [tip], "rules": {"size_fee": 0.02}, "market": {"kind": kind}}
    run = play(ann, bob(2, **prior), event=THREE, **tables)
    known = THREE["truth"] * np.array(TABLE)[:, said]
    assert run.agents.filter(like="belief_").iloc[-1].tolist() == approx(known / known.sum())


def test_a_bluffer_lies_about_all_its_signals_and_then_corrects():
    ann = neutral("ann", 1, 3, strategy="bluffer")
    run = play(ann, bob(2), signals=tips("up", "up") + tips("up", to="bob"))
    assert [logit(p) / TIP for p in run.quotes.quote_yes] == approx([0, -2, -1, 3])
