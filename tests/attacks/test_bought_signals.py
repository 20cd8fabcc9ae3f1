import itertools
import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize
from scipy.special import logsumexp

import msrlab
from tests.attacks.stage import belief, neutral, play, scenario, signal, trader, whale

TRUSTED = {"agents.insider.dishonest": 0, "agents.analyst.suspicion": 0}
DISHONEST, COST = "agents.insider.dishonest", "signals.research.cost"


def purchases(run):
    return run.tape.journal.rows("purchases")


def example(attacks, tip, research, **more):
    fixed = {"signals.tip.value": tip, "signals.research.value": research}
    return msrlab.run("manipulator_helps", overrides=fixed | {DISHONEST: int(attacks)} | more)


def brier_score(cost, *, suspected):
    """Exactly: over whether it attacks, both signals, and the outcome."""
    total, chance = 0.0, 0.3 * suspected
    more = {COST: cost, "agents.analyst.suspicion": chance}
    for attacks, tip, research in itertools.product({0, suspected}, ["up", "down"], ["up", "down"]):
        price = example(attacks, tip, research, **more).summary["markets"]["main"]["fixing"][0]
        for said, error in (("up", 1 - price), ("down", price)):
            news = (0.8 if tip == said else 0.2) * (0.9 if research == said else 0.1)
            total += (chance if attacks else 1 - chance) * 0.5 * news * error**2
    return total


@pytest.mark.parametrize("tip", ["up", "down"])
def test_after_a_trusted_trade_the_research_is_worth_too_little(tip):
    (cheap,) = purchases(example(False, tip, "up", **TRUSTED, **{COST: 1}))
    assert cheap["worth"] == approx(24.797394, abs=1e-6)
    assert not purchases(example(False, tip, "up", **TRUSTED))


def test_after_a_suspected_push_it_is_bought():
    assert belief(example(True, "down", "up", **{COST: 99}), "analyst") == approx(
        0.661538, abs=1e-6
    )
    (bought,) = purchases(example(True, "down", "up"))
    assert (bought["worth"], bought["cost"]) == approx((33.428084, 30), abs=1e-6)


def test_the_manipulator_makes_the_price_more_accurate():
    assert brier_score(30, suspected=False) == approx(0.16)
    assert brier_score(30, suspected=True) == approx(0.112144, abs=1e-6)


@pytest.mark.parametrize("cost", [24.79, 24.8, 33.42, 33.43])
def test_it_helps_only_between_the_two_worths(cost):
    helps = brier_score(cost, suspected=True) < brier_score(cost, suspected=False)
    assert helps == (24.797394 < cost < 33.428084)


def test_the_shipped_study_shows_that():
    cells = msrlab.study("manipulator_helps", 1, overrides={"study.replications": 150}).cells
    assert cells.label[cells.chosen].tolist() == ["suspected"]
    assert cells.brier_score_difference_high[1] < 0


def best_value(law, exposure, tolerance, limit, kelly):
    """The certainty equivalent after SciPy's best trade on each value. `law` is by value."""
    outcomes, utilities = law.shape[1], []

    def utility(shares, chances):
        wealth = exposure + shares - 100 * (logsumexp(shares / 100) - math.log(outcomes))
        if kelly:
            return tolerance * chances @ np.log(np.maximum(tolerance + wealth, 1e-9))
        return -tolerance * chances @ np.exp(-wealth / tolerance)

    for chances in law:
        best = minimize(
            lambda shares, chances=chances: -utility(shares, chances),
            np.zeros(outcomes),
            bounds=[(0, limit)] * outcomes,
            method="SLSQP",
            options={"ftol": 1e-14, "maxiter": 500},
        )
        utilities.append(-best.fun / tolerance)
    return math.exp(sum(utilities)) if kelly else -tolerance * math.log(-sum(utilities))


@pytest.mark.parametrize("seed", range(12))
def test_the_worth_matches_an_optimiser(seed):
    random, kelly = np.random.default_rng(seed), seed % 4 == 3
    prior, law = random.dirichlet([4] * 3), random.dirichlet([1] * 3, 3)
    exposure, tolerance = random.uniform(-40, 40, 3), random.uniform(80, 300)
    limit = random.choice([30, 80, 1e4]).item()
    buyer = {"name": "buyer", "belief": prior.tolist(), "exposure": exposure.tolist(), "times": [1]}
    buyer |= {"strategy": "kelly", "cash": tolerance} if kelly else {"risk_tolerance": tolerance}
    report = signal("report", 0, values=["a", "b", "c"], likelihood=law.tolist(), cost=1e-9)
    event = {"outcomes": ["x", "y", "z"], "truth": prior.tolist()}
    run = play(buyer, event=event, signals=[report], rules={"position_limit": limit})
    informed, uninformed = (
        best_value(joint, exposure, tolerance, limit, kelly)
        for joint in (law.T * prior, prior[None])
    )
    worth = sum(row["worth"] for row in purchases(run))
    assert worth == approx(informed - uninformed, abs=1e-4)


@pytest.mark.parametrize("private", [False, True])
def test_weighing_a_signal_leaves_no_trace(private):
    agents = trader("crowd", 0.6, count=300, rate=0.01), trader("few", 0.4, count=2, times=[5, 50])
    tables = {"rules": {"position_limit": 20, "price_band": 0.05, "halt": 1}}
    dear = play(*agents, signals=[signal("s", 1, cost=1e6, private=private)], **tables)
    none = play(*agents, **tables)
    assert dear.trades.equals(none.trades)
    assert dear.summary["agents"] == none.summary["agents"]


def test_a_crowd_that_always_buys_trades_as_if_it_were_free_and_pays_once(tmp_path):
    crowd = trader("crowd", count=20, rate=0.1)
    free, paid = (
        play(crowd, signals=[signal("s", 1, 30, private=True, cost=cost)]) for cost in (0, 0.01)
    )
    assert paid.trades.time.equals(free.trades.time)
    assert paid.paths[0].log_quote == approx(free.paths[0].log_quote)
    assert paid.summary["outside_costs"]["crowd"]["purchases"] == approx({"count": 40, "cost": 0.4})
    paid.save(tmp_path / "run")
    saved = msrlab.load(tmp_path / "run")
    for run in (paid, saved.at(100)):
        gain = run.summary["agents"]["crowd"]["gain"]
        assert gain == approx(free.summary["agents"]["crowd"]["gain"] - 0.4)
    assert not saved.audit()


@pytest.mark.parametrize("suspicion", [0, 1e-6])
def test_a_bayesian_does_not_pay_for_what_a_buyers_trade_has_shown(suspicion):
    second = neutral("second", 2, strategy="bayesian", suspicion=suspicion)
    agents = neutral("first", 1), second, whale(0.8, times=[])
    run = play(*agents, signals=[signal("s", 0, cost=0.5, value="up")])
    assert [row["account"] for row in purchases(run)] == [0]
    assert belief(run, "second") == approx(0.7, abs=1e-5)


def test_a_suspicious_bayesian_pays_to_check_and_counts_it_once():
    second = neutral("second", 2, strategy="bayesian", suspicion=0.5)
    agents = neutral("first", 1), second, whale(0.8, times=[])
    run = play(*agents, signals=[signal("s", 0, cost=0.5, value="up")])
    assert [row["account"] for row in purchases(run)] == [0, 1]
    assert belief(run, "second") == approx(0.7)


def test_a_study_counts_the_cost_in_welfare():
    """A sure buyer's expected profit is the signal's worth, on either value."""
    tables = scenario(neutral("buyer", 1), signals=[signal("s", 0, cost=3)])
    runs = msrlab.study(tables | {"study": {"replications": 4}}, workers=1).runs
    worth = 100 * (0.7 * math.log(1.4) + 0.3 * math.log(0.6))
    assert runs.honest_gain.to_numpy() == approx(worth - 3)
    assert runs.objective.to_numpy() == approx(-3)  # The maker pays the rest.


@pytest.mark.parametrize(
    ("agent", "tables", "message"),
    [
        (whale(0.8, name="a"), {}, "no utility trader"),
        (trader("a"), {"markets": [{"name": "main", "kind": "book"}]}, "order book"),
    ],
)
def test_what_cannot_be_valued_is_refused(agent, tables, message):
    with pytest.raises(msrlab.InputError, match=message):
        play(agent, signals=[signal("s", 0, cost=1, to=["a"])], **tables)


def test_a_seat_buys_as_its_agent_would():
    run = play(neutral("buyer", 2, 3), signals=[signal("s", 0, cost=3)], seat={"agent": "buyer"})
    assert [(row["time"], row["cost"]) for row in purchases(run)] == [(2, 3)]
    assert run.trades.empty
