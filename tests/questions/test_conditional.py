"""Markets that are called off unless another question goes one way."""

import math

import cvxpy as cp
import numpy as np
import pytest
from pytest import approx
from scipy.stats import multivariate_normal, norm

import msrlab
from tests.making import EXAMPLES

QUESTIONS = [
    {"name": "growth", "outcomes": ["high", "flat", "low"]},
    {"name": "bill", "outcomes": ["passes", "fails"]},
]
GROWTH, PASSES = np.repeat(np.eye(3), 2, axis=0), np.tile([1.0, 0.0], 3)
IF_PASSES = {"name": "main", "on": "growth", "given": {"bill": "passes"}, "liquidity": 100}


def scenario(agents, markets=(IF_PASSES,), event=None, **tables):
    return {
        "duration": 3,
        "event": {"questions": QUESTIONS} | (event or {}),
        "markets": list(markets),
        "agents": [{"name": f"a{index}"} | agent for index, agent in enumerate(agents)],
        **tables,
    }


def test_the_worked_values():
    run = msrlab.run(EXAMPLES / "conditional.toml")
    economist = run.summary["agents"]["economist"]
    assert run.summary["markets"]["main"]["quote"][0] == approx(0.633975, abs=1e-6)
    assert economist["payoff"] == approx([23.740077, 0, -31.190534, 0], abs=1e-5)
    assert economist["gain"] == approx(2.716045, abs=1e-6)
    assert run.audit() == []


@pytest.mark.parametrize("kelly", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_the_best_trade_matches_a_convex_solver(seed, kelly):
    """The solver sees all six outcomes, and nothing of conditional probabilities."""
    random = np.random.default_rng(seed)
    belief, opening = random.dirichlet(np.ones(6)), random.dirichlet(np.full(3, 3.0))
    exposure = random.uniform(-40, 40, 6)
    limits = {"position_limit": 25.0, "loss_limit": 8.0, "size_fee": 0.02, "max_order": 20.0}
    rules = {key: value for key, value in limits.items() if random.random() < 0.4}
    agent = {"belief": belief, "exposure": exposure, "times": [1]}
    agent |= {"strategy": "kelly", "cash": 100} if kelly else {"risk_tolerance": 60}
    run = msrlab.run(scenario([agent], [IF_PASSES | {"opening": opening}], rules=rules))

    shares = cp.Variable(3, nonneg=True)
    paid = 100 * cp.log_sum_exp(np.log(opening) + shares / 100)
    paid += rules.get("size_fee", 0) * cp.max(shares)
    cost = cp.Variable()
    wealth = exposure + cp.multiply(PASSES, GROWTH @ shares - cost)
    most = min(rules.get("position_limit", 1e4), rules.get("max_order", 1e4))
    bounds = [cost >= paid, shares <= most, cost <= rules.get("loss_limit", 100 if kelly else 1e4)]
    if kelly:
        best = cp.Problem(cp.Maximize(belief @ cp.log(100 + wealth)), bounds).solve()
        gain = math.exp(best) - math.exp(belief @ np.log(100 + exposure))
    else:
        best = cp.Problem(cp.Minimize(cp.log_sum_exp(np.log(belief) - wealth / 60)), bounds).solve()
        gain = 60 * (math.log(belief @ np.exp(-exposure / 60)) - best)
    assert run.summary["agents"]["a0"]["gain"] == approx(gain, abs=2e-5)
    assert run.audit() == []


def test_a_second_market_is_traded_knowing_what_the_first_would_refund():
    belief = np.array([0.4, 0.05, 0.1, 0.1, 0.05, 0.3])
    bill = {"name": "bill", "on": "bill", "liquidity": 50}
    agent = {"belief": belief, "risk_tolerance": 40, "times": [1]}
    run = msrlab.run(scenario([agent], [IF_PASSES, bill]))
    marginal = belief * np.exp(-np.array(run.summary["agents"]["a0"]["payoff"]) / 40)
    assert run.summary["markets"]["bill"]["quote"][0] == approx(marginal @ PASSES / marginal.sum())


def test_trades_that_are_called_off_are_refunded_with_their_fees():
    agent = {"belief": [0.4, 0.05, 0.1, 0.1, 0.05, 0.3], "risk_tolerance": 40, "times": [1]}
    event = {"outcome": {"growth": "low", "bill": "fails"}}
    run = msrlab.run(scenario([agent], event=event, rules={"fee": 0.5}))
    (payment,), trades = run.tape.journal.rows("payments"), run.tape.trades
    assert payment["amount"] == approx(trades.cost[0] + 0.5)
    assert run.summary["markets"]["main"]["called_off"]
    assert run.summary["fees_refunded"] == [0, 0.5] * 3
    assert run.audit() == []


def test_a_herder_learns_nothing_of_the_condition_from_a_conditional_quote():
    belief = [0.1, 0.3, 0.1, 0.2, 0.1, 0.2]
    herder = {"strategy": "herder", "trust": 0.6, "belief": belief, "risk_tolerance": 50, "rate": 0}
    run = msrlab.run(scenario([herder], [IF_PASSES | {"opening": [0.8, 0.1, 0.1]}]))
    assert run.summary["questions"]["bill"]["linear_pool"] == approx([0.3, 0.7])
    pooled = np.array([0.8, 0.1, 0.1]) ** 0.6
    assert run.summary["markets"]["main"]["linear_pool"] == approx(pooled / pooled.sum())


def test_a_push_costs_an_attacker_only_if_the_market_stands():
    """So stake · q(1 - q) = P(condition) · b (q - p)."""
    belief = {"growth": [0.3, 0.3, 0.4], "bill": [0.25, 0.75]}
    whale = {"strategy": "manipulator", "target": "high", "stake": 40, "belief": belief}
    q = msrlab.run(scenario([whale | {"times": [3]}])).summary["markets"]["main"]["fixing"][0]
    assert 40 * q * (1 - q) == approx(0.25 * 100 * (q - 0.3))


@msrlab.register
class BetsIfItPasses:
    def decide(self, view):
        return view.bet({"growth": "high"}, 80, given={"bill": "passes"})


def test_on_a_joint_market_a_conditional_bet_leaves_its_condition_alone():
    joint = {"name": "main", "liquidity": 100, "opening": [0.1, 0.3, 0.1, 0.2, 0.1, 0.2]}
    summary = msrlab.run(scenario([{"strategy": "BetsIfItPasses", "times": [1]}], [joint])).summary
    market, odds = summary["markets"]["main"], math.exp(0.8) / 2
    assert market["quote_by_question"]["bill"] == approx({"passes": 0.3, "fails": 0.7})
    assert market["quote"][0] / 0.3 == approx(odds / (1 + odds))
    assert summary["agents"]["a0"]["payoff"][1::2] == approx([0, 0, 0], abs=1e-12)


def belief_from(given):
    run = msrlab.run(scenario([{"belief": given, "risk_tolerance": 1, "rate": 0}]))
    return run.summary["economy"]["linear_pool"]


def test_a_belief_by_question():
    rows = {"given": "bill", "passes": [0.5, 0.3, 0.2], "fails": [0.1, 0.2, 0.7]}
    assert belief_from({"bill": [0.4, 0.6], "growth": rows}) == approx(
        [0.2, 0.06, 0.12, 0.12, 0.08, 0.42]
    )


@pytest.mark.parametrize("rho", [-0.7, 0, 0.5, 0.99])
def test_a_correlation_is_a_gaussian_copula(rho):
    joint = np.array(
        belief_from({"growth": [0.3, 0.4, 0.3], "bill": [0.4, 0.6], "correlation": rho})
    )
    both = multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf(norm.ppf([0.3, 0.4]))
    assert joint[0] == approx(both, abs=1e-5)
    assert (joint @ GROWTH, joint @ PASSES) == (approx([0.3, 0.4, 0.3]), approx(0.4))


def test_exposures_and_signals_name_one_question():
    exposure = {"growth": {"low": -10}, "bill": [5, 0]}
    agent = {"belief": [1 / 6] * 6, "risk_tolerance": 1, "rate": 0, "exposure": exposure}
    poll = {"name": "poll", "on": "bill", "times": [1], "values": ["y", "n"], "value": "y"}
    poll["likelihood"] = {"passes": [0.9, 0.1], "fails": [0.3, 0.7]}
    run = msrlab.run(scenario([agent], signals=[poll]))
    assert run.plan.groups[0].exposure.tolist() == [5, 0, 5, 0, -5, -10]
    assert run.summary["questions"]["bill"]["linear_pool"] == approx([0.75, 0.25])


def test_a_question_that_is_a_count_takes_a_law_and_an_amount_per_unit():
    questions = [{"name": "seats", "outcomes": {"from": 0, "to": 2}}, QUESTIONS[1]]
    belief = {"seats": {"law": "binomial", "probability": 0.5}, "bill": [0.5, 0.5]}
    agent = {"belief": belief, "risk_tolerance": 1, "exposure": {"seats": {"per_unit": 3}}}
    run = msrlab.run(scenario([agent], [], {"questions": questions}))
    assert run.summary["questions"]["seats"]["linear_pool"] == approx([0.25, 0.5, 0.25])
    assert run.plan.groups[0].exposure.tolist() == [0, 0, 3, 3, 6, 6]


EVEN = {"growth": [0.3, 0.4, 0.3], "bill": [0.5, 0.5]}
CIRCLE = {"growth": {"given": "bill", "passes": [1]}, "bill": {"given": "growth", "low": [1]}}


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("markets.main.on", "grwth", "no question 'grwth'"),
        ("markets.main.on", "bill", "not `given`"),
        ("markets.main.given.bill", "stalls", "no outcome 'stalls'"),
        ("event.outcomes", ["a", "b"], "remove one"),
        ("event.outcome", {"bill": "passes"}, "leaves a question out"),
        ("event.questions.bill.resolves", 1, "needs a result"),
        ("event.questions.bill.outcomes", {"from": 0, "to": 9999}, "30,000 combinations"),
        ("event.questions.bill.decision", {"favours": "high"}, "needs event.truth"),
        ("agents.a0.belief", {"growth": [0.3, 0.4, 0.3]}, "leaves out 'bill'"),
        ("agents.a0.belief", CIRCLE, "circle"),
        ("agents.a0.belief.bill", [0.5, "half"], "bill: must be numbers"),
        ("agents.a0.belief.bill", [0.5, math.nan], "bill: must be numbers"),
        ("agents.a0.belief.correlation", 1, "correlation"),
        ("rules.count_deals", True, "called off"),
    ],
)
def test_what_cannot_be_is_refused(key, value, words):
    with pytest.raises(msrlab.InputError, match=words):
        msrlab.run(scenario([{"belief": EVEN, "risk_tolerance": 1}]), overrides={key: value})
