import copy
import math
import resource
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import msrlab
from msrlab.runs import run_plan
from msrlab.scenario.plan import build_plan
from msrlab.scenario.shipped import shipped_scenarios
from msrlab.scenario.source import Source
from tests.making import python
from tests.soak.scenarios import random_scenario

HEDGER = shipped_scenarios()["hedger"].read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("liquidity", "liquidty", "spring.liquidty: unknown key. Did you mean 'liquidity'?"),
        ("duration = 60", "", "duration: is required"),
        ("[0.5, 0.35, 0.15]", "[50, 35, 15]", "sums to 100: make it sum to 1 (write 0.25 for 25%)"),
        ("[0.5, 0.35, 0.15]", "[0.5, 0.5]", "agents.grower.belief: has 2 entries: give 3"),
        ("[0.5, 0.35, 0.15]", "[0.5, 0.5, 0]", "'grower' gives 'frost' a probability of 0"),
        ("frost = -6000", "frots = -6000", "there is no outcome 'frots'. Did you mean 'frost'?"),
        ("= 2000", '= "2000"', "agents.grower.risk_tolerance: must be a number, without quotes"),
        ("= 2000", "= nan", "agents.grower.risk_tolerance: must be from"),
        ("= 2000", "= 2,000", "is not valid TOML"),
        ('"fund"', '"grower"', "agents: 'grower' appears 2 times"),
        ('"fund"', "“fund”", "curly quotes"),
        ("[[markets]]", "[markets]", "start each with [[markets]]"),
        ('name = "fund"', 'name = "fund"\nstrategy = "os.system"', "there is no strategy"),
        ('name = "fund"', 'name = "fund"\ntimes = [61]', "61 is after the run ends at 60"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(command, tmp_path, old, new, message):
    (path := tmp_path / "mine.toml").write_text(HEDGER.replace(old, new), encoding="utf-8")
    done = command("run", path, "--out", tmp_path / "out")
    assert (done.returncode, done.stdout) == (2, "")
    assert "mine.toml" in done.stderr and message in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "saved",
    [
        HEDGER.encode("utf-8-sig"),
        HEDGER.replace("\n", "\r\n").encode(),
        HEDGER.replace(" = ", "\t=\t").replace("\n[", "  \n\n[").rstrip().encode(),
    ],
    ids=["byte-order mark", "windows line ends", "loose spacing"],
)
def test_a_file_as_editors_save_it_gives_the_same_run(tmp_path, saved):
    (path := tmp_path / "mine.toml").write_bytes(saved)
    assert msrlab.run(path).summary == msrlab.run("hedger").summary


def test_a_file_in_another_encoding_names_the_cause(tmp_path):
    (path := tmp_path / "mine.toml").write_text(HEDGER, encoding="utf-16")
    with pytest.raises(msrlab.InputError, match="save it as UTF-8"):
        msrlab.run(path)


@pytest.mark.parametrize(
    "changes",
    [
        ["agents.crowd.count=1e9"],
        ["duration=1e9"],
        ["event.outcomes={from=0,to=1000000000}"],
        [
            "event={outcomes={from=1,to=5000}}",
            "agents=[{name='noise',strategy='noise',size=1,count=1e6}]",
        ],
    ],
)
def test_a_scenario_past_the_limits_is_refused_under_a_memory_cap(changes):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30, 2 * 2**30))

    options = [f"--set={change}" for change in changes]
    done = python("-m", "msrlab", "run", "crowd", *options, preexec_fn=cap)
    assert done.returncode == 2
    assert "past the limit of" in done.stderr, done.stderr


ODD_VALUES = st.recursive(
    st.sampled_from([0, 1, -1, 2, 0.5, 5e-324, 1e-300, 1e15, 1e300, math.inf, -math.inf, math.nan])
    | st.sampled_from([2**70, True, "", "o0", "a0", "m0", "b0", "\0", "noise", "average"])
    | st.dates(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["o0", "o1", "low", "high", "around", "law", "name", "from", "to"]),
            inner,
            max_size=2,
        )
    ),
    max_leaves=4,
)


def places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def runs_or_is_refused(read):
    try:
        plan = build_plan(read())
    except msrlab.InputError as error:
        return "mine" in str(error)
    return plan.expected_trades > 20_000 or run_plan(plan).audit() == []


@settings(max_examples=400)
@given(st.integers(0, 200), st.integers(0, 10**6), st.none() | ODD_VALUES)
def test_any_change_to_a_scenario_runs_or_is_refused(seed, where, value):
    tables = random_scenario(seed)
    choices = list(places(tables))
    holder, key = choices[where % len(choices)]
    if value is None:
        del holder[key]
    else:
        holder[key] = copy.deepcopy(value)
    assert runs_or_is_refused(lambda: Source("mine", tables))


@given(st.integers(0, len(HEDGER)), st.integers(0, 8), st.binary(max_size=4))
def test_any_change_to_a_files_bytes_runs_or_is_refused(at, removed, added):
    content = HEDGER.encode()[:at] + added + HEDGER.encode()[at + removed :]
    assert runs_or_is_refused(lambda: Source.from_bytes(content, "mine"))


def test_overrides_do_not_change_the_callers_tables():
    tables = tomllib.loads(HEDGER)
    msrlab.run(tables, seed=5, overrides={"agents.fund.risk_tolerance": 1})
    assert tables == tomllib.loads(HEDGER)
