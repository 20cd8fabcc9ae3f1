"""What was saved opens as it ran, and saving harms nothing around it."""

import json
import os
import stat
import tomllib

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

import msrlab
from msrlab.cli.options import overrides_from
from msrlab.scenario.overrides import with_overrides
from msrlab.scenario.source import LARGEST_SCENARIO, Source
from tests.making import python, scenario, sender

CROWD = {"count": 5, "belief": [0.75, 0.25], "risk_tolerance": 50}
# Too long for a writer to put on one line.
BELIEFS = [{"around": {"0": p, "1": 1 - p}, "concentration": 100 / 3} for p in (1 / 3, 1 / 30)]
VARIANTS = {"near": {"agents.a0.belief": BELIEFS[0], "agents.a0.belief.concentration": 500}}


def save_as_0_1_0(monkeypatch):
    """Scenarios are written as that release wrote them."""
    monkeypatch.setattr("msrlab.storage.folders.__version__", "0.1.0")
    monkeypatch.setattr(Source, "to_toml", lambda s: tomli_w.dumps(s.data, multiline_strings=True))


@pytest.mark.parametrize("old", [False, True])
def test_a_scenario_that_was_saved_larger_than_the_limit_opens(tmp_path, command, monkeypatch, old):
    if old:
        save_as_0_1_0(monkeypatch)
    agent = sender([1, 0])
    agent["options"]["notes"] = ["x" * 1000] * 2200
    run = msrlab.run(scenario([agent]))
    run.save(tmp_path / "run")
    saved = tmp_path / "run/scenario.toml"
    assert saved.stat().st_size > LARGEST_SCENARIO
    assert msrlab.load(saved.parent).summary == msrlab.run(saved).summary == run.summary
    assert command("audit", saved.parent).returncode == 0
    with pytest.raises(msrlab.InputError, match="larger than the limit"):
        msrlab.run(saved.rename(tmp_path / "scenario.toml"))


def test_saving_does_not_inflate_a_list():
    text = f"[event]\ntruth = {[0.001] * 1000}\n"
    assert Source.from_bytes(text.encode(), "mine").to_toml() == text


KEYS = st.sampled_from(["agents", "rules", "changes", "a.b", "é"]) | st.text(max_size=3)
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.just("a\r\nb\n"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.dictionaries(KEYS, VALUES))
def test_any_tables_are_written_exactly_and_in_order(data):
    read = tomllib.loads(Source("mine", data).to_toml())
    assert json.dumps(sorted(read.items())) == json.dumps(sorted(data.items()))


def test_what_toml_cannot_hold_is_refused_before_anything_is_saved(tmp_path):
    agent = sender([1, 0])
    agent["options"]["seen"] = {1, 2}
    with pytest.raises(msrlab.InputError, match=r"options\.seen: .* cannot hold a set"):
        msrlab.run(scenario([agent])).save(tmp_path / "run")
    assert not list(tmp_path.iterdir())


STUDIES = [
    {"baseline": 2, "vary": {"agents.a0.belief": BELIEFS, "markets.main.liquidity": [30, 300]}},
    {"vary": {"agents": {"a0": {"count": [2, 9]}}, "markets.main.liquidity": [30, 300]}},
    {"variants": VARIANTS},
]


@pytest.mark.parametrize("table", STUDIES)
def test_a_saved_scenario_is_the_same_study(tmp_path, table):
    ranges = {"rules.fee": {"median": 0.01, "sigma": 1}, "agents.a0.risk_tolerance": [20, 80]}
    tables = scenario([CROWD], duration=5, study={"replications": 2, "uncertain": ranges, **table})
    first = msrlab.study(tables, 1, out=tmp_path / "out")
    again = msrlab.study(tmp_path / "out/scenario.toml", 1)
    assert again.summary == first.summary and again.runs.equals(first.runs)


@pytest.mark.parametrize("table", STUDIES)
def test_a_study_that_was_saved_in_another_order_repeats_its_rows(tmp_path, table):
    tables = scenario([CROWD], duration=5, study={"replications": 1, **table})
    with pytest.MonkeyPatch.context() as patch:
        save_as_0_1_0(patch)
        msrlab.study(tables, 1, out=tmp_path / "out")
    loaded = msrlab.load(tmp_path / "out")
    loaded.save(tmp_path / "mended")
    assert msrlab.study(tmp_path / "mended/scenario.toml", 1).runs.equals(loaded.runs)
    for row, fixing in enumerate(loaded.runs.fixing):
        assert loaded.run(row).summary["markets"]["main"]["fixing"][0] == fixing


def test_rate_replaces_times_only_where_they_say_when():
    data = {"agents": [{"name": "a", "times": [1], "options": {"times": 3}, "belief": {"rate": 1}}]}
    settings = {"agents.a.options.rate": 2, "agents.a.belief.times": 0, "agents.a.rate": 5}
    (agent,) = with_overrides(data, settings | {"agents.a.options.markets.x": 1})["agents"]
    assert agent["options"] == {"times": 3, "rate": 2, "markets": {"x": 1}}
    assert agent["belief"] == {"rate": 1, "times": 0} and "times" not in agent


def test_the_last_setting_wins():
    settings = overrides_from(["agents.1.rate=1", "agents.1.times=[1]", "agents.1.rate=2"])
    assert with_overrides({"agents": [{}]}, settings) == {"agents": [{"rate": 2}]}


def test_a_private_folder_and_a_private_file_stay_private(tmp_path, command):
    (out := tmp_path / "out").mkdir(0o700)
    assert command("run", "hedger", "--out", out).returncode == 0
    (out / "trades.parquet").chmod(0o600)
    os.utime(out / "trades.parquet", (0, 0))
    assert command("run", "hedger", "--out", out).returncode == 0
    trades = (out / "trades.parquet").stat()
    assert (stat.S_IMODE(out.stat().st_mode), stat.S_IMODE(trades.st_mode)) == (0o700, 0o600)
    assert trades.st_mtime > 0


@pytest.mark.parametrize("place", ["loop", "loop/under"])
def test_a_loop_of_links_is_bad_input(tmp_path, command, place):
    (tmp_path / "loop").symlink_to("loop")
    for arguments in (["run", "hedger", "--out"], ["study", "liquidity", "--out"]):
        done = command(*arguments, tmp_path / place)
        assert done.returncode == 2 and "symbolic links" in done.stderr
    assert command("audit", tmp_path / place).returncode == 2


def test_a_file_managers_files_are_no_obstacle_and_are_kept(tmp_path, command):
    left = [".DS_Store", "Thumbs.db", "Desktop.ini", "._summary.json", "data/.directory"]
    assert command("run", "panel", "--out", tmp_path).returncode == 0
    for name in left:
        (tmp_path / name).write_text(name)
    assert command("run", "panel", "--seed", 5, "--out", tmp_path).returncode == 0
    assert [(tmp_path / name).read_text() for name in left] == left
    (tmp_path / ".DS_Store").write_text("another view")
    assert msrlab.load(tmp_path).seed == 5 and command("audit", tmp_path).returncode == 0


LEAVES_FILES_OPEN = """
import pathlib
class Logger:
    shared = pathlib.Path("class.log").open("w")
    def __init__(self):
        self.own = open("instance.log", "wb")
    def decide(self, view):
        self.shared.write("kept")
        self.own.write(b"kept")
"""


def test_files_that_a_strategy_leaves_open_are_written_at_exit(tmp_path):
    tables = scenario([{"strategy": "Logger", "times": [1]}])
    (tmp_path / "own.toml").write_text(Source.open(tables).to_toml())
    (tmp_path / "own.py").write_text(LEAVES_FILES_OPEN)
    python("-m", "msrlab", "run", "own.toml", "--plugin", "own.py", cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.glob("*.log")] == ["kept", "kept"]
