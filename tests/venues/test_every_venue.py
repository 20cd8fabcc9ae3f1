"""The contract that every venue keeps."""

import math

import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.exchange.venues.registry import VENUES
from tests.making import sender
from tests.venues.convex import best_gain
from tests.venues.making import KINDS, at_venue, main, poster, widest
from tests.venues.situations import Situation

pytestmark = pytest.mark.parametrize("kind", KINDS)


def crowd(kind, **tables):
    size = widest(kind)
    drawn = {"belief": {"around": [1 / size] * size, "concentration": 3}, "count": 6}
    agents = [
        drawn | {"risk_tolerance": 80, "cash": 25},
        drawn | {"strategy": "kelly", "cash": 60},
        {"strategy": "noise", "size": 15, "count": 2},
    ]
    tables = at_venue(kind, agents, size, duration=10, **tables)
    tables["event"]["truth"] = [1 / size] * size
    return msrlab.run(tables)


@pytest.mark.parametrize("seed", range(3))
def test_money_is_conserved_and_limits_hold(kind, seed):
    rules = {"position_limit": 40, "loss_limit": 28, "max_order": 30, "fee": 0.01, "size_fee": 0.01}
    run = crowd(kind, seed=seed, rules=rules)
    payoffs = [agent["payoff"] for agent in run.summary["agents"].values()]
    total = np.sum([*payoffs, main(run)["maker_payoff"]], axis=0) + run.summary["fees"]
    assert total == approx(0 * total, abs=1e-9)
    assert run.agents["position_main"].max() == approx(40)
    assert (run.agents["worst_loss_main"] <= np.minimum(run.agents["cash"], 28) + 1e-9).all()
    assert run.trades["size"].max() <= 30 + 1e-9 and run.audit() == []


def test_price_bands_halt_it(kind):
    run = crowd(kind, rules={"price_band": 0.02, "halt": 0.2})
    assert main(run)["halts"] > 0 and run.audit() == []


def test_the_loss_bound_is_reached_and_not_passed(kind):
    size = widest(kind)
    opening = [0.1, 0.9] if size == 2 else [0.1, 0.3, 0.6]
    agents = [poster((str(size - 1), 50, 0.9)), sender({"0": 1e8})]
    market = main(msrlab.run(at_venue(kind, agents, size, opening=opening)))
    assert market["trades"] and -min(market["maker_payoff"]) == approx(market["loss_bound"])


@pytest.mark.parametrize("seed", range(5))
def test_a_round_trip_earns_nothing(kind, seed):
    size = widest(kind)
    legs = np.random.default_rng(seed).integers(-400, 400, (4, size)).astype(float)
    dealer = poster(("0", 1e4, 0.45), (str(size - 1), 1e4, 0.5))
    run = msrlab.run(
        at_venue(kind, [dealer, sender(*legs.tolist(), (-legs.sum(0)).tolist())], size)
    )
    payoff = run.summary["agents"]["a1"]["payoff"]
    assert len(run.trades) >= 5 and np.ptp(payoff) < 1e-9
    assert payoff[0] == approx(0, abs=1e-9) if VENUES[kind].has_maker else payoff[0] < 0


@pytest.mark.parametrize("strategy", ["utility", "kelly"])
@pytest.mark.parametrize("seed", range(8))
def test_best_responses_match_a_convex_solver(kind, strategy, seed):
    """On three outcomes, in two bands for odd seeds and at a book."""
    random = np.random.default_rng(seed)
    banded = kind == "book" or (seed % 2 and VENUES[kind].quotes_every_band)
    band_of = np.array([0, 1, 1] if banded else [0, 1, 2])
    belief, exposure = random.dirichlet([1.5] * 3), random.uniform(0, 1, 3)
    rules = {"position_limit": 0.6, "loss_limit": 0.2, "fee": 0.003, "size_fee": 0.02}
    rules = {rule: value for rule, value in rules.items() if random.random() < 0.5}
    keys = {"cash": 4, "fraction": 0.5} if strategy == "kelly" else {"risk_tolerance": 2}
    trader = {"strategy": strategy, "belief": belief.tolist(), "exposure": exposure.tolist()} | keys
    offers = [(band, price, 0.25) for band in (0, 1) for price in (0.52, 0.56, 0.65)]
    market = {"lot": 1e-7} | ({"bands": {"0": ["0"], "1": ["1", "2"]}} if banded else {})
    ends = ("0", str(band_of.max()))
    dealer = poster(*[(ends[band], -shares, price) for band, price, shares in offers])
    agents = [trader | {"times": [1]}, dealer]
    tables = at_venue(kind, agents, 3, market, liquidity=3, rules={"groups": {"a0": rules}})
    run = msrlab.run(tables)

    marginal = belief * np.exp(-exposure / 2)
    situation = Situation(
        kind,
        "kelly" if strategy == "kelly" else "exponential",
        liquidity=3,
        quote=main(run.at(0.9))["quote"],
        belief=belief if strategy == "kelly" else marginal / marginal.sum(),
        tolerance=2,
        wealth=2 + exposure,
        band_of=band_of,
        caps=[rules.get("position_limit", math.inf)] * (band_of.max() + 1),
        budget=rules.get("loss_limit", math.inf),
        fee=rules.get("fee", 0),
        size_fee=rules.get("size_fee", 0),
        pays=np.array([0, 0.5, 1]),
        offers=offers,
    )
    assert run.summary["agents"]["a0"]["gain"] == approx(best_gain(situation), abs=1e-6)


def test_a_limit_order_goes_up_to_its_price(kind):
    size = widest(kind)
    dealer = poster(("0", -5, 0.6), ("0", -5, 0.7), ("0", -5, 0.8))
    run = msrlab.run(at_venue(kind, [dealer, poster(("0", 1e4, 0.7), at=1)], size))
    assert main(run)["quote"][0] == approx(0.7)


def test_a_saved_run_replays_to_the_same_summary(kind, tmp_path):
    run = crowd(kind)
    run.save(tmp_path / "run")
    replayed = msrlab.load(tmp_path / "run").at(10)
    assert main(replayed)["quote"] == approx(main(run)["quote"])
    assert list(replayed.agents["gain"]) == approx(list(run.agents["gain"]), nan_ok=True)


@pytest.mark.parametrize("row", [4, 5])
def test_the_auditor_catches_a_wrong_cost_and_a_wrong_fee(kind, row):
    for column, finding in (("cost", "has the wrong cost"), ("fee", "pays the wrong fee")):
        run = crowd(kind, rules={"fee": 0.01})
        getattr(run.tape.trades, column)[row] += 1e-5
        assert finding in " ".join(run.audit())


def test_all_kinds_side_by_side_trade_as_each_does_alone(kind):
    def tables(kinds):
        agents = [
            {"belief": [p, 1 - p], "risk_tolerance": 50, "markets": [k], "name": f"{k} {p}"}
            for k in kinds
            for p in (0.3, 0.85)
        ]
        markets = [{"name": k, "kind": k, "liquidity": 40} for k in kinds]
        return at_venue(kind, agents) | {"markets": markets}

    together, alone = (msrlab.run(tables(kinds)) for kinds in (KINDS, [kind]))
    quotes = [run.summary["markets"][kind]["quote"] for run in (together, alone)]
    assert quotes[0] == approx(quotes[1], abs=1e-9) and quotes[0][0] > 0.55
    assert together.audit() == []
