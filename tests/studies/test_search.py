"""The attacker finds the best attack that theory knows."""

import json
import math
import shlex
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab.report.study_sections import attacks
from msrlab.report.study_words import failure_notes
from msrlab.studies.climb import climb, scan
from msrlab.studies.tactics import AS_WRITTEN
from tests.studies.making import HONEST, LIMITS, PUSH, WHALE, case, means, study_of

QUIET = HONEST | {"times": [1]}


def best_gain(stake, liquidity=100):
    """Trading last from one half: the gain is stake (p - ½) + b ln(4p(1 - p)) / 2."""
    price = np.linspace(0.5, 0.99, 5000)
    return (stake * (price - 0.5) + liquidity / 2 * np.log(4 * price * (1 - price))).max()


def searched(attack, whale=WHALE, **keys):
    study = msrlab.study(study_of([QUIET, whale], attack=attack, **{"replications": 2} | keys), 1)
    assert not failure_notes(study.summary)
    return study


def test_the_worked_example():
    study = case("best_attack")
    assert means(study, "attacker_gain") == approx([45.8908, 109.1246], rel=1e-4)


def test_each_rule_meets_its_own_best_attack():
    study = searched(PUSH, vary=LIMITS)
    limited, free = study.summary["cells"]
    assert means(study, "attacker_gain") == approx([45.8908, 109.1246], rel=1e-4)
    assert free["attack"] == {"agents.whale.push_to": approx(0.8904, abs=1e-3)}
    assert limited["search"]["flat"] == ["agents.whale.push_to"] and not free["search"]["flat"]
    assert not limited["search"]["on_bound"] and not free["search"]["on_bound"]


def test_it_says_when_a_bound_holds_the_attack_back():
    summary = searched(PUSH | {"agents.whale.push_to": [0.5, 0.7]}, vary=LIMITS).summary
    assert [c["search"]["on_bound"] for c in summary["cells"]] == [
        {},
        {"agents.whale.push_to": "high"},
    ]
    assert "high bound of push_to (0.7) in: position_limit inf." in " ".join(attacks(summary).notes)


def test_it_stays_out_when_no_attack_pays():
    study = searched(PUSH, vary={"rules.fee": [100, 110]})
    assert means(study, "attacker_gain") == approx([9.1246, 0], abs=0.01)
    assert study.summary["cells"][1]["attack"] == {"agents.whale.push_to": None}
    assert study.runs.stays_out.tolist() == [False, False, True, True]


def test_it_opens_as_many_accounts_as_pay():
    # Under the limit, n accounts reach the odds exp(n/2). A fourth adds 8.6 and costs 10.
    attack = PUSH | {"agents.whale.accounts": [1, 9]}
    study = searched(attack, WHALE | {"account_cost": 10}, tables={"rules": {"position_limit": 50}})
    assert study.summary["cells"][0]["attack"]["agents.whale.accounts"] == 3
    assert means(study, "attacker_gain") == approx([81.2032], abs=1e-3)


def test_it_waits_until_the_others_have_left():
    attack = PUSH | {"agents.whale.times": [0, 10], "agents.whale.slice": [1, 1000]}
    tables = study_of([HONEST | {"times": [9.5]}, WHALE], replications=1, attack=attack)
    study = msrlab.study(tables, 1)
    assert means(study, "attacker_gain") == approx([109.1246], rel=1e-3)
    assert study.run(0).trades.time.tolist() >= [9.5]


def test_it_finds_the_edge_of_a_threshold():
    study = searched(PUSH, WHALE | {"threshold": 0.8})
    assert means(study, "attacker_gain") == approx([400 + 50 * math.log(0.64)], rel=5e-4)


def test_it_pushes_just_to_an_uncertain_threshold():
    runs = case("uncertain_threshold").runs
    threshold = runs["agents.whale.threshold"]
    assert runs.distortion.tolist() == approx((threshold - 0.5).tolist())
    gain = 200 + 50 * np.log(4 * threshold * (1 - threshold))
    assert runs.attacker_gain.tolist() == approx(gain.tolist())
    assert runs.attacker_gain.mean() == approx(178.13, abs=2.8)
    assert runs.distortion.mean() == approx(0.25, abs=0.016)


def after_the_poll(settings):
    few = {"study.attack.replications": 4, "study.replications": 40}
    return case("poll_then_push", **few | settings)


def by_hand(**settings):
    own = {f"agents.whale.{key}": value for key, value in settings.items()}
    return means(
        case("poll_then_push", **{"study.attack": None, "study.replications": 40} | own),
        "attacker_gain",
    )[0]


def test_it_finds_the_narrow_range_in_which_a_push_pays():
    assert means(after_the_poll({}), "attacker_gain")[0] > 0.95 * by_hand(push_to=0.35) > 80


def test_given_only_the_agent_it_searches_aim_size_and_timing(command, tmp_path):
    study = after_the_poll({"study.attack": {"agent": "whale", "replications": 3}})
    sweep = [by_hand(push_by=by, slice=size) for by in (0.15, 0.3, 1) for size in (200, 500, 2000)]
    assert means(study, "attacker_gain")[0] > max(0.95 * max(sweep), 300)
    study.save(tmp_path / "saved")
    done = command(*shlex.split(msrlab.load(tmp_path / "saved").command(7))[1:], "--json")
    assert json.loads(done.stdout)["markets"]["main"]["fixing"][0] == study.runs.fixing[7]


@pytest.mark.parametrize(
    ("whale", "rules", "gain"),
    [
        ({"times": [0.5]}, {}, 109.1246),
        ({"threshold": 0.8}, {}, 400 + 50 * math.log(0.64)),
        ({"account_cost": 10}, {"position_limit": 50}, 81.2032),
    ],
)
def test_given_only_the_agent_it_finds_what_theory_knows(whale, rules, gain):
    study = searched({"agent": "whale", "replications": 2}, WHALE | whale, tables={"rules": rules})
    assert means(study, "attacker_gain") == approx([gain], rel=1e-4)


def test_it_searches_the_options_of_a_users_own_attacker():
    class Buyer:
        def decide(self, view):
            return [view.options["shares"], 0]

    msrlab.register(Buyer)
    own = {"name": "whale", "strategy": "Buyer", "stake": 400, "target": "0", "times": [10]}
    attack = {"agent": "whale", "replications": 1, "agents.whale.options.shares": [0, 900]}
    study = searched(attack, own | {"options": {"shares": 1}})
    assert means(study, "attacker_gain") == approx([109.1246], rel=1e-4)
    assert means(study, "honest_gain") == approx([0])


def test_search_and_report_share_no_seed(monkeypatch):
    from msrlab.studies import search

    seen, simulate = set(), search.simulate
    monkeypatch.setattr(search, "simulate", lambda p, s, **k: seen.add(s) or simulate(p, s, **k))
    reported = set(
        searched(PUSH, WHALE | {"stake": {"low": 1, "high": 9}}, replications=9).runs.seed
    )
    assert len(seen) == 8 and len(reported) == 9 and not seen & reported


def test_the_attack_adapts_to_the_values_drawn():
    stake = {"median": 200, "sigma": 0.8}
    uncertain = {"agents.whale.stake": stake, "markets.main.liquidity": [60, 200]}
    runs = searched(PUSH | {"replications": 1}, replications=60, uncertain=uncertain).runs
    best = np.array([best_gain(*drawn) for drawn in runs[list(uncertain)].to_numpy()])
    assert runs["agents.whale.stake"].nunique() == 60
    assert 0.97 * best.mean() < runs.attacker_gain.mean() <= best.mean()


def test_wins_flips_and_chances_follow_the_uncertain_range():
    variants = {"mild": {}, "bold": {"agents.whale.push_to": 0.8}}
    tables = study_of(
        [QUIET, WHALE],
        replications=200,
        variants=variants,
        objective={"attacker_gain": 1},
        uncertain={"agents.whale.stake": [0, 400]},
        distortion_above=0.2,
    )
    study = msrlab.study(tables, 1)
    (flip,) = study.summary["uncertain"]["agents.whale.stake"]["flips"]
    even = 50 * math.log(0.96 / 0.64) / 0.2
    assert (flip["from"], flip["to"], flip["at"]) == (0, 1, approx(even))
    mild = study.summary["cells"][0]["wins"]
    assert mild["mean"] == approx((study.runs["agents.whale.stake"] < even).mean())
    assert mild["low"] < even / 400 < mild["high"]
    assert means(study, "large_distortion") == [0, 1]


@settings(max_examples=25)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_the_climb_reaches_the_top_of_a_tilted_bowl(top):
    def height(point):
        off = np.subtract(point, top)
        return -(off @ off + 2 * off.sum() ** 2)

    assert climb(height, scan(height, len(top))[0]) == approx(top, abs=0.01)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_rounding_does_not_choose_the_place_on_a_plateau(dimensions):
    def found(seed):
        random = np.random.default_rng(seed)
        height = cache(lambda x: min(sum(x), 0.4) + 1e-13 * random.random())
        return climb(height, scan(height, dimensions)[0])

    assert len({found(seed) for seed in range(10)}) == 1


def test_rounding_does_not_choose_among_attacks_that_gain_the_same():
    for gains in ([[0.0], [5.0], [5 + 1e-13]], [[0.0], [5 + 1e-13], [5.0]]):
        assert AS_WRITTEN._replace(gains=gains).choose({}, []) == 1
