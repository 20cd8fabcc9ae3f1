"""The parts of a fit, each against a plainer way of getting the same."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import logit

import msrlab
from msrlab.fitting.activity import Activity, activity_in
from msrlab.fitting.crowd import Crowd, Model, Venue
from msrlab.fitting.judging import verdict
from msrlab.fitting.moments import FACTS, Moments
from msrlab.fitting.reading import read_markets, with_beliefs
from tests.fitting.made_up import COLUMNS, Known

LOG = Known(trust=0.6, whim=0.2).log(markets=12, seed=1)


def read(log, **options):
    return read_markets(log, where={}, **COLUMNS | options)


def plain_facts(markets):
    moves, kept = [], {1: [], 3: [], 10: []}
    for z in markets:
        for at in range(1, len(z)):
            moves.append(abs(d := z[at] - z[at - 1]))
            for lag, pairs in kept.items():
                if at + lag < len(z):
                    pairs.append((np.sign(d) * (z[at + lag] - z[at - 1]), abs(d)))
    persistence = [np.divide(*np.sum(pairs, axis=0)) for pairs in kept.values()]
    closing = np.sqrt(np.mean([z[-1] ** 2 for z in markets]))
    return [*np.log(np.quantile(moves, [0.5, 0.9])), *persistence, np.log(closing)]


def test_the_facts_and_their_errors_match_a_plain_bootstrap():
    markets = [logit(rows.price.to_numpy()).tolist() for _, rows in LOG.groupby("market")]
    moments, random = Moments(read(LOG).paths), np.random.default_rng(0)
    assert moments.values()[: len(FACTS)] == approx(plain_facts(markets))
    samples = [
        plain_facts([markets[at] for at in random.integers(12, size=12)]) for _ in range(120)
    ]
    assert moments.errors(random)[: len(FACTS)] == approx(np.std(samples, axis=0), rel=0.25)


@pytest.mark.parametrize(
    "arranged", [LOG.sort_values("time"), LOG.sort_values("time", ascending=False), LOG[::-1]]
)
def test_markets_may_be_interleaved_or_newest_first(arranged):
    expected = Moments(read(LOG).paths).values()
    assert Moments(read(arranged).paths).values() == approx(expected, nan_ok=True)


def test_stated_beliefs_join_on_market_and_trader():
    stated = LOG.drop_duplicates(["market", "trader"]).iloc[:0:-1]
    real = with_beliefs(read(LOG), stated, ("market", "trader", "belief"), {}, None)
    unstated = (LOG.market == "m0") & (LOG.trader == LOG.trader[0])
    expected = logit(LOG.belief.clip(0.01, 0.99).mask(unstated).to_numpy())
    assert real.paths.belief == approx(expected, nan_ok=True)
    with pytest.raises(msrlab.InputError, match="Name them alike"):
        with_beliefs(real, stated.assign(trader="x"), ("market", "trader", "belief"), {}, None)


def test_activity_counts_the_traders_who_never_came():
    log = Known(trust=0.5, whim=0.1, traders=80, uneven=1).log(markets=80, seed=2)
    found = activity_in(read(log.assign(time=log.time**2)).paths)
    assert (found.traders, found.sigma) == approx((80, 1), rel=0.12)
    assert found.profile == approx(10 * np.diff(np.sqrt(np.linspace(0, 1, 11))), rel=0.15)


def test_push_left_is_what_paired_runs_with_a_real_push_leave():
    model = Model(Venue(100, 0.4, 10), Activity(30, 80, 0.8, [3, 1, 0.5, 1.5]))
    crowd = Crowd(0.3, 0.7, 0.7, bias=0.3, shared_error=1, private_view=0.5, whim=0.2)

    class Pusher:
        def decide(self, view):
            return [0.2 * 100, 0]

    msrlab.register(Pusher, "pusher_at_half_time")
    tables = model.tables(crowd)
    pusher = {"name": "pusher", "strategy": "pusher_at_half_time", "times": [5]}
    pushed = tables | {"agents": [*tables["agents"], pusher]}
    closes = [
        [logit(msrlab.run(each, seed).world.operator.quote(0)[0]) for each in (pushed, tables)]
        for seed in range(400)
    ]
    paired = -np.diff(closes).mean() / 0.2
    assert model.push_left(crowd, range(1500)).mean() == approx(paired, abs=0.015)


@pytest.mark.parametrize(
    ("whole", "held_out", "fits"),
    [(0.5, [1, 1], True), (0.5, [1, 2.5], False), (3.5, [1, 1], False), (0.5, [], None)],
)
def test_the_verdict(whole, held_out, fits):
    class Searched:
        doubt = {"returns": 1, "beliefs": 9}  # noqa: RUF012

    facts = {name: {"gap": whole, "held_out": [{"gap": g} for g in held_out]} for name in FACTS}
    found = verdict(Searched, facts, {"low": 0.1, "high": 0.7})
    assert (found["fits"], found["set_aside"]) == (fits, ["beliefs"])
    assert not found["push_left_identified"]


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (LOG.head(10), [], "too few to fit a crowd"),
        (LOG.assign(time=1), [], "check --time"),
        (LOG.assign(price=LOG.price.round(1).clip(0.1, 0.9)), [], "leave the price as it was"),
        (LOG.assign(price=100 * LOG.price), [], "or set --cents"),
        (LOG.assign(market=pd.Series(LOG.market).mask(LOG.index == 3)), [], "names no market"),
        (LOG.sample(frac=1, random_state=0), [], "set --order"),
        (LOG, ["--opening", 1], "--opening is 1.0"),
        (LOG, ["--liquidity", "nan"], "--liquidity is nan"),
        (LOG, ["--belief", "belief"], "give both --beliefs"),
        (LOG, ["--out", "."], "working folder"),
    ],
)
def test_bad_input_is_refused_before_any_work(log, options, message, command, tmp_path):
    log.to_csv(tmp_path / "log.csv", index=False)
    columns = [word for key in COLUMNS for word in (f"--{key}", key)]
    done = command("fit", tmp_path / "log.csv", *columns, "--liquidity", 100, *options)
    assert done.returncode == 2
    assert message in done.stderr
