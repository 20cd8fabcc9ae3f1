import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import msrlab
from tests.making import python, scenario, sender

NOISE = {"strategy": "noise", "size": 1}
DRAWN = {
    "count": 20,
    "belief": {"around": [0.6, 0.4], "concentration": 10},
    "risk_tolerance": {"median": 50, "sigma": 1},
}
DIGESTS = """
import hashlib, msrlab
for name in ("basis_risk", "panel", "binding_limit"):
    run = msrlab.run(name)
    print(hashlib.sha256(b"".join(column.tobytes() for column in run.tape.trades)).hexdigest())
    print(run.summary)
"""


def test_the_tape_does_not_depend_on_pythons_hash_seed():
    first, second = (python("-c", DIGESTS, env={"PYTHONHASHSEED": seed}) for seed in "12")
    assert first.returncode == 0, first.stderr
    assert first.stdout == second.stdout


def test_another_seed_gives_another_tape():
    first, again, other = (msrlab.run(scenario([DRAWN]), seed=seed).trades for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


def test_adding_a_group_leaves_the_others_draws_alone():
    old = [DRAWN | {"name": "crowd"}, NOISE | {"name": "noise", "count": 5}]
    new = [NOISE, DRAWN, *old]
    before, after = (msrlab.run(scenario(agents, duration=5)) for agents in (old, new))
    for table, agent, columns in [
        ("trades", "noise", ["time"]),
        ("agents", "crowd", ["risk_tolerance", "belief_0"]),
    ]:
        one, other = (getattr(r, table).query(f"agent == '{agent}'") for r in (before, after))
        assert len(one) > 5
        assert one[columns].to_numpy().tolist() == other[columns].to_numpy().tolist()


def test_arrivals_are_poisson_at_each_members_rate():
    agents = [NOISE | {"count": 10, "rate": 30}, NOISE | {"rate": 100}, NOISE | {"rate": 7}]
    trades = msrlab.run(scenario(agents, liquidity=1e6)).trades
    assert trades["time"].is_monotonic_increasing
    assert stats.kstest(np.diff(trades["time"]), "expon", (0, 1 / 407)).pvalue > 0.01
    counts = np.bincount(trades["account"])
    assert stats.chisquare(counts, np.array([30] * 10 + [100, 7]) / 407 * len(trades)).pvalue > 0.01


def test_a_noise_traders_outcome_is_uniform_and_independent_of_who_comes():
    trades = msrlab.run(scenario([NOISE | {"count": 3, "rate": 50}], 3, liquidity=1e6)).trades
    change = trades[["shares_0", "shares_1", "shares_2"]].to_numpy()
    assert stats.chisquare(np.bincount(3 * trades["account"] + change.argmax(1))).pvalue > 0.01


def test_drawn_members_follow_their_laws():
    agents = msrlab.run(scenario([DRAWN | {"count": 3000, "rate": 0}])).agents
    assert stats.kstest(agents["belief_0"], "beta", (6, 4)).pvalue > 0.01
    assert stats.kstest(np.log(agents["risk_tolerance"] / 50), "norm").pvalue > 0.01


def test_the_outcome_is_drawn_from_the_truth():
    tables = scenario([]) | {"event": {"outcomes": ["yes", "no"], "truth": [0.8, 0.2]}}
    yeses = sum(msrlab.run(tables, seed=seed).summary["outcome"] == "yes" for seed in range(300))
    assert stats.binomtest(yeses, 300, 0.8).pvalue > 0.01


def test_at_a_tie_rules_come_first_then_shocks_then_agents_in_file_order_then_the_fixing():
    hedger = {"belief": [0.5, 0.5], "risk_tolerance": 100, "times": [1]}
    run = msrlab.run(
        scenario(
            [sender([100, 0]), hedger],
            duration=1,
            rules={"changes": [{"at": 1, "position_limit": 30, "agents": ["a0"]}]},
            shocks=[{"name": "s", "times": [1], "exposure": [-130, 0]}],
        )
    )
    assert run.trades["agent"].tolist() == ["a0", "a1"]
    assert run.trades["shares_0"].tolist() == approx([30, 50])
    assert run.summary["markets"]["main"]["fixing"][0] == approx(1 / (1 + math.exp(-0.8)))


def test_a_market_takes_no_trade_after_its_close():
    run = msrlab.run(scenario([NOISE | {"rate": 20}]), overrides={"markets.main.closes": 30})
    assert 29 < run.trades["time"].max() <= 30


@pytest.mark.parametrize("time", [-1, 101, math.nan, "soon"])
def test_a_time_outside_the_run_is_refused(time):
    with pytest.raises(msrlab.InputError, match="outside the run"):
        msrlab.run(scenario([NOISE])).at(time)
