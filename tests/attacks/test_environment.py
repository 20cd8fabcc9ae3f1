"""The caller in a trader's place."""

import math

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pytest import approx
from scipy.optimize import brentq, minimize

import msrlab
from tests.making import scenario

NOISE = {"strategy": "noise", "size": 5, "count": 3, "rate": 0.5}
BELIEVER = {"belief": [0.6, 0.4], "risk_tolerance": 80}
WHALE = {"strategy": "manipulator", "stake": 200, "target": "0", "belief": [0.5, 0.5]}
LAW = [[0.7, 0.3], [0.3, 0.7]]
POLL = {"name": "poll", "values": ["up", "down"], "likelihood": LAW, "times": [3]}
KINDS = {
    "in the crowd": BELIEVER | {"count": 3, "exposure": [0, 30], "visit_cost": 0.1},
    "at set times": BELIEVER | {"count": 3, "times": [2, 2, 7]},
    "noise at set times": {"strategy": "noise", "size": 9, "count": 3, "times": [2, 7]},
    "bayesian": BELIEVER | {"strategy": "bayesian", "count": 3},
    "attacker": WHALE | {"push_to": 0.8, "count": 3},
}


def market(agent, **tables):
    made = scenario([NOISE, agent, BELIEVER], duration=10, signals=[POLL | {"private": True}])
    made["event"]["truth"] = [0.5, 0.5]
    return made | tables


def play(env, policy, seed=None):
    steps, done = [env.reset(seed=seed)], False
    while not done:
        steps.append(env.step(policy(steps[-1][0])))
        assert steps[-1][0] in env.observation_space
        done = steps[-1][2]
    return steps


def total(steps):
    return sum(step[1] for step in steps[1:])


def lean(observation):
    return [0.1 * (observation[10] - observation[6]), 0.0]  # Its belief less the quote.


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("agent", [BELIEVER, WHALE, BELIEVER | {"rate": 0}])
def test_it_passes_the_checker_without_a_warning(agent):
    check_env(msrlab.environment(market(agent), agent="a1"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_caller_who_repeats_the_strategys_orders_gets_its_run(kind):
    usual = msrlab.run(market(KINDS[kind]), seed=4)
    own = usual.trades[usual.trades.account == 4]
    orders = list(zip(own.time, own[["shares_0", "shares_1"]].to_numpy(), strict=True))
    env = msrlab.environment(market(KINDS[kind]), agent="a1", member=1, size=1)
    assert orders
    steps = play(env, lambda o: orders.pop(0)[1] if orders and orders[0][0] == o[0] else [0, 0], 4)
    played, again = env.run(), msrlab.run(env.run().plan.source.data)
    assert again.trades.equals(played.trades) and played.audit() == []
    real = [run.trades[run.trades["size"] > 1e-9] for run in (played, usual)]
    for column in ("time", "account", "cost"):
        assert real[0][column].to_numpy() == approx(real[1][column].to_numpy())
    if "stake" not in KINDS[kind] and "belief" in KINDS[kind]:
        assert total(steps) == approx(usual.agents.gain[4])


@pytest.mark.parametrize("more", [{}, {"threshold": 0.55}, {"accounts": 3, "account_cost": 1}])
def test_an_attackers_rewards_add_up_to_the_gain_in_the_report(more, tmp_path):
    env = msrlab.environment(market(WHALE | more, rules={"fee": 0.1}), agent="a1")
    steps = play(env, lambda _: [0.1, 0], 2)
    env.run().save(tmp_path / "run")
    attack = msrlab.load(tmp_path / "run").attack["attackers"]["a1"]
    assert total(steps) == approx(attack["gain"]) and attack["outside_payment"] > 0


def test_an_attacker_who_is_honest_on_a_seed_has_an_honest_gain():
    env = msrlab.environment(market(WHALE | BELIEVER | {"dishonest": 0.5}), agent="a1")
    attacked = set()
    for seed in range(6):
        gain, run = total(steps := play(env, lambda _: [0.02, 0], seed)), env.run()
        assert steps[0][0][env.observation_names.index("stake")] == 200 * bool(run.attack)
        attacked.add(run.attack is not None)
        assert gain == approx(
            (run.attack["attackers"] if run.attack else run.summary["agents"])["a1"]["gain"]
        )
    assert attacked == {True, False}


def test_a_seed_repeats_an_episode_and_those_after_it():
    env = msrlab.environment(market(BELIEVER, seed=5), agent="a1")
    gains = [total(play(env, lean, seed)) for seed in (None, None, 5, None, 6)]
    assert gains[:2] == gains[2:4] and len(set(gains)) == 3


def test_nothing_shows_that_the_trader_may_not_know():
    """The outcome, another's signal, belief and terms, and the time of a random fixing differ."""

    def seen(outcome, said, belief, window):
        late = {"belief": belief, "risk_tolerance": 50, "times": [9]}
        tip = POLL | {"to": ["a2"], "value": said}
        rules = {"fixing": "random", "fixing_window": window, "groups": {"a2": {"fee": window}}}
        tables = scenario([NOISE, BELIEVER | {"leaves": 8}, late], duration=10, rules=rules)
        tables["event"]["outcome"], tables["signals"] = outcome, [tip]
        env, views = msrlab.environment(tables, agent="a1"), []

        def looking(observation):
            view = env.view
            names = [name for name in dir(view) if name[0] != "_"]
            values = [getattr(view, name) for name in names if name != "random"]
            views.append(repr([v for v in values if not callable(v)] + [view.random.random()]))
            with pytest.raises(msrlab.InputError, match="finish the episode"):
                env.run()
            return lean(observation)

        *steps, last = play(env, looking, 1)
        assert len(steps) > 3 and all(step[-1] == {} for step in (*steps, last))
        return repr(steps), views, last[1], last[0][8:].tolist()

    assert seen("0", "up", [0.9, 0.1], 0.5) == seen("1", "down", [0.2, 0.8], 1.5)


def test_an_optimiser_finds_the_best_attack_and_its_policy_runs_in_a_study():
    tables = scenario([WHALE | {"times": [10]}], duration=10)
    tables["event"]["truth"] = [0.5, 0.5]
    q = brentq(lambda q: 200 * q * (1 - q) - 100 * (q - 0.5), 0.5, 1)
    best = 200 * (q - 0.5) + 50 * math.log(q / (1 - q)) + 100 * math.log(2 * (1 - q))
    env = msrlab.environment(tables, agent="a0")
    found = minimize(lambda x: -total(play(env, lambda _: x)), [0, 0], bounds=[(-1, 1)] * 2)
    assert 0.95 * best <= -found.fun <= best * (1 + 1e-9)

    msrlab.register(env.strategy(lambda observation: found.x), "Trained")
    tables["study"] = {"replications": 2, "metrics": ["attacker_gain"]}
    study = msrlab.study(tables, workers=2, overrides={"agents.a0.strategy": "Trained"})
    assert study.runs["attacker_gain"].tolist() == approx([-found.fun] * 2)


def test_a_policy_trades_as_a_strategy_just_as_it_did_in_markets_of_any_width():
    tables = scenario([NOISE, {"strategy": "Leaning", "belief": [0.5, 0.3, 0.2]}], 3, duration=9)
    bands = {"low": ["0"], "high": ["1", "2"]}
    tables["markets"].append({"name": "pair", "liquidity": 50, "bands": bands, "closes": 5})
    msrlab.register(type("Leaning", (), {"decide": lambda *_: None}))
    env = msrlab.environment(tables, agent="a1")

    def policy(observation):
        return 0.1 * (observation[12:15] - observation[6:9])

    steps = play(env, policy, 3)
    msrlab.register(env.strategy(policy), "Leaning")
    run = msrlab.run(tables, seed=3)
    assert run.trades.equals(env.run().trades)
    assert total(steps) == run.summary["agents"]["a1"]["gain"] > 0


def test_the_expected_reward_is_by_the_true_law():
    tables = scenario([BELIEVER | {"times": [1]}])
    tables["event"]["truth"] = [0.2, 0.8]
    env = msrlab.environment(tables, agent="a0", size=30, reward="expected")
    assert total(play(env, lambda _: [1, 0])) == approx(6 - 100 * math.log((math.exp(0.3) + 1) / 2))


def test_a_bad_action_or_argument_is_refused_and_loses_nothing():
    env = msrlab.environment(market(BELIEVER), agent="a1")
    whole = play(env, lean, 1)
    first, _ = env.reset(seed=1)
    for action in ([1], [math.nan, 0], "buy", None, np.ones((2, 2)), [1e300, 0]):
        with pytest.raises(msrlab.InputError, match="an action is 2 numbers"):
            env.step(action)
    assert env.step(lean(first))[0].tolist() == whole[1][0].tolist()
    for bad in ({"agent": "b"}, {"member": 1}, {"size": 0}, {"reward": "x"}):
        with pytest.raises(msrlab.InputError, match=next(iter(bad))):
            msrlab.environment(market(BELIEVER), **{"agent": "a1"} | bad)
    with pytest.raises(msrlab.InputError, match="give it a belief"):
        msrlab.environment(scenario([NOISE]), agent="a0")
