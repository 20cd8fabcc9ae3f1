"""Attackers who are only sometimes dishonest, and Bayesians who allow for them."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.attacks.stage import belief, fixing, neutral, play, scenario, signal, trader, whale

TIP = [[0.8, 0.2], [0.2, 0.8]]


def random_game(seed):
    """Risk-neutral traders, so that each quote is a belief. `t0` is the one with a target."""
    random = np.random.default_rng(seed)
    outcomes, names = int(random.integers(2, 4)), ["t0", "t1", "t2", "t3"]
    order = [*random.permutation(4), *random.permutation(4)]
    agents = []
    for number, name in enumerate(names):
        times = [step + 1 for step, mover in enumerate(order) if mover == number]
        agent = neutral(name, *times) | {"belief": random.dirichlet([5] * outcomes).tolist()}
        if number == 3 or random.random() < 0.5:
            agent |= {"strategy": "bayesian", "suspicion": random.uniform(0.05, 0.9)}
        agents.append(agent)
    agents[0] |= {"stake": 1, "target": f"o{random.integers(outcomes)}"}
    signals = [
        signal(
            f"s{number}",
            random.choice([0, 0, 4.5]).item(),
            values=(values := ["a", "b", "c"][: random.integers(2, 4)]),
            likelihood=random.dirichlet([3] * len(values), outcomes).tolist(),
            to=random.choice(names, random.choice([1, 1, 2, 3]), replace=False).tolist(),
            value=random.choice(values).item(),
        )
        for number in range(4)
    ]
    event = {"outcomes": [f"o{k}" for k in range(outcomes)], "truth": [1 / outcomes] * outcomes}
    return scenario(*agents, event=event, signals=signals, duration=9), order


def enumerated_quotes(game, order):
    """Lists every world: what each signal says, and which accounts lie. Sums over what fits."""
    agents, signals = game["agents"], game["signals"]
    target = game["event"]["outcomes"].index(agents[0]["target"])
    said = np.array(list(itertools.product(*(range(len(s["values"])) for s in signals))))
    liars = np.array(list(itertools.product([False, True], repeat=len(agents))))
    values, lies = said.repeat(len(liars), axis=0), np.tile(liars, (len(said), 1))
    laws = [np.array(s["likelihood"]).T[values[:, n]] for n, s in enumerate(signals)]
    actual = [s["values"].index(s["value"]) for s in signals]
    fits, quotes = np.ones(lies.shape, bool), []
    for time, mover in enumerate(order, 1):
        agent, others = agents[mover], np.arange(len(agents)) != mover
        own = [
            n for n, s in enumerate(signals) if agent["name"] in s["to"] and s["times"][0] < time
        ]
        weights = np.prod(laws, axis=0) * agent["belief"]
        if chance := agent.get("suspicion"):
            types = np.where(lies, chance, 1 - chance) * fits
            weights = weights * types[:, others].prod(axis=1, keepdims=True)
        seen = [tuple(row) for row in values[:, own]]
        sums = {key: weights[(values[:, own] == key).all(axis=1)].sum(axis=0) for key in set(seen)}
        honest = {key: total / total.sum() for key, total in sums.items() if total.any()}
        lie = max(honest.values(), key=lambda quote: quote[target])
        quotes.append(honest[tuple(actual[n] for n in own)])
        if len(honest) < len(sums):
            break  # Bayes' rule does not say how it would trade on a value that is ruled out.
        trades = np.where(lies[:, [mover]], lie, [honest[key] for key in seen])
        fits[:, mover] &= np.abs(trades - quotes[-1]).max(axis=1) < 1e-9
    return quotes


@pytest.mark.parametrize("seed", range(60))
def test_beliefs_match_enumeration(seed):
    game, order = random_game(seed)
    run = msrlab.run(game)
    path = run.paths[0]
    expected = np.array(enumerated_quotes(game, order))
    quotes = np.exp(path.log_quote[path.index_at(1.0 + np.arange(len(expected)))])
    assert quotes == approx(expected, abs=1e-8)


def analyst(suspicion, name="analyst", time=5):
    return neutral(name, time, strategy="bayesian", suspicion=suspicion)


def tip(value, *to):
    return signal("tip", 0, to=list(to), value=value, likelihood=TIP)


@pytest.mark.parametrize(("suspicion", "believed"), [(0, 0.8), (0.3, 0.86 / 1.3), (1, 0.5)])
def test_a_push_is_discounted(suspicion, believed):
    run = play(whale(0.8, times=[1]), analyst(suspicion), signals=[tip("down", "whale")])
    assert belief(run, "analyst") == approx(believed)


def test_a_witness_against_the_target_exposes_a_lie():
    agents = whale(0.8, times=[1]), neutral("witness", 2), analyst(0.3)
    run = play(*agents, signals=[tip("down", "whale", "witness")])
    assert belief(run, "analyst") == approx(0.2)


def test_each_bayesian_keeps_its_own_suspicion():
    agents = whale(0.8, times=[1]), analyst(0.3), analyst(0, "trusting", 6)
    run = play(*agents, signals=[tip("down", "whale")])
    assert [*belief(run, "analyst"), *belief(run, "trusting")] == approx([0.86 / 1.3, 0.8])


def test_two_targets_share_the_suspicion():
    agents = whale(0.8, times=[1]), whale(0.8, name="bear", target="no", times=[]), analyst(0.4)
    run = play(*agents, signals=[tip("down", "whale")])
    assert belief(run, "analyst") == approx(0.2 + 0.6 * 0.8)


def test_a_disclosed_account_is_not_believed_at_all():
    agents, rules = (whale(0.8, times=[1]), analyst(0.3)), {"disclose_above": 10}
    run = play(*agents, signals=[tip("down", "whale")], rules=rules)
    assert belief(run, "analyst") == approx(0.5)


def test_a_joint_law_is_read_with_suspicion():
    """Alice's bit is 1 with chance 0.7 on yes and 0.3 on no."""
    law = {"yes": [[0.025, 0.125], [0.125, 0.225]], "no": [[0.225, 0.125], [0.125, 0.025]]}
    bits = [
        {"name": name, "times": [0], "values": ["0", "1"], "to": [name], "value": value}
        for name, value in (("whale", "0"), ("analyst", "1"))
    ]
    joint = [{"signals": ["whale", "analyst"], "law": law}]
    run = play(whale(0.7, times=[1]), analyst(0.25), signals=bits, joint_laws=joint)
    yes, no = 0.225 + 0.25 * 0.125, 0.025 + 0.25 * 0.125
    assert belief(run, "analyst") == approx(yes / (yes + no))


def sometimes(chance, **tables):
    """Honest, it takes the quote to its belief of 0.6, which is the truth."""
    insider = whale(0.8, times=[1], belief=[0.6, 0.4], dishonest=chance)
    event = {"outcomes": ["yes", "no"], "truth": [0.6, 0.4]}
    watch = {"surveillance": {"window": 100, "move": 0.05}}
    return scenario(insider, event=event, rules=watch, **tables)


def expected_profit(price):
    return 100 * (0.6 * math.log(price / 0.5) + 0.4 * math.log((1 - price) / 0.5))


def test_an_honest_run_is_neither_an_attack_nor_a_catch(tmp_path):
    runs = [msrlab.run(sometimes(0.5), seed=seed) for seed in range(8)]
    by_type = {run.summary["dishonest"]["whale"]["attacked"]: run for run in runs}
    for attacked, run in by_type.items():
        run.save(tmp_path / "run")
        for each in (run, msrlab.load(tmp_path / "run")):
            flags = each.at(100).summary["surveillance"]
            assert (flags["caught"], flags["false_alarms"]) == (attacked, not attacked)
            assert fixing(each) == approx(0.8 if attacked else 0.6)
            assert (each.attack is not None) == attacked
            assert not each.audit()
    attack = by_type[True].attack["attackers"]["whale"]
    assert (attack["otherwise"], attack["distortion"]) == ("honest", approx(0.2))
    assert attack["gain"] == approx(400 * 0.2 + expected_profit(0.8) - expected_profit(0.6))


@pytest.mark.parametrize("chance", [0, 0.3])
def test_a_study_counts_it_as_what_it_was_in_each_run(chance):
    runs = msrlab.study(sometimes(chance, study={"replications": 300}), workers=1).runs
    share = (runs.fixing > 0.7).mean()
    assert share == approx(chance, abs=0.08)
    assert runs.distortion.to_numpy() == approx(runs.fixing.to_numpy() - 0.6)
    assert runs.outside_loss.mean() == approx(share * 400 * 0.2)
    assert runs.attacker_cost.mean() == approx(
        share * (expected_profit(0.6) - expected_profit(0.8))
    )
    for metric in ("honest_gain", "perceived_gain"):
        assert runs[metric].mean() == approx((1 - share) * expected_profit(0.6))


def test_each_round_of_a_series_draws_it_anew():
    tables = sometimes(0.5, series={"rounds": 12})
    tables["agents"][0]["cash"] = 1e4
    for seed in range(4):
        fixings = msrlab.run(tables, seed=seed).series["fixing"]["main"]
        assert {round(each[0], 6) for each in fixings} == {0.6, 0.8}


@pytest.mark.parametrize(
    ("agents", "tables", "message"),
    [
        ([trader("a", dishonest=0.5)], {}, "give it a `target`"),
        ([whale(0.8, dishonest=0.5, belief=None)], {}, "trades on a `belief`"),
        ([whale(0.8, dishonest=0.5, accounts=2)], {}, "one account"),
        ([analyst(0.3)], {}, "no agent has a `target`"),
        (
            [whale(0.8), trader("a"), analyst(0.3)],
            {"signals": [signal("s", rate=1, to=["a", "whale"])]},
            "4,096 ways",
        ),
    ],
)
def test_what_cannot_be_done_is_refused(agents, tables, message):
    agents = [{key: value for key, value in a.items() if value is not None} for a in agents]
    with pytest.raises(msrlab.InputError, match=message):
        play(*agents, **tables)
