import itertools

import numpy as np
import pytest
from pytest import approx

from msrlab import InputError
from tests.attacks.stage import (
    GAME_I,
    belief,
    expit,
    logit,
    neutral,
    play,
    quote,
    signal,
    trader,
)

THREE = {"outcomes": ["a", "b", "c"], "truth": [0.2, 0.3, 0.5]}
TABLE = {"a": [0.7, 0.2, 0.1], "b": [0.2, 0.5, 0.3], "c": [0.1, 0.3, 0.6]}


def test_public_news_follows_bayes_rule():
    news = signal("news", rate=0.2, values=["x", "y", "z"], likelihood=TABLE)
    run = play(neutral("ann", 100, belief=[0.5, 0.3, 0.2]), event=THREE, signals=[news])
    said = run.summary["news"]["signals"]["news"]
    counts = [said["said"][value] for value in "xyz"]
    assert sum(counts) == said["times"] > 5
    posterior = [0.5, 0.3, 0.2] * np.prod(np.array(list(TABLE.values())) ** counts, axis=1)
    assert run.summary["markets"]["main"]["quote"] == approx(posterior / posterior.sum())


@pytest.mark.parametrize(("outcome", "chance"), [("yes", 0.7), ("no", 0.3)])
def test_signals_are_drawn_from_the_outcome(outcome, chance):
    signals = [signal("own", 1, private=True, to=["crowd"]), signal("wire", rate=20, to=["desk"])]
    event = {"outcomes": ["yes", "no"], "outcome": outcome}
    crowd = trader("crowd", count=10_000, rate=0)
    run = play(crowd, trader("desk", rate=0), event=event, signals=signals)
    assert set(belief(run, "crowd").round(9)) == {0.3, 0.7}
    assert (belief(run, "crowd") > 0.5).mean() == approx(chance, abs=0.015)
    wire = run.summary["news"]["signals"]["wire"]
    assert wire["times"] == approx(2000, abs=150)
    assert wire["said"]["up"] / wire["times"] == approx(chance, abs=0.035)


def joint_signals(*values, to=(None, None)):
    return {
        "signals": [
            signal(name, time, values=["0", "1"], likelihood=None, value=value, to=who)
            for name, time, value, who in zip("ab", (1, 2), values, to, strict=True)
        ],
        "joint_laws": [{"signals": ["a", "b"], "law": GAME_I}],
    }


@pytest.mark.parametrize(
    ("bits", "first", "both"), [("00", 0.3, 0.1), ("01", 0.3, 0.5), ("11", 0.7, 0.9)]
)
def test_a_joint_law_is_not_counted_as_independent_signals(bits, first, both):
    run = play(neutral("ann", 1, 2), **joint_signals(*bits))
    assert run.quotes.quote_yes.tolist() == approx([0.5, first, both])


def test_a_joint_law_is_drawn_with_its_chances():
    counts = dict.fromkeys(itertools.product(("yes", "no"), (0, 1), (0, 1)), 0)
    for seed in range(400):
        summary = play(trader("ann", rate=0), seed=seed, **joint_signals(None, None)).summary
        a, b = (summary["news"]["signals"][name]["said"]["1"] for name in "ab")
        counts[summary["outcome"], a, b] += 1
    expected = {(y, a, b): 400 * GAME_I[y][a][b] for y, a, b in counts}
    chi_squared = sum((counts[cell] - mean) ** 2 / mean for cell, mean in expected.items())
    assert chi_squared < 24.3  # The 0.999 quantile with seven degrees of freedom.


def test_a_signal_reaches_only_those_named():
    tip = signal("tip", 1, to=["in"], value="up")
    run = play(trader("in", count=2), trader("out"), signals=[tip])
    assert (*belief(run, "in"), *belief(run, "out")) == approx((0.7, 0.7, 0.5))


def test_a_signal_may_rule_an_outcome_out():
    proof = signal("proof", 1, likelihood=[[1, 0], [0, 1]])
    run = play(neutral("ann", 2), signals=[proof])
    assert quote(run) == approx(float(run.summary["outcome"] == "yes"), abs=1e-11)


def test_a_flood_of_news_leaves_every_figure_finite():
    run = play(trader("ann", count=3), signals=[signal("wire", rate=50)])
    assert quote(run) == approx(float(run.summary["outcome"] == "yes"))
    assert np.isfinite(list(run.summary["markets"]["main"]["explanation"].values())).all()
    assert run.audit() == []


def test_news_leaves_all_other_draws_as_they_were():
    noise = {"name": "noise", "strategy": "noise", "size": 5, "count": 4}
    plain = play(noise, trader("ann", rate=0))
    told = play(noise, trader("ann", rate=0), signals=[signal("wire", rate=3)])
    assert told.trades.equals(plain.trades)
    assert told.summary["outcome"] == plain.summary["outcome"]


def test_a_shock_moves_the_quote_to_the_new_state_price():
    shock = {"name": "storm", "times": [30, 40], "to": ["farm"], "exposure": {"yes": -30}}
    run = play(trader("farm", exposure_scale=2), trader("fund"), shocks=[shock])
    assert quote(run.at(29)) == 0.5
    assert quote(run) == approx(expit(2 * 2 * 30 / 300))
    assert run.summary["news"]["shocks"] == {"storm": {"times": 2}}


def test_a_late_entrant_has_heard_the_news_and_a_leaver_keeps_its_shares():
    early, late = trader("early", 0.8, leaves=20), trader("late", enters=50)
    run = play(early, late, signals=[signal("news", 30, value="down")])
    times = run.trades.groupby("agent").time
    assert times.max()["early"] <= 20 and times.min()["late"] >= 50
    assert quote(run) == approx(expit((logit(0.8) / 2 + logit(0.3)) / 2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rate": 1}, "either `times`"),
        ({"times": [101]}, "signals.tip.times: 101 is after the run ends"),
        ({"to": ["anne"]}, "signals.tip.to: .*Did you mean 'ann'"),
        ({"to": ["noise"]}, "'noise' has no belief to update"),
        ({"value": "sideways"}, "signals.tip.value"),
        ({"values": ["up", "up"]}, "signals.tip.values"),
        ({"likelihood": None}, "needs either a `likelihood`"),
        ({"likelihood": [[0.7, 0.7], [0.3, 0.7]]}, "signals.tip.likelihood"),
        ({"likelihood": [[0.7, 0.3]]}, "signals.tip.likelihood"),
        ({"likelihood": {"yes": [0.7, 0.3]}}, "signals.tip.likelihood"),
        ({"likelihood": [[0.7, 0.2, 0.1], [0.3, 0.7]]}, "signals.tip.likelihood"),
        ({"times": None, "rate": 1e9}, "past the limit"),
    ],
)
def test_a_bad_signal_is_refused_by_its_key(change, message):
    noise = {"name": "noise", "strategy": "noise", "size": 1}
    with pytest.raises(InputError, match=message):
        play(trader("ann"), noise, signals=[signal("tip", 1) | change])


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ({"yes": [0.25, 0.25], "no": [0.25, 0.25]}, "nested lists of 2 by 2"),
        ({"yes": [[0.25, 0.25], [0]], "no": GAME_I["no"]}, "nested lists of 2 by 2"),
        ({"yes": [[0.5, "0"], [0, 0]], "no": GAME_I["no"]}, "nested lists of 2 by 2"),
        ({"yes": GAME_I["yes"]}, "joint_laws.1"),
        ({"yes": [[0.5, 0.5], [0, 0]], "no": GAME_I["no"]}, "joint_laws.1"),
        ({"yes": [[0.6, -0.1], [0, 0]], "no": GAME_I["no"]}, "joint_laws.1"),
        ({"yes": [[0.9, 0], [0, 0]], "no": [[0.1, 0], [0, 0]]}, "event.truth: .*make them agree"),
    ],
)
def test_a_bad_joint_law_is_refused(law, message):
    tables = joint_signals(None, None) | {"joint_laws": [{"signals": ["a", "b"], "law": law}]}
    with pytest.raises(InputError, match=message):
        play(trader("ann"), **tables)


def test_a_drawn_signal_needs_a_result():
    with pytest.raises(InputError, match=r"signals\.tip: needs a result"):
        play(trader("ann"), event={"outcomes": ["yes", "no"]}, signals=[signal("tip", 1)])
