"""Installs the last commit in clean environments and uses it. Slow, so only `.ci/run` runs it."""

import subprocess
import sys
import venv

import pytest

from benchmarks.browser import chromium, serving
from tests.making import ROOT


def output(*line):
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    output("git", "clone", ROOT, folder / "source")
    output(sys.executable, "-m", "build", "--outdir", folder / "dist", folder / "source")
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_every_command_works_outside_the_checkout(origin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create("env", with_pip=True)
    python, msrlab = tmp_path / "env/bin/python", tmp_path / "env/bin/msrlab"
    output(python, "-m", "pip", "install", "-c", ROOT / "constraints.txt", origin(tmp_path))
    (tmp_path / "agents.py").write_text("raise ImportError('a file of the user was imported')")

    assert "Geometric pool" in output(msrlab, "run", "panel", "--out", "run")
    assert "passes the audit" in output(msrlab, "audit", "run")
    assert "365 questions" in output(msrlab, "score", "rain", "--result", "rained")
    output(msrlab, "study", "liquidity", "--set", "study.replications=4", "--out", "study")
    assert "<svg" in (tmp_path / "study/report.html").read_text("utf-8")
    with serving(python=str(python)) as server, chromium() as browser:
        page = browser.new_page()
        page.goto(server.address)
        page.get_by_test_id("stVegaLiteChart").first.wait_for(timeout=120_000)
        assert page.get_by_test_id("stException").count() == 0
