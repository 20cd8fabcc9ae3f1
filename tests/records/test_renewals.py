import json
import math
from functools import cache
from itertools import product

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.making import ROOT, python

LENDERS = {"buyer": [0.2, 0.4, 0.4], "seller": [0.4, 0.4, 0.2]}


@cache
def shipped(name):
    return msrlab.run(name).summary["renewals"]


def renewals(seed=0, **table):
    return msrlab.run({"renewals": table}, seed).summary["renewals"]


def test_the_175_years():
    summary = shipped("how_long")
    wait = summary["wait"]
    assert (wait["exact"], wait["median"]) == (True, 29)
    assert (wait["mean"], wait["mean_time"]) == approx((35, 175), abs=1e-8)
    assert 2 ** wait["mean_balance_bits"] == approx(128)
    assert wait["beyond_horizon"] == approx(0.11329248, abs=5e-9)
    assert wait["false_alarm_ever"] == approx(1 / 128, abs=1e-12)
    assert summary["affinity"] == approx(0.965685, abs=5e-7)
    assert summary["case"] == "singular"
    assert summary["limit"]["buyer_discounted"] == approx(2_000 * 0.95 / 0.05)


@pytest.mark.parametrize("name", ["how_long", "never_sure", "rare_fortunes"])
def test_the_simulation_agrees_with_the_law(name):
    law, simulation = shipped(name)["wait"], shipped(name)["simulation"]
    for key in ("beyond_horizon", "false_alarm_by_horizon"):
        error = math.sqrt(law[key] * (1 - law[key]) / simulation["runs"])
        assert simulation[key] == approx(law[key], abs=3.5 * error)
    if law["mean"]:
        assert simulation["mean"] == approx(law["mean"], abs=3.5 * simulation["mean_error"])


def test_the_simulation_follows_the_seed():
    one, same, other = (renewals(s, **LENDERS, simulations=200)["simulation"] for s in (1, 1, 2))
    assert one == same != other


@pytest.mark.parametrize("fading", [0, 0.5])
def test_the_law_matches_a_list_of_every_history(fading):
    p, q = np.array([0.1, 0.3, 0.6]), np.array([0.45, 0.35, 0.2])
    sellers = np.array([p + (q - p) / k**fading for k in range(1, 8)])
    waiting = alarmed = 0
    for history in map(list, product(range(3), repeat=7)):
        own, other = p[history], sellers[range(7), history]
        crossed = (own / other).cumprod().max() >= 5
        waiting, alarmed = waiting + own.prod() * ~crossed, alarmed + other.prod() * crossed
    wait = renewals(buyer=[*p], seller=[*q], fading=fading, threshold=5, horizon=7, simulations=0)[
        "wait"
    ]
    assert (wait["beyond_horizon"], wait["false_alarm_by_horizon"]) == approx((waiting, alarmed))


def test_a_fading_disagreement_has_finite_totals():
    summary, k = shipped("never_sure"), np.arange(1, 300_001)[:, None]
    p = np.array(LENDERS["buyer"])
    q = p + (LENDERS["seller"] - p) / k
    assert summary["case"] == "equivalent_finite"
    limit = summary["limit"]
    assert limit["affinity_product"] == approx(np.sqrt(p * q).sum(axis=1).prod(), rel=1e-6)
    assert limit["buyer_expects"] == approx(10_000 * (p * np.log2(p / q)).sum(), rel=1e-5)
    assert limit["seller_expects"] == approx(10_000 * (q * np.log2(q / p)).sum(), rel=1e-5)


def test_rare_fortunes_grow_as_a_logarithm_until_discounted():
    summary = shipped("rare_fortunes")
    limit, totals = summary["limit"], [row["buyer_expects"] for row in summary["totals"]]
    assert (summary["case"], limit["buyer_expects"]) == ("equivalent_infinite", "inf")
    assert totals[-1] - totals[-2] == approx(10_000 * math.log2(10), rel=2e-3)
    k = np.arange(1, 600)
    a, b = 1 / (k + 1) ** 2, np.exp(-k) / (k + 1) ** 2
    each = a * np.log2(a / b) + (1 - a) * np.log2((1 - a) / (1 - b))
    assert limit["buyer_discounted"] == approx(10_000 * each @ 0.95**k)


@pytest.mark.parametrize(
    ("table", "case"),
    [
        (LENDERS | {"fading": 0.5}, "singular"),
        (LENDERS | {"fading": 0.51}, "equivalent_finite"),
        ({"rarity": 1}, "singular"),
        ({"rarity": 2.5}, "equivalent_finite"),
    ],
)
def test_the_borders_between_the_cases(table, case):
    assert renewals(**table, horizon=5, simulations=0)["case"] == case


def test_renewals_alone_have_no_event_and_compile_nothing(tmp_path):
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    line = "run", "how_long", "--json", "--out", tmp_path / "out"
    assert json.loads(python("-m", "msrlab", *line, env=variables).stdout)["outcomes"] == []
    assert not list(tmp_path.rglob("*.nbi"))
    run = msrlab.load(tmp_path / "out")
    assert all(getattr(run, name).empty for name in ("trades", "quotes", "agents", "deals"))


def test_renewals_saved_with_an_event_still_open(command):
    folder = ROOT / "tests" / "records" / "format_1"
    assert msrlab.load(folder).summary["renewals"]["wait"]["mean"] == approx(35)
    assert command("audit", folder).returncode == 0


def test_renewals_alone_are_saved_and_loaded(tmp_path):
    run = msrlab.run("rare_fortunes")
    run.save(tmp_path / "saved")
    loaded = msrlab.load(tmp_path / "saved")
    assert loaded.summary == run.summary
    assert loaded.trades.empty and loaded.quotes.empty and loaded.agents.empty


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"buyer": [0.5, 0.5]}, "renewals: give the forecasts"),
        ({"buyer": [0.5, 0.5], "seller": [0.5, 0.5]}, "no record can part them"),
        ({"buyer": [0.5, 0.5], "seller": [0, 1]}, "`seller` must give every outcome"),
        (LENDERS | {"treshold": 5}, "Did you mean 'threshold'"),
    ],
)
def test_faulty_tables_are_refused(table, message):
    with pytest.raises(msrlab.InputError, match=message):
        renewals(**table)
