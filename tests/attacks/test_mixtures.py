"""Every strategy at once, under rules drawn at random."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab.runs import Run
from msrlab.runs.simulate import set_up
from msrlab.scenario import plugins
from msrlab.scenario.overrides import plain
from msrlab.scenario.plan import build_plan
from msrlab.scenario.source import Source

DURATION = 10


class Wild:
    def decide(self, view):
        return view.random.normal(size=len(view.outcomes)) * 10 ** view.random.uniform(-3, 3)


@pytest.fixture(autouse=True)
def wild_strategy(monkeypatch):
    monkeypatch.setattr(plugins, "_registered", {})
    msrlab.register(Wild)


def mixture(seed):
    random = np.random.default_rng(seed)
    outcomes = list("abcd"[: random.integers(2, 5)])

    def some(**choices):
        return {key: value for key, value in choices.items() if random.random() < 0.4}

    def size(low, high):
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    def law(cells=None):
        return random.dirichlet(np.full(cells or len(outcomes), 2.0))

    def exposure():
        return random.normal(0, 50, len(outcomes))

    def terms():
        limits = {"position_limit": size(1, 200), "loss_limit": size(1, 100)}
        fees = {"fee": size(0.001, 1), "size_fee": size(0.001, 0.1)}
        return some(**limits, **fees, max_order=size(1, 100), hedge_exemption=size(0.1, 1))

    def agent(strategy, **keys):
        span = some(enters=size(0.1, 4), leaves=size(5, 12))
        own = some(count=2, cash=size(1, 300), exposure=exposure()) | span
        fixed = {"belief": law(), "risk_tolerance": size(10, 1000)}
        return {"name": strategy, "strategy": strategy} | fixed | own | keys

    def attack():
        limits = some(slice=size(1, 50), budget=size(1, 200), accounts=3, start=size(1, 9))
        return {"target": outcomes[-1], "push_to": size(0.3, 0.999)} | limits

    def signal(name, **keys):
        table = [law(3) for _ in outcomes]
        return {"name": name, "values": ["x", "y", "z"], "likelihood": table, "rate": 0.3} | keys

    joint = law(9 * len(outcomes)).reshape(-1, 3, 3)
    window = some(fixing=str(random.choice(["average", "random"])), fixing_window=size(0.5, 20))
    rules = terms() | window | some(aggregate_accounts=True, link_chance=0.5)
    rules |= some(
        groups={"utility": terms()},
        changes=[{"at": at, "position_limit": size(1, 200)} | terms() for at in (3, 6)],
        disclose_above=size(5, 100),
        surveillance={"window": 3, "move": 0.05, "fine": size(1, 50)},
        price_band=size(0.02, 0.4),
    )
    markets = [{"name": "main", "liquidity": size(10, 1000), "fixes": 8}]
    if random.random() < 0.4:
        bands = {"first": outcomes[:1], "rest": outcomes[1:]}
        markets += [{"name": "coarse", "liquidity": size(10, 1000), "bands": bands, "closes": 9}]
    once = {"likelihood": None, "rate": None}
    tables = {
        "seed": seed,
        "duration": DURATION,
        "event": {"outcomes": outcomes},
        "markets": markets,
        "rules": rules | {"halt": float(random.choice([0, 0.5]))},
        "agents": [
            agent("utility"),
            agent("herder", trust=size(0.1, 1), discount=0.5),
            agent("bayesian"),
            agent("bluffer", corrects=5, **some(tactic="wait")),
            agent("noise", size=size(1, 100)),
            agent("manipulator", stake=300, **attack(), **some(unwind=True, threshold=0.5)),
            agent("tamperer", cost=size(1, 50), **attack(), **some(success=0.5, changes="record")),
            agent("Wild"),
        ],
        "signals": [
            signal("public"),
            signal("private", private=True),
            signal("club", to=["utility", "bluffer"]),
            signal("one", times=[1], to=["bluffer", "herder"], **once),
            signal("two", times=[2], to=["bayesian", "herder", "manipulator"], **once),
        ],
        "joint_laws": [{"signals": ["one", "two"], "law": dict(zip(outcomes, joint, strict=True))}],
        "shocks": [{"name": "storm", "rate": 0.3, "exposure": exposure()}],
    }
    return plain(tables)


def flat(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in flat(item, f"{path}.{key}").items()}
    return {path: value}


def same(value):
    return {
        path: approx(item, rel=1e-7, abs=1e-7) if isinstance(item, float) else item
        for path, item in flat(value).items()
    }


seeds = st.integers(0, 2**32)


@given(seeds)
@settings(max_examples=80)
def test_no_mix_breaks_a_rule_or_the_books_and_the_explanation_sums(seed):
    run = msrlab.run(mixture(seed))
    assert run.audit() == []
    for moment in (run, run.at(4.5)):
        for market in moment.summary["markets"].values():
            log_quote = np.log(market["quote"])
            total = np.sum(list(market["explanation"].values()), axis=0)
            assert total == approx(log_quote - log_quote.mean(), abs=1e-9)


@given(seeds)
@settings(max_examples=20)
def test_what_attackers_win_in_the_market_others_lose(seed):
    changes = msrlab.run(mixture(seed)).attack["changes"]
    agents = sum(agent["expected_payoff"] for agent in changes["agents"].values())
    assert agents + sum(changes["makers"].values()) + changes["fees"] == approx(0, abs=1e-8)


@given(seeds)
@settings(max_examples=15)
def test_a_saved_run_replays_as_it_ran(tmp_path_factory, seed):
    run, folder = msrlab.run(mixture(seed)), tmp_path_factory.mktemp("run")
    run.save(folder)
    loaded = msrlab.load(folder)
    assert flat(loaded.at(DURATION).summary) == same(run.summary)
    assert flat(loaded.at(5).summary) == same(run.at(5).summary)
    assert flat(loaded.attack) == same(run.attack)
    assert flat(loaded.agents.to_dict("list")) == same(run.agents.to_dict("list"))
    assert loaded.audit() == []


@given(seeds, st.sampled_from([2.0, 3.0, 7.5, 8.0, 9.5]))
@settings(max_examples=25)
def test_a_run_at_a_time_is_the_live_run_as_it_stood_then(seed, time):
    plan = build_plan(Source.open(mixture(seed)))
    live = Run.of(set_up(plan, plan.scenario.seed).advance(time)).summary
    run = msrlab.run(mixture(seed))
    assert flat(run.at(time).summary) == same(live)
