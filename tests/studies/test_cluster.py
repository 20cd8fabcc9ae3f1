"""Studies on a scheduler and workers that Dask's own commands start."""

import json
import time
from contextlib import ExitStack

import pytest
import tomli_w

import msrlab
from tests.making import start
from tests.studies.making import DRAWN, LIMITS, study_of

distributed = pytest.importorskip("distributed")

PRIVATE = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
LACKS_MSRLAB = "import sys; sys.modules['msrlab'] = None"
OTHER_PYTHON = "import platform; platform.python_version_tuple = lambda: ('3', '99', '0')"
TABLES = study_of([DRAWN], replications=4, vary=LIMITS)


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def start(self, *arguments):
        quiet = {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        process = self.enter_context(start("-m", *arguments, env=quiet, cwd=self.folder))
        self.callback(process.kill)
        return process

    def scheduler(self, preload):
        file = self.folder / "scheduler.json"
        options = "--port", 0, "--scheduler-file", file, "--preload", preload
        process = self.start("dask", "scheduler", *PRIVATE, *options)
        while not (file.exists() and file.read_text().endswith("}")):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        return json.loads(file.read_text())["address"]

    def worker(self, address, preload="import sys"):
        options = "--no-nanny", "--nthreads", 1, "--preload", preload
        return self.start("dask", "worker", address, *PRIVATE, *options)


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as made:
        yield made


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Of a scheduler that cannot import msrlab, and need not."""
    with Cluster(tmp_path_factory.mktemp("scheduler")) as made:
        yield made.scheduler(LACKS_MSRLAB)


def waiting_study(cluster, address):
    (cluster.folder / "own.toml").write_text(tomli_w.dumps(TABLES))
    command = cluster.start("msrlab", "study", "own.toml", "--scheduler", address, "--json")
    assert any(f"`dask worker {address}`" in line for line in command.stderr)
    return command


def test_a_study_says_that_it_waits_for_workers_and_finishes_when_one_comes(cluster, address):
    alone = msrlab.study(TABLES, 1)
    command = waiting_study(cluster, address)
    cluster.worker(address)
    assert json.loads(command.communicate()[0]) == alone.summary


def test_a_late_worker_on_another_python_is_refused_and_does_not_crash(cluster, address):
    command = waiting_study(cluster, address)
    worker = cluster.worker(address, OTHER_PYTHON)
    assert "has Python 3.99," in command.stderr.read()
    assert command.wait() == 2 and worker.poll() is None


def test_a_worker_without_msrlab_is_named(cluster, address):
    command = waiting_study(cluster, address)
    cluster.worker(address, LACKS_MSRLAB)
    assert (
        "a worker lacks a module (No module named 'msrlab" in command.stderr.read()
        and command.wait() == 2
    )
