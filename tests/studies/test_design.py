"""Reading the `[study]` table."""

import math
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import msrlab
from msrlab.scenario.metrics import METRICS
from msrlab.scenario.overrides import as_setting, parse_setting
from msrlab.scenario.source import Source
from msrlab.scenario.study import Study
from msrlab.studies.design import design_study
from tests.making import ROOT
from tests.studies.making import HONEST, LIMITS, PUSH, WHALE, study_of


def design(overrides=None, **study):
    return design_study(Source.open(study_of([HONEST, WHALE], **study)), overrides)


def test_variants_are_crossed_with_the_grid_and_keys_need_no_quotes():
    written = """
    baseline = { variant = "strict", rules.fee = 2 }
    vary.rules.fee = [1, 2]
    variants.open = {}
    variants.strict = { rules.loss_limit = 5, agents.honest.cash = { low = 1, high = 2 } }
    attack = { agent = "whale", agents.whale.slice = [1, 9] }
    uncertain.agents.whale.stake = { median = 9, sigma = 1 }
    """
    made = design(**tomllib.loads(written))
    assert [cell.label for cell in made.cells][1:3] == ["open, fee 2", "strict, fee 1"]
    assert made.cells[made.baseline].settings == {
        "rules.loss_limit": 5,
        "agents.honest.cash": {"low": 1, "high": 2},
        "rules.fee": 2,
    }
    assert list(made.spec.attack.bounds) == ["agents.whale.slice"]
    assert list(made.spec.uncertain) == ["agents.whale.stake"]


@pytest.mark.parametrize("baseline", [2, "position_limit inf", {"rules.position_limit": math.inf}])
def test_ways_to_name_the_baseline(baseline):
    assert design(vary=LIMITS, baseline=baseline).baseline == 1


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"replication": 5}, "study.replication: unknown key. Did you mean 'replications'"),
        ({"replications": 0}, "study.replications: must be at least 1"),
        ({"replications": 10**8, "vary": {"rules.fee": list(range(11))}}, "past the limit"),
        ({"vary": {f"rules.{k}": list(range(999)) for k in "abcdef"}}, "cells is past the limit"),
        ({"vary": {"rules.fee": 1}}, "study.vary.rules.fee: must be a list"),
        ({"vary": {"rules.fee": []}}, "study.vary.rules.fee: .*at least 1"),
        ({"vary": {"rules.fee": [1, 1]}}, "lists a value twice"),
        ({"vary": {"rules.fees": [1]}}, "cell 'fees 1': rules.fees: unknown key. Did you mean"),
        ({"vary": {"rules.fee": [1, -1]}}, "cell 'fee -1': rules.fee: must be at least 0"),
        ({"vary": {"agents.wale.stake": [1]}}, "Did you mean 'whale'"),
        ({"vary": {"seed": [1, 2]}}, "cannot change seed"),
        ({"vary": LIMITS, "baseline": 3}, "study.baseline: no cell is 3"),
        ({"baseline": 1.5}, "study.baseline: must be"),
        ({"vary": LIMITS, "uncertain": {"rules.position_limit": [1, 2]}}, "in both `vary` and"),
        ({"uncertain": {"agents.whale.stake": [9, 1]}}, "swap them"),
        ({"uncertain": {"agents.whale.stake": 9}}, "must be a range"),
        ({"uncertain": {"agents.whale.stake": [-1, 1]}}, r"stake: must be .*\[study.uncertain\]"),
        ({"attack": PUSH | {"agent": "honest"}}, "'honest' is not a manipulator"),
        ({"attack": PUSH | {"agents.whale.stake": [1, 2]}}, "is not whale's to choose"),
        ({"attack": PUSH | {"agents.whale.push_to": [0.5, 1]}}, r"below 1.*\[study.attack\]"),
        ({"attack": PUSH | {"agents.whale.slice": [1, math.inf]}}, "must be a finite number"),
        ({"attack": PUSH | {"agnet": "whale"}}, "study.attack.agnet"),
        ({"metrics": ["distorsion"]}, "Did you mean 'distortion'"),
        ({"objective": {"gain": {"nobody": 1}}}, "no metric 'gain.nobody'"),
        ({"frontier": ["distortion"]}, "name two metrics"),
        ({"frontier": ["error", "volume"]}, "neither more nor less error is better"),
        ({"market": "mian"}, "study.market: .*Did you mean 'main'"),
    ],
)
def test_a_bad_study_is_refused_before_it_runs(study, message):
    with pytest.raises(msrlab.InputError, match=message):
        design(**study)


def test_a_setting_that_the_study_would_undo_is_refused():
    with pytest.raises(msrlab.InputError, match=r"--set 'study.vary.rules.position_limit=\["):
        design({"rules.position_limit": 9}, vary=LIMITS)
    (cell,) = design({"study.vary.rules.position_limit": [9]}, vary=LIMITS).cells
    assert cell.plan.scenario.rules.position_limit == 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hedger"], "has no [study] table"),
        (["liquidity", "--workers", 0], "give a whole number from 1"),
        (["liquidity", "--workers", 2, "--scheduler", "unused"], "not both"),
    ],
)
def test_a_bad_command_exits_with_2(command, arguments, message):
    done = command("study", *arguments)
    assert done.returncode == 2 and message in done.stderr


TEXT = st.text('a. "\\\n\x7f\0é😀')
KEYS = st.text('a.="é ', min_size=1)
LEAVES = st.one_of(st.booleans(), st.integers(-9, 9), st.floats(allow_nan=False), TEXT)


@given(KEYS, st.recursive(LEAVES, lambda x: st.lists(x) | st.dictionaries(TEXT, x), max_leaves=6))
def test_a_setting_survives_being_written_into_a_command(key, value):
    assert parse_setting(as_setting(key, value)) == (key, value)


def test_the_manual_lists_every_key_and_metric():
    page = (ROOT / "docs" / "studies.md").read_text("utf-8")
    metrics = [name for name, metric in METRICS.items() if "panel" not in metric.meaning]
    assert [name for name in (*Study.model_fields, *metrics) if f"| `{name}` |" not in page] == []
