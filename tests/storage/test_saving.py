import json
import resource
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import msrlab
from msrlab.scenario.shipped import shipped_scenarios
from tests.making import contents, python
from tests.soak.scenarios import random_scenario


@pytest.fixture
def saved(tmp_path):
    msrlab.run("hedger").save(tmp_path / "run")
    return tmp_path / "run"


@pytest.mark.parametrize("seed", range(25))
def test_a_loaded_run_is_the_run_that_was_saved(tmp_path, seed):
    run = msrlab.run(random_scenario(seed))
    run.save(tmp_path)
    loaded = msrlab.load(tmp_path)
    assert loaded.summary == run.summary and loaded.audit() == []
    assert_frame_equal(loaded.trades, run.trades, check_exact=True)
    assert_frame_equal(loaded.quotes, run.quotes, check_exact=True)
    assert loaded.at(5).summary == run.at(5).summary


def test_the_saved_scenario_repeats_the_run_after_its_data_has_gone(tmp_path):
    (home := tmp_path / "home").mkdir()
    for name in ("panel.toml", "panel.csv"):
        shutil.copy(shipped_scenarios()["panel"].with_name(name), home)
    run = msrlab.run(home / "panel.toml", seed=9, overrides={"rules.fee": 0.01})
    run.save(tmp_path / "run")
    shutil.rmtree(home)
    assert msrlab.run(tmp_path / "run/scenario.toml").summary == run.summary
    assert msrlab.load(tmp_path / "run").agents["member"][0] == "trend model"


def test_other_programs_can_read_the_tables(saved):
    trades, run = pd.read_parquet(saved / "trades.parquet"), msrlab.run("hedger")
    assert trades["agent"].tolist() == run.trades["agent"].tolist()
    assert (
        pd.read_parquet(saved / "quotes.parquet")["quote_2"].tolist()
        == run.quotes["quote_frost"].tolist()
    )
    manifest = json.loads((saved / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["program_version"]) == (2, msrlab.__version__)


def test_a_run_replaces_an_earlier_run_and_leaves_nothing_beside_it(saved):
    msrlab.run("hedger", seed=2).save(saved)
    assert msrlab.load(saved).seed == 2
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("place", ["run", ".", "run/notes.txt", "run/notes.txt/under"])
def test_nothing_is_saved_over_anything_else(saved, command, place):
    (saved / "notes.txt").write_text("mine")
    before = contents(saved.parent)
    assert command("run", "hedger", "--out", saved.parent / place).returncode == 2
    assert contents(saved.parent) == before


def test_a_full_disk_loses_nothing(saved):
    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    msrlab.run("not_a_consensus").summary  # noqa: B018 (so that no machine code needs saving)
    before = contents(saved.parent)
    large = "not_a_consensus", "--set", "agents.hopeful.count=50"
    done = python("-m", "msrlab", "run", *large, "--out", saved, preexec_fn=fill)
    assert done.returncode == 2 and "Nothing saved earlier has changed" in done.stderr
    assert contents(saved.parent) == before


KILLED = """
import os, signal, sys, msrlab
folder, event, count = sys.argv[1], sys.argv[2], [int(sys.argv[3])]
def watch(name, arguments):
    if name == event and str(arguments[0]).startswith(os.path.dirname(folder)):
        count[0] -= 1
        if count[0] == 0:
            os.kill(os.getpid(), signal.SIGKILL)
run = msrlab.run("hedger", seed=2)
sys.addaudithook(watch)
run.save(folder)
"""


@pytest.mark.parametrize(("event", "count"), [("open", 3), ("os.rename", 1), ("os.rename", 2)])
def test_a_kill_while_saving_leaves_the_earlier_run_whole(saved, event, count):
    before = contents(saved)
    assert python("-c", KILLED, saved, event, count).returncode == -signal.SIGKILL
    if not saved.exists():
        with pytest.raises(msrlab.InputError, match="the earlier result is in") as error:
            msrlab.load(saved)
        saved = Path(str(error.value).rpartition(" is in ")[2])
    assert contents(saved) == before and msrlab.load(saved).seed == 1


@pytest.mark.parametrize(
    "name", ["manifest.json", "trades.parquet", "summary.json", "scenario.toml"]
)
@pytest.mark.parametrize("harm", ["cut", "gone"])
def test_a_damaged_run_does_not_load(saved, command, name, harm):
    whole = (saved / name).read_bytes()
    (saved / name).unlink() if harm == "gone" else (saved / name).write_bytes(
        whole[: len(whole) // 2]
    )
    with pytest.raises(msrlab.InputError):
        msrlab.load(saved)
    assert command("audit", saved).returncode != 0


def test_a_later_format_asks_for_an_upgrade(saved):
    manifest = json.loads((saved / "manifest.json").read_text()) | {"format_version": 99}
    (saved / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(msrlab.InputError, match="upgrade"):
        msrlab.load(saved)


def test_edits_to_a_saved_file_are_not_saved_over(saved, command):
    with (saved / "scenario.toml").open("a") as file:
        file.write("# An afternoon's notes.\n")
    before = contents(saved)
    refusal = command("run", "hedger", "--out", saved)
    assert refusal.returncode == 2
    assert "scenario.toml has been edited" in refusal.stderr
    assert contents(saved) == before
