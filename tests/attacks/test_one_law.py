"""Fixed signals and the outcome have one law, and a series is limited over all its rounds."""

import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.simulation.result import draw_outcome
from tests.attacks.stage import GAME_I, case, scenario, signal, trader

SEEDS = 2000
JOINT = {
    "signals": [
        signal(name, 1, likelihood=None, value=v) for name, v in (("a", "up"), ("b", None))
    ],
    "joint_laws": [{"signals": ["a", "b"], "law": GAME_I}],
}


@pytest.mark.parametrize(
    ("data", "chance"),
    [
        (case("fixed_signal"), 0.9),
        (scenario(trader("a"), signals=[signal("s", 1, 2, value="up")]), 0.49 / 0.58),
        (
            scenario(trader("a", count=3), signals=[signal("s", 1, value="down", private=True)]),
            0.027 / 0.37,
        ),
        (scenario(trader("a"), **JOINT), 0.3),
    ],
)
def test_the_outcome_is_drawn_given_fixed_values(data, chance):
    plan = msrlab.run(data).plan
    happened = np.mean([draw_outcome(plan, seed) == 0 for seed in range(SEEDS)])
    assert happened == approx(chance, abs=3.5 * np.sqrt(chance * (1 - chance) / SEEDS))


def test_the_posterior_is_the_law_of_the_outcome_when_signals_come_at_random():
    signals = [signal("fixed", rate=0.02, value="up"), signal("drawn", 1)]
    data = scenario(trader("a", times=[]), signals=signals)
    runs = [msrlab.run(data, seed=seed) for seed in range(400)]
    said = np.array([run.world.posterior[0] for run in runs])
    happened = np.array([run.summary["outcome"] == "yes" for run in runs])
    assert abs((happened - said).sum()) < 3.5 * np.sqrt(said @ (1 - said))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"signals": [], "shocks": [{"name": "k", "rate": 1e4, "exposure": [1, 0]}]},
        {"signals": [], "agents.a.strategy": "bayesian", "agents.a.rate": 1000},
        {"signals": [], "agents.a.count": 5_000_000, "agents.a.rate": 0},
        {"signals.s.rate": 10, "signals.s.private": True, "agents.a.count": 1000},
        {
            "signals": [],
            "agents.a.count": 100,
            "meetings": [{"name": "floor", "between": ["a"], "rate": 1000}],
        },
    ],
)
def test_a_series_too_long_to_run_is_refused(changes):
    with pytest.raises(msrlab.InputError, match=r"series\.rounds: .* x rounds is past the limit"):
        msrlab.run(case("series_news"), overrides=changes)
