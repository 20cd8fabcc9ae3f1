"""`[study.adapt]`, against closed forms and whole tables of small markets."""

import itertools
import json
import math
import re
import shlex
from contextlib import contextmanager

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, logit

import msrlab
from msrlab.exchange.errors import InputError
from msrlab.scenario.overrides import parse_setting
from msrlab.scenario.source import Source
from msrlab.studies.design import design_study
from msrlab.studies.equilibrium.deviant import WithDeviant
from msrlab.studies.page import page
from msrlab.studies.result import run_study
from tests.studies.making import HONEST, WHALE, report, study_of

B = 100
KEEN = {"name": "keen", "belief": [0.8, 0.2], "risk_tolerance": 50, "times": [5]}


def market(agents, truth=(0.5, 0.5), tables=None, **study):
    made = study_of(agents, truth, tables, **{"replications": 2} | study)
    made["markets"][0]["liquidity"] = B
    return made


def party(study, name, cell=0):
    return study.summary["cells"][cell]["adapt"][name]


def gains_in_turn(traders, truth):
    """Each (belief, tolerance, trust) trades once with the LMSR. Their gains under the truth."""
    odds, gains = 0.0, []
    for belief, tolerance, trust in traders:
        shares = (1 - trust) * (logit(belief) - odds) / (1 / B + 1 / tolerance)
        cost = B * math.log(expit(odds) * math.exp(shares / B) + expit(-odds))
        gains.append(
            -tolerance * math.log(truth * math.exp(-shares / tolerance) + 1 - truth) - cost
        )
        odds += shares / B
    return gains


def test_two_herders_trust_the_quote_as_the_whole_table_says():
    herder = KEEN | {"strategy": "herder", "trust": 0.0}
    agents = [herder, herder | {"name": "late", "belief": [0.9, 0.1], "times": [6]}]
    adapt = {"keen": {"trust": [0, 1]}, "late": {"agents.late.trust": [0, 1]}}
    study = msrlab.study(market(agents, (0.7, 0.3), adapt=adapt), 1)
    grid = np.linspace(0, 1, 101)
    table = np.array(
        [[gains_in_turn([(0.8, 50, a), (0.9, 50, b)], 0.7) for b in grid] for a in grid]
    )
    stable = (table[..., 0] == table[..., 0].max(0)) & (
        table[..., 1] == table[..., 1].max(1)[:, None]
    )
    ((first, second),) = grid[np.argwhere(stable)]
    assert party(study, "keen")["settings"] == {"trust": approx(first, abs=0.01)}
    assert party(study, "late")["settings"] == {"agents.late.trust": approx(second, abs=0.01)}
    assert party(study, "late")["regret"] < 1e-3
    assert study.cells["gain.late"][0] == approx(table[stable][0, 1], rel=0.02)
    before = study.summary["attacker_only"]["cells"][0]["metrics"]["gain.late"]["mean"]
    assert before == approx(table[0, 0, 1])


@pytest.mark.parametrize("absent", [0, 9])
def test_members_take_part_until_the_next_would_lose(absent):
    crowd = KEEN | {"count": 9, "risk_tolerance": 10, "absent": absent}
    study = msrlab.study(market([crowd], (0.7, 0.3), adapt={"keen": {}}), 1)
    gains = [gain for gain in gains_in_turn([(0.8, 10, 0)] * 9, 0.7) if gain > 0]
    assert 1 < len(gains) == party(study, "keen")["taking_part"] < 9
    assert party(study, "keen")["regret"] == 0
    assert study.cells["gain.keen"][0] == approx(sum(gains))


def test_the_regret_of_the_first_in_line_counts_too():
    crowd = KEEN | {"count": 2, "strategy": "herder", "trust": 0.0}
    study = msrlab.study(market([crowd], (0.7, 0.3), adapt={"keen": {"trust": [0, 1]}}), 1)
    trust = party(study, "keen")["settings"]["trust"]
    best, own = (gains_in_turn([each], 0.7)[0] for each in ((0.7, 50, 0), (0.8, 50, trust)))
    assert party(study, "keen")["regret"] == approx(best - own, rel=1e-2)
    assert "One of keen would still gain" in report(study)


def test_members_of_a_group_race_each_other_and_do_not_collude():
    """The first to come takes the whole prize, so each looks more often than suits them all."""
    count, cost, prize = 4, 0.5, B * (0.8 * math.log(1.6) + 0.2 * math.log(0.4))

    def gain(own, others):
        total = own + (count - 1) * others
        return prize * own / total * -math.expm1(-10 * total) - 10 * cost * own

    def best(worth):
        return minimize_scalar(lambda rate: -worth(rate), bounds=(0.01, 3)).x

    alone = brentq(lambda rate: best(lambda own: gain(own, rate)) - rate, 0.1, 0.9)
    colluding = best(lambda rate: gain(rate, rate))
    racers = {"name": "keen", "count": count, "belief": [0.8, 0.2], "risk_tolerance": math.inf}
    racers |= {"rate": colluding, "visit_cost": cost}
    adapt = {"keen": {"rate": [0, 2], "replications": 50}}
    found = party(msrlab.study(market([racers], (0.8, 0.2), adapt=adapt), 1), "keen")
    rate = found["settings"]["rate"]
    assert found["taking_part"] == count and rate == approx(alone, rel=0.3) and rate > 4 * colluding
    regret = gain(best(lambda own: gain(own, rate)), rate) - gain(rate, rate)
    assert found["regret_low"] <= regret <= found["regret_high"] < 0.05 * prize


def inspection(**study):
    """A push pays unless it is undone, and a look pays only if there is a push to undo."""
    watcher = {"name": "watcher", "belief": [0.5, 0.5], "risk_tolerance": math.inf}
    agents = [WHALE | {"times": [5], "push_to": 0.8}, watcher | {"times": [6], "visit_cost": 5}]
    attack = {"agent": "whale", "replications": 1, "agents.whale.push_to": [0.8, 0.8]}
    return market(agents, attack=attack, adapt={"watcher": {}}, **study)


def test_a_circle_is_reported_and_its_mixture_is_played():
    study = msrlab.study(inspection(replications=300), 1)
    loss = -B * math.log(4 * 0.8 * 0.2) / 2
    chances = {"whale": 5 / loss, "watcher": 1 - loss / (400 * 0.3)}
    for name, chance in chances.items():
        mixture = {each["taking_part"]: each["chance"] for each in party(study, name)["mixture"]}
        assert mixture[1] == approx(chance, abs=1e-4) and party(study, name)["regret"] < 0.01
    assert 1 - study.runs.stays_out.mean() == approx(chances["whale"], abs=0.07)
    assert 1 - study.runs["agents.watcher.absent"].mean() == approx(chances["watcher"], abs=0.07)
    found = study.summary["cells"][0]["equilibrium"]
    assert found["state"] == "mixed" and len(found["circle"]) == 4
    for text in (report(study), page(study.summary, "")):
        assert "go round in a circle" in text and "22%: push_to 0.8" in text


def test_a_rows_command_repeats_it(tmp_path):
    made = inspection(replications=30)
    msrlab.study(made, 1, out=tmp_path / "out")
    study = msrlab.load(tmp_path / "out")
    rows = study.runs.drop_duplicates(["stays_out", "adapt"])
    assert len(rows) > 2
    for row in rows.index:
        _, _, path, _, seed, *words = shlex.split(study.command(row))
        run = msrlab.run(path, seed=int(seed), overrides=dict(map(parse_setting, words[1::2])))
        assert len(run.trades) == rows.trades[row]
        assert run.trades["cost"].tolist() == study.run(row).trades["cost"].tolist()


def test_the_attacker_still_adapts_to_uncertain_values():
    """The mistaken watcher stays out, and then the push pays with a stake of over 75."""
    made = inspection(replications=12, uncertain={"agents.whale.stake": [0, 300]})
    made["agents"][1] |= {"belief": [0.8, 0.2], "times": [4], "visit_cost": 0}
    runs = msrlab.study(made, 1).runs
    assert runs["agents.watcher.absent"].eq(1).all()
    stakes = runs.groupby("stays_out")["agents.whale.stake"]
    assert stakes.max()[True] < 75 < stakes.min()[False]


def test_workers_and_a_stop_change_nothing(tmp_path):
    made = inspection(replications=12, vary={"rules.position_limit": [100, math.inf]})
    stages = []

    @contextmanager
    def stopping(stage, total):
        def advance(done):
            stages.append((stage, done))
            if (
                stages == [*stages[:-1], ("Finding equilibria", 1)]
                and stages.count(stages[-1]) == 1
            ):
                raise KeyboardInterrupt

        yield advance

    design = design_study(Source.open(made))
    with pytest.raises(KeyboardInterrupt):
        run_study(design, 1, None, tmp_path / "out", stopping)
    resumed, whole = run_study(design, 1, None, tmp_path / "out", stopping), msrlab.study(made, 2)
    assert stages.count(("Finding equilibria", 0)) == 1
    assert json.dumps(resumed.summary) == json.dumps(whole.summary)
    assert resumed.runs.equals(whole.runs)


def test_a_member_on_its_own_has_its_groups_error_news_and_terms():
    crowd = HONEST | {"times": [5], "shared_error": 0.3}
    tables = {
        "rules": {"groups": {"honest": {"fee": 0.01}}},
        "shocks": [{"name": "loss", "times": [1], "to": ["honest"], "exposure": [-50, 0]}],
    }
    tables["rules"]["changes"] = [{"at": 2, "agents": ["honest"], "position_limit": 20}]
    (cell,) = design_study(Source.open(market([crowd], tables=tables))).cells
    apart = WithDeviant(
        **vars(cell), agent="honest", others=2, others_taking_part=2, own={}, first=False
    )
    whole, split = (msrlab.run(each.source_with({}).data).trades for each in (cell, apart))
    assert len(whole) == 3
    for column in ("cost", "fee"):
        assert whole[column].tolist() == split[column].tolist()


@pytest.mark.parametrize(
    ("strategy", "timing"),
    list(
        itertools.product(
            ["utility", "bayesian"], [{"times": [1, 2]}, {"rate": {"low": 1, "high": 2}}, {}]
        )
    ),
)
def test_absent_members_never_trade(strategy, timing):
    crowd = HONEST | {"belief": [0.8, 0.2], "strategy": strategy, "absent": 1} | timing
    assert set(msrlab.run(market([crowd])).trades["account"]) == {0, 1}
    live = msrlab.start(market([crowd]))
    assert {each.member for each in iter(lambda: live.next_arrival("honest"), None)} == {0, 1}
    assert msrlab.start(market([crowd])).next_arrival("honest", 2) is None


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"adapt": {"honset": {}}}, "Did you mean 'honest'"),
        ({"adapt": {"whale": {}}}, "let it adapt in [study.attack]"),
        ({"adapt": {"honest": {"trust": [0, 1]}}}, 'needs strategy = "herder"'),
        ({"adapt": {"honest": {"risk_tolerance": [1, 2]}}}, "not this agent's to choose"),
        ({"adapt": {"honest": {"agents.whale.rate": [1, 2]}}}, "not this agent's to choose"),
        ({"adapt": {"honest": {"rate": [-1, 2]}}}, "set by [study.adapt.honest]"),
        ({"adapt": {"honest": {"rate": 2}}}, "must be a range"),
        ({"adapt": {"honest": {"rate": [1, 2], "times": [1, 2]}}}, "not both"),
        ({"adapt": {"honest": {"rate": [1, 2], "agents.honest.rate": [1, 3]}}}, "two ranges"),
        ({"adapt": {"honest": {"rate": [1, 2]}}, "vary": {"agents.honest.rate": [1]}}, "in both"),
        ({"adapt": {"honest": {}}, "uncertain": {"agents.honest.count": [2, 5]}}, "uncertain"),
    ],
)
def test_what_cannot_adapt_is_refused(study, message):
    with pytest.raises(InputError, match=re.escape(message)):
        msrlab.study(market([HONEST, WHALE], **study), 1)
