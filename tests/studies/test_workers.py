"""The same results from any number of workers, and failures that are never hidden."""

import json
import os
import shlex
import signal
import socket
import threading
import time

import pytest
import tomli_w

import msrlab
from msrlab.scenario import plugins
from msrlab.scenario.source import Source
from msrlab.studies import engine
from msrlab.studies.design import design_study
from tests.studies.making import DRAWN, LIMITS, PUSH, WHALE, everything, study_of

PLUGIN = """
class Jumpy:
    def decide(self, view):
        print("thinking")
        if view.random.random() < view.options["fails"]:
            raise RuntimeError("lost my nerve")
        return [view.random.random(), 0]
"""


@pytest.fixture
def own_study(tmp_path):
    """A study with a plug-in and a data file, in the folder returned."""
    (tmp_path / "jumpy.py").write_text(PLUGIN)
    (tmp_path / "views.csv").write_text("who,p\nann,0.3\nbob,0.6\n")
    forecasts = {"file": "views.csv", "forecaster": "who", "probability": "p"}
    agents = [
        {"name": "panel", "forecasts": forecasts, "risk_tolerance": 100},
        {"name": "jumpy", "strategy": "Jumpy", "times": [1], "options": {"fails": 0}},
    ]
    uncertain = {"agents.panel.risk_tolerance": [50, 200]}
    tables = study_of(agents, replications=100, vary=LIMITS, uncertain=uncertain)
    (tmp_path / "own.toml").write_text(tomli_w.dumps(tables))
    msrlab.load_plugin(tmp_path / "jumpy.py")
    return tmp_path


def test_two_workers_write_the_same_files_as_one(whole, whole_file, tmp_path):
    msrlab.study(whole_file, 2, out=tmp_path / "out")
    one, two = ((at / "out" / "manifest.json").read_text() for at in (whole_file.parent, tmp_path))
    assert one == two and "runs.parquet" in json.loads(one)["files"]


def test_a_failure_reads_the_same_from_a_worker(own_study):
    always = {"agents.jumpy.options.fails": 1, "study.replications": 2}
    for workers in (1, 2):
        failures = msrlab.study(own_study / "own.toml", workers, overrides=always).runs.failure
        assert failures.str.endswith("lost my nerve (jumpy.py, line 6)").all()


def test_a_rows_command_loads_the_plugin(own_study, command, monkeypatch, capsys):
    study = msrlab.study(own_study / "own.toml", 1, overrides={"study.replications": 1})
    capsys.readouterr()  # What the strategy printed.
    line = study.command(1)
    msrlab.register(plugins._registered["Jumpy"].strategy)
    with pytest.raises(msrlab.InputError, match="registered from Python"):
        study.command(1)
    monkeypatch.setattr(plugins, "_registered", {})
    summary = json.loads(command(*shlex.split(line)[1:], "--json").stdout)
    assert summary["markets"]["main"]["fixing"][0] == study.runs.fixing[1]


def test_failed_runs_are_reported_with_their_seeds(own_study, command):
    arguments = own_study / "own.toml", "--set", "agents.jumpy.options.fails=0.1", "--workers", 2
    done = command("study", *arguments, "--json", "--out", own_study / "out")
    summary, study = json.loads(done.stdout), msrlab.load(own_study / "out")
    failed = study.runs[study.runs.failure.notna()]
    assert done.returncode == 1 and 0 < len(failed) < 60 and len(study.runs) == 200
    assert f"{len(failed)} runs failed" in done.stderr and str(failed.seed.min()) in done.stderr
    assert {each["seed"] for each in summary["failures"]} == set(failed.seed)
    assert [c["replications"] for c in summary["cells"]] == [100 - len(failed) / 2] * 2
    assert "lost my nerve" in (own_study / "out" / "report.html").read_text("utf-8")
    with pytest.raises(Exception, match="lost my nerve"):
        study.run(int(failed.index[0]))


def test_a_study_in_which_everything_fails_still_reports(own_study, command):
    jumpy = {"name": "jumpy", "strategy": "Jumpy", "times": [1], "options": {"fails": 1}}
    tables = study_of([DRAWN, WHALE, jumpy], replications=2, vary=LIMITS, attack=PUSH)
    (own_study / "own.toml").write_text(tomli_w.dumps(tables))
    done = command("study", own_study / "own.toml", "--workers", 1, "--out", own_study / "out")
    assert done.returncode == 1
    assert "4 runs failed" in done.stderr and "failed in the search" in done.stderr


def test_the_parent_compiles_before_any_worker_starts(monkeypatch):
    order, play = [], engine.play
    monkeypatch.setattr(engine, "play", lambda *given: order.append("run") or play(*given))
    monkeypatch.setattr(engine, "cores", lambda workers: order.append("workers"))
    engine.pool_for(design_study(Source.open(everything())), 2, None)
    assert order[0] == "run" and order[-1] == "workers"


def test_a_scheduler_that_does_not_answer_is_bad_input(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("msrlab.studies.cluster.SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(msrlab.InputError, match="cannot connect"):
            msrlab.study("liquidity", scheduler=f"127.0.0.1:{silent.getsockname()[1]}")


def test_a_cluster_that_loses_a_worker_gives_the_same_results(own_study):
    distributed = pytest.importorskip("distributed")
    alone = msrlab.study(own_study / "own.toml", 1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, local_directory=str(own_study), **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim, unfinished = next(iter(client.run(os.getpid).items())), []

        def kill_midway():
            worker, deadline = cluster.scheduler.workers[victim[0]], time.monotonic() + 120
            while not (worker.processing and cluster.scheduler.n_tasks > 10):
                if time.monotonic() > deadline:
                    return
                time.sleep(0.005)
            unfinished.append(len(worker.processing))
            os.kill(victim[1], signal.SIGKILL)

        killer = threading.Thread(target=kill_midway, daemon=True)
        killer.start()
        shared = msrlab.study(own_study / "own.toml", scheduler=cluster.scheduler_address)
        assert unfinished and victim[0] not in cluster.scheduler.workers
    assert shared.summary == alone.summary and shared.runs.equals(alone.runs)


def test_a_strategy_that_cannot_travel_is_refused_with_the_fix(own_study):
    distributed = pytest.importorskip("distributed")
    (own_study / "jumpy.py").write_text(PLUGIN + "    lock = __import__('threading').Lock()\n")
    msrlab.load_plugin(own_study / "jumpy.py")
    with pytest.raises(msrlab.InputError, match=r"cannot be sent to workers.*--workers 1"):
        msrlab.study(own_study / "own.toml", 2)
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with (
        distributed.LocalCluster(n_workers=0, **options) as cluster,
        pytest.raises(msrlab.InputError, match="cannot be sent to workers"),
    ):
        msrlab.study(own_study / "own.toml", scheduler=cluster.scheduler_address)
    assert msrlab.study(own_study / "own.toml", 1).runs.failure.isna().all()
