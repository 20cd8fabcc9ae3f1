import json

import pytest
import tomli_w
from pytest import approx

import msrlab
from msrlab.scenario import own_metrics
from msrlab.studies import result
from tests.studies.making import DRAWN, LIMITS, means, report, study_of

PLUGIN = '''
import msrlab

@msrlab.metric
def busy(run):
    """How many <b>trades</b> there were."""
    return len(run.trades)

@msrlab.metric(better="lower")
def largest(run):
    return abs(run.tape.trades.shares).max()
'''
TABLES = study_of(
    [DRAWN | {"exposure": [300, 0]}],
    replications=6,
    vary=LIMITS,
    frontier=["busy", "largest"],
    objective={"largest": -2},
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(PLUGIN)
    (tmp_path / "own.toml").write_text(tomli_w.dumps(TABLES))
    yield
    own_metrics.registered.clear()


def only(name):
    return msrlab.study(study_of([DRAWN], replications=2, metrics=[name]), 1)


def test_it_is_measured_weighed_and_traded_off():
    msrlab.load_plugin("own.py")
    study = msrlab.study(TABLES, 1)
    assert study.runs.busy.tolist() == study.runs.trades.tolist()
    assert study.runs.largest[7] == abs(study.run(7).tape.trades.shares).max()
    assert means(study, "objective") == approx([-2 * mean for mean in means(study, "largest")])
    assert study.summary["choice"] == 0
    assert "busy (higher is better) and largest (lower is better)" in report(study)
    assert study.runs.equals(msrlab.study(TABLES, 2).runs)


@pytest.mark.parametrize(("better", "beaten"), [("lower", [[], [0]]), ("higher", [[1], []])])
def test_the_frontier_follows_its_direction(better, beaten):
    msrlab.load_plugin("own.py")
    msrlab.metric(own_metrics.registered["largest"].function, better=better)

    @msrlab.metric
    def busy(run):
        return True

    assert [cell["dominated_by"] for cell in msrlab.study(TABLES, 1).summary["cells"]] == beaten


def test_a_cluster_needs_no_copy_of_its_module(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, local_directory=str(tmp_path), **options) as cluster:
        (tmp_path / "apart").mkdir()
        (tmp_path / "apart" / "my_metrics.py").write_text(PLUGIN)
        monkeypatch.syspath_prepend(tmp_path / "apart")
        __import__("my_metrics")
        there = msrlab.study(TABLES, scheduler=cluster.scheduler_address)
    assert there.runs.equals(msrlab.study(TABLES, 1).runs) and there.runs.busy.notna().all()


def test_a_saved_study_needs_no_plugin(command, tmp_path):
    done = command("study", "own.toml", "--plugin", "own.py", "--json", "--out", "out")
    own_metrics.registered.clear()
    loaded = msrlab.load("out")
    assert loaded.summary == json.loads(done.stdout) and "largest" in report(loaded)
    assert "largest" in loaded.plot().to_json() and "busy_low" in loaded.cells
    assert len(loaded.run(0).trades) == loaded.runs.busy[0]
    loaded.save("again")
    assert "How many &lt;b&gt;trades" in (tmp_path / "again" / "report.html").read_text("utf-8")
    again = command("study", "own.toml")
    assert again.returncode == 2 and "no metric 'busy'" in again.stderr
    assert "--plugin" in again.stderr


@pytest.mark.parametrize("changed", ["own.py", "weight.txt", None])
def test_resuming_notices_a_change(changed, tmp_path, monkeypatch):
    weighted = PLUGIN.replace("return len", "return int(Path('weight.txt').read_text()) * len")
    (tmp_path / "own.py").write_text("from pathlib import Path" + weighted)
    (tmp_path / "weight.txt").write_text("1")
    msrlab.load_plugin("own.py")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(result, "_collect", lambda *_: 1 / 0)
        msrlab.study(TABLES, 1, out="out")
    if changed is None:
        assert msrlab.study(TABLES, 1, out="out").runs.equals(msrlab.study(TABLES, 1).runs)
        return
    (tmp_path / changed).write_text(PLUGIN if changed == "own.py" else "2")
    msrlab.load_plugin("own.py")
    with pytest.raises(msrlab.InputError, match="unfinished study"):
        msrlab.study(TABLES, 1, out="out")


@pytest.mark.parametrize(
    ("body", "message"),
    [("1 / 0", "'bad' failed (own.py, line 4): ZeroDivisionError"), ("[1]", "'bad' returned [1]")],
)
def test_a_failure_names_the_metric(body, message, tmp_path):
    (tmp_path / "own.py").write_text(
        f"import msrlab\n@msrlab.metric\ndef bad(run):\n return {body}"
    )
    msrlab.load_plugin("own.py")
    assert all(message in failure for failure in only("bad").runs.failure)
    assert not only("trades").summary["failures"]


def test_none_is_undefined():
    @msrlab.metric
    def nothing(run):
        return None

    assert only("nothing").summary["undefined"] == ["nothing"]


def test_a_bad_function_is_refused():
    def volume(run): ...
    def seed(run): ...
    def pair(run, other): ...
    def fixing_low(run): ...

    for function, message in {
        volume: "another name",
        seed: "another name",
        pair: "one argument",
        lambda run: 0: "made with `def`",
        "name": "not a metric",
    }.items():
        with pytest.raises(msrlab.InputError, match=message):
            msrlab.metric(function)
    with pytest.raises(msrlab.InputError, match='"higher" or "lower"'):
        msrlab.metric(better="less")
    with pytest.raises(msrlab.InputError, match="another name"):
        only(msrlab.metric(fixing_low).__name__)
