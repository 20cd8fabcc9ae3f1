"""Questions that resolve early, and questions that the markets decide."""

import math

import numpy as np
import pytest
from pytest import approx

import msrlab

LAW = {"first": [0.5, 0.5], "second": {"given": "first", "yes": [0.9, 0.1], "no": [0.2, 0.8]}}


def staged(agent, result=None, markets=(), **tables):
    questions = [
        {"name": "first", "outcomes": ["yes", "no"], "resolves": 2},
        {"name": "second", "outcomes": ["yes", "no"]},
    ]
    plain = [{"name": name, "on": name, "liquidity": 100} for name in ("first", "second")]
    return {
        "duration": 4,
        "event": {"questions": questions, "truth": LAW, "outcome": result},
        "markets": list(markets) or plain,
        "agents": [{"name": "a", "belief": LAW} | agent],
        **tables,
    }


def test_everybody_learns_the_result_whatever_their_exposure_to_it():
    agent = {"risk_tolerance": 100, "times": [3], "exposure": {"first": {"no": -50_000}}}
    run = msrlab.run(staged(agent, "yes & no"))
    assert run.summary["markets"]["second"]["quote"][0] == approx(3 / 4)  # Odds of √9.
    assert run.summary["markets"]["first"]["trades"] == 0
    before, after = (run.at(time).summary["questions"]["first"]["outcome"] for time in (1.9, 2))
    assert (before, after) == (None, "yes")


def test_a_trade_at_the_instant_of_a_result_does_not_know_it():
    run = msrlab.run(staged({"risk_tolerance": 100, "times": [2]}, "yes & no"))
    assert run.summary["markets"]["first"]["quote"] == approx([0.5, 0.5])


@pytest.mark.parametrize("result", ["yes", "no"])
def test_winnings_and_collateral_are_free_for_the_other_markets(result, tmp_path):
    belief = LAW | {"first": [0.9, 0.1]}
    agent = {"belief": belief, "risk_tolerance": math.inf, "cash": 10, "times": [1, 3]}
    run = msrlab.run(staged(agent, f"{result} & yes"))
    shares = 100 * math.log(2 * math.exp(0.1) - 1)  # All its cash goes on the first market.
    assert run.tape.trades.cost.tolist() == approx([10, shares] if result == "yes" else [10])
    paid = [(row["time"], row["amount"]) for row in run.tape.journal.rows("payments")]
    assert paid[:1] == ([(2, approx(shares))] if result == "yes" else [])
    assert run.at(2.5).world.operator.free_cash(0) == approx(shares * (result == "yes"), abs=1e-9)
    run.save(tmp_path / "run")
    assert run.audit() == msrlab.load(tmp_path / "run").audit() == []


def test_a_kelly_trader_stakes_what_it_has_won():
    agent = {"belief": LAW | {"first": [0.99, 0.01]}, "strategy": "kelly", "cash": 100}
    deep = [{"name": name, "on": name, "liquidity": 1e9} for name in ("first", "second")]
    run = msrlab.run(staged(agent | {"times": [1, 3]}, "yes & yes", deep))
    won, lost = 100 + np.array(run.summary["agents"]["a"]["payoff"][:2])
    assert won / lost == approx(9, rel=1e-5)


@pytest.mark.parametrize("result", ["yes", "no"])
def test_a_market_goes_on_if_its_condition_comes_true_and_is_refunded_if_not(result):
    market = {"name": "m", "on": "second", "given": {"first": "yes"}, "liquidity": 100}
    agent = {"risk_tolerance": 100, "count": 2, "times": [1, 3]}
    run = msrlab.run(staged(agent, f"{result} & yes", [market]))
    assert run.summary["markets"]["m"]["trades"] == (4 if result == "yes" else 2)
    assert {row["time"] for row in run.tape.journal.rows("payments")} == {
        4 if result == "yes" else 2
    }
    assert run.audit() == []


def test_the_auditor_catches_a_forged_result():
    run = msrlab.run(staged({"risk_tolerance": 100, "times": [1]}, "yes & no"))
    run.tape.journal["resolutions"]["answer"][0] = "no"
    assert any("did not resolve" in problem for problem in run.audit())


def test_a_study_judges_each_market_by_what_could_be_known_at_its_fixing():
    tables = staged({"risk_tolerance": 1e12, "times": [1.5, 3]}, study={"replications": 8})
    cell = msrlab.study(tables, 1).cells.iloc[0]
    assert (cell["abs_error.first"], cell["abs_error.second"]) == approx((0, 0), abs=1e-6)
    assert cell["brier_score.first"] > cell["brier_score.second"]


def test_welfare_is_taken_before_an_early_result():
    exposure, law = np.array([0, -80, 0, -80]), np.array([0.45, 0.05, 0.1, 0.4])
    agent = {"risk_tolerance": 50, "times": [1, 3], "exposure": exposure}
    yes, no = (
        msrlab.run(staged(agent, f"{first} & yes")).summary["agents"]["a"]["payoff"]
        for first in ("yes", "no")
    )
    wealth = exposure + np.r_[yes[:2], no[2:]]
    gain = 50 * math.log(law @ np.exp(-exposure / 50) / (law @ np.exp(-wealth / 50)))
    cell = msrlab.study(staged(agent, study={"replications": 1000}), 1).cells.iloc[0]
    assert cell.honest_gain_low < gain < cell.honest_gain_high < cell.honest_gain_low + 0.3 * gain


def test_an_attack_on_one_market_is_judged_by_what_it_does_to_another():
    herder = {"strategy": "herder", "trust": 1, "risk_tolerance": 1e12, "times": [1.5]}
    tables = staged(herder, study={"replications": 2})
    whale = {"strategy": "manipulator", "target": "yes", "stake": 1, "push_to": 0.8, "times": [1]}
    tables["agents"].append({"name": "whale"} | whale)
    cell = msrlab.study(tables, 1).cells.iloc[0]
    assert cell["distortion.second"] == approx(0.3 * (0.9 - 0.2))


LOTTERY = "event.questions.project.decision.lottery"
# The quotes open at the truth, and only the builder trades.
ALONE = {"markets.bridge.opening": [0.6, 0.4], "agents.engineers.rate": 0}


def test_the_highest_fixing_decides_and_the_rest_follows_from_the_decision():
    certain = {"given": "project", "bridge": [1, 0], "tunnel": [0, 1]}
    for seed in range(4):
        changes = ALONE | {"event.truth.jams": certain, "seed": seed}
        bought = msrlab.run("buy_a_decision", overrides=changes)
        left = msrlab.run("buy_a_decision", overrides=changes | {"rules.position_limit": 0})
        assert (bought.summary["outcome"], left.summary["outcome"]) == (
            "stay & tunnel",
            "end & bridge",
        )
        assert bought.audit() == left.audit() == []


def test_a_decision_by_the_highest_fixing_is_free_to_buy_if_the_limit_allows():
    needed = 500 * math.log(1.5)
    vary = {"rules.position_limit": [needed - 1, needed + 1]}
    changes = ALONE | {"study.replications": 2, "study.vary": vary, "study.variants": {}}
    tight, loose = msrlab.study("buy_a_decision", 1, overrides=changes).cells.itertuples()
    assert (tight.right_decision, loose.right_decision) == (1, 0)
    assert (loose.attacker_gain, loose.attacker_cost, loose.decision_regret) == approx(
        (100, 0, 0.1)
    )


def test_under_a_lottery_the_attacker_makes_the_best_trade_there_is():
    run = msrlab.run("buy_a_decision", overrides=ALONE | {LOTTERY: 0.1})
    q = np.linspace(0.001, 0.999, 99_801)
    wins = 1 / (1 + np.exp((q - 0.5) / 0.1))
    loss = 500 * (0.6 * np.log(0.6 / q) + 0.4 * np.log(0.4 / (1 - q)))
    worth = 100 * wins - (1 - wins) * loss
    builder = run.attack["attackers"]["builder"]
    assert builder["gain"] == approx(worth.max() - 100 / (1 + math.e), abs=1e-3)


def test_a_lottery_draws_each_option_with_its_chance():
    changes = ALONE | {LOTTERY: 0.1, "agents.builder.stake": 0, "study.variants": {}}
    changes |= {"study.vary": {}, "study.replications": 300, "agents.builder.push_to": 0.01}
    study = msrlab.study("buy_a_decision", 1, overrides=changes)
    chance = math.e / (1 + math.e)
    assert study.cells.right_decision[0] == approx(chance)
    # The judged market has a result only where the bridge was built.
    assert study.runs.happened.notna().mean() == approx(chance, abs=0.07)


def test_the_shipped_study_shows_what_it_says():
    cells = msrlab.study("buy_a_decision", 1, overrides={"study.replications": 16}).cells
    cells.index = cells.label.str.partition(",")[0]
    highest, lottery = cells.iloc[::2], cells.iloc[1::2]
    for rule in (highest, lottery):
        assert rule.right_decision["no limit"] < 0.01 and rule.attacker_cost["no limit"] < 0.1
    assert (highest.attacker_cost < 1e-9).all() and lottery.attacker_cost["position 200"] > 1
    assert highest.right_decision["loss 25"] > lottery.right_decision["loss 25"] > 0.5


@msrlab.register
class BuysUpToItsBelief:
    def decide(self, view):
        assert view.belief[0] in view.observation
        return {"yes": view.shares_to_reach("yes", view.belief[0])}


def test_a_strategy_of_your_own_sees_its_belief_given_the_condition():
    market = {"name": "m", "on": "second", "given": {"first": "no"}, "liquidity": 100}
    run = msrlab.run(
        staged({"strategy": "BuysUpToItsBelief", "times": [1, 3]}, "yes & no", [market])
    )
    assert run.summary["markets"]["m"]["quote"][0] == approx(0.2)


def test_the_markets_may_choose_an_option_that_the_news_all_but_rules_out():
    def market(option, opening):
        given = {"given": {"plan": option}, "opening": opening}
        return {"name": option, "on": "growth", "liquidity": 100} | given

    # Under "go" the signal says that growth is low, but it is far likelier under "stop".
    likelihood = [[1e-9, 1 - 1e-9], [0.5, 0.5], [1e-6, 1 - 1e-6], [0.5, 0.5]]
    signal = {"name": "s", "values": ["a", "b"], "value": "a", "likelihood": likelihood}
    questions = [
        {"name": "growth", "outcomes": ["high", "low"]},
        {"name": "plan", "outcomes": ["go", "stop"], "decision": {"favours": "high"}},
    ]
    tables = {
        "duration": 1,
        "event": {"questions": questions, "truth": [0.25] * 4},
        "markets": [market("go", [0.6, 0.4]), market("stop", [0.5, 0.5])],
        "signals": [signal | {"times": [0.5] * 100}],
    }
    assert msrlab.run(tables).summary["outcome"] == "low & go"
