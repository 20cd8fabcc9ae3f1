"""Saving, resuming and opening studies."""

import html
import re
import resource
import signal
import time
import tracemalloc
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
import tomli_w
from pytest import approx

import msrlab
from msrlab.storage.checkpoint import Checkpoint
from msrlab.studies import batches, engine, tables
from msrlab.studies.page import page
from tests.making import contents, python, start
from tests.studies.making import DRAWN, LIMITS, WHALE, study_of

FILES = [
    "cells.csv",
    "manifest.json",
    "report.html",
    "runs.parquet",
    "scenario.toml",
    "summary.json",
]


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "limits.toml"
    path.write_text(tomli_w.dumps(study_of([DRAWN, WHALE], replications=160, vary=LIMITS)))
    return path


@pytest.fixture
def batches_run(monkeypatch):
    """Lists the batches that this process runs. Ctrl-C comes after `stop_after` of them."""

    def counted(*given):
        if len(counted.done) == counted.stop_after:
            raise KeyboardInterrupt
        counted.done.append(given[2])
        return batches.run_batch(*given)

    counted.done, counted.stop_after = [], None
    monkeypatch.setattr(engine, "run_batch", counted)
    return counted


def test_a_study_saved_in_the_first_format_opens():
    study = msrlab.load(Path(__file__).parent / "format_1")
    assert study.cells.attacker_gain.tolist() == approx([45.8908, 109.1246], rel=1e-4)
    assert "109.1" in page(study.summary, "")
    assert study.runs.attacker_gain.tolist() == approx([45.8908] * 2 + [109.1246] * 2, rel=1e-4)
    assert study.run(3).attack["attackers"]["whale"]["gain"] == approx(109.1246, rel=1e-4)


def test_after_ctrl_c_the_same_command_does_only_what_is_left(file, command, batches_run):
    line = "study", file, "--workers", 1, "--out", file.parent / "out"
    batches_run.stop_after = 20
    stopped = command(*line)
    assert stopped.returncode == 130 and "The same command resumes" in stopped.stderr
    with pytest.raises(msrlab.InputError, match="unfinished"):
        msrlab.load(file.parent / "out")
    changed = command(*line, "--set", "agents.whale.stake=401")
    assert changed.returncode == 2 and "holds an unfinished study" in changed.stderr
    batches_run.stop_after = None
    assert command(*line).returncode == 0 and len(batches_run.done) == 32
    msrlab.study(file, 1).save(file.parent / "whole")
    assert contents(file.parent / "out") == contents(file.parent / "whole")
    assert sorted(contents(file.parent / "out")) == FILES


@pytest.mark.parametrize("changed", ["views.csv", "own.py"])
def test_changed_data_or_code_is_not_mixed_in(tmp_path, batches_run, changed):
    (tmp_path / "own.py").write_text("class Own:\n  def decide(self, view):\n    return [0.3, 0]\n")
    (tmp_path / "views.csv").write_text("who,p\nann,0.3\n")
    forecasts = {"file": str(tmp_path / "views.csv"), "forecaster": "who", "probability": "p"}
    agents = [{"forecasts": forecasts, "risk_tolerance": 9}, {"strategy": "Own"}]

    def attempt():
        msrlab.load_plugin(tmp_path / "own.py")
        msrlab.study(study_of(agents, replications=900), 1, out=tmp_path / "out")

    batches_run.stop_after = 1
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            attempt()
    (tmp_path / changed).write_text((tmp_path / changed).read_text().replace("0.3", "0.45"))
    with pytest.raises(msrlab.InputError, match="holds an unfinished study"):
        attempt()


def test_a_kill_loses_neither_finished_work_nor_the_earlier_study(file, batches_run):
    out = file.parent / "out"
    msrlab.study(file, 1, overrides={"study.replications": 2}, out=out)
    line = "study", file, "--set", "study.replications=480", "--workers", 2, "--out", out
    process, log = start("-m", "msrlab", *line), out / "unfinished.sqlite-wal"
    while process.poll() is None and not (log.exists() and log.stat().st_size > 100_000):
        time.sleep(0.002)
    process.kill()
    process.communicate(timeout=30)  # The workers hold these pipes, so they have gone too.
    assert process.returncode == -signal.SIGKILL and len(msrlab.load(out).runs) == 4
    batches_run.done.clear()
    resumed = msrlab.study(file, 1, overrides={"study.replications": 480}, out=out)
    assert 0 < len(batches_run.done) < 32
    assert resumed.summary == msrlab.study(file, 1, overrides={"study.replications": 480}).summary


def test_a_full_disk_is_explained_and_the_study_resumes(file, batches_run):
    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    whole, out = msrlab.study(file, 1), file.parent / "out"
    done = python("-m", "msrlab", "study", file, "--workers", 1, "--out", out, preexec_fn=fill)
    assert done.returncode == 2 and "the same command resumes" in done.stderr
    assert msrlab.study(file, 1, out=out).summary == whole.summary
    assert len(batches_run.done) < 2 * 32


def test_a_folder_in_use_or_full_of_other_things_is_refused(file, command):
    busy = Checkpoint(file.parent / "busy", "another")
    assert (
        "another study is running" in command("study", file, "--out", file.parent / "busy").stderr
    )
    busy.close()
    (file.parent / "busy" / "unfinished.sqlite").write_text("not a database" * 99)
    assert "is damaged" in command("study", file, "--out", file.parent / "busy").stderr
    assert "not part of a saved study" in command("study", file, "--out", file.parent).stderr


def test_memory_does_not_grow_with_replications(monkeypatch):
    def at_once(cell, tactics, seeds, method, questions):
        values = batches.np.ones((len(seeds), len(method.metrics)))
        return batches.Batch(values, [0] * len(seeds), [None] * len(seeds)).packed()

    def peak(replications):
        tracemalloc.start()
        msrlab.study(study_of([DRAWN], replications=replications), 1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    monkeypatch.setattr(engine, "run_batch", at_once)
    monkeypatch.setattr(tables, "ROWS_IN_A_GROUP", 1000)
    peak(10)
    assert peak(32_000) < 1.3 * peak(13_000)


def test_a_saved_study_reruns_cells_that_name_their_own_files(tmp_path):
    for name, chance in (("a.csv", 0.2), ("b.csv", 0.9)):
        (tmp_path / name).write_text(f"who,p\nann,{chance}\n")
    forecasts = {"file": "a.csv", "forecaster": "who", "probability": "p"}
    vary = {"agents.a0.forecasts.file": ["a.csv", "b.csv"]}
    made = study_of([{"forecasts": forecasts, "risk_tolerance": 1e12}], replications=1, vary=vary)
    (tmp_path / "s.toml").write_text(tomli_w.dumps(made))
    msrlab.study(tmp_path / "s.toml", 1, out=tmp_path / "out")
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).unlink()
    for study in (
        msrlab.load(tmp_path / "out"),
        msrlab.study(tmp_path / "out" / "scenario.toml", 1),
    ):
        fixings = [study.run(row).summary["markets"]["main"]["fixing"][0] for row in (0, 1)]
        assert fixings == approx([0.2, 0.9])


def test_the_report_stands_alone_and_keeps_text_as_text(whole, whole_file):
    title, out = whole.summary["title"], whole_file.parent / "out"
    text = (out / "report.html").read_text("utf-8")
    used, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: used.update([tag, *dict(attributes)])
    parser.feed(text)
    assert "svg" in used and not used & {"script", "img", "link", "iframe", "href", "src"}
    assert not re.search(r"url\(|@import|https?:", text)
    assert html.escape(title) in text and text.count("<svg") >= 5
    assert "agents.whale.stake is drawn anew for each block: uniform from 0 to 800" in text
    assert pd.read_csv(out / "cells.csv").label[2] == "'=mean, position_limit 50"


def test_a_loaded_study_keeps_its_rows_when_another_takes_its_folder(tmp_path):
    first = msrlab.study("liquidity", 1, overrides={"study.replications": 2}, out=tmp_path)
    loaded = msrlab.load(tmp_path)
    msrlab.study("liquidity", 1, overrides={"study.replications": 3}, out=tmp_path)
    assert loaded.runs.equals(first.runs)
