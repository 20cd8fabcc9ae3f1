"""The engine as plain Python, and with its indices checked."""

import pickle
from subprocess import DEVNULL

import numpy as np
import pytest
from pytest import approx

import msrlab
from tests.making import python

PLAIN = {"NUMBA_DISABLE_JIT": "1"}
# Between them: limits, a fee, an exemption, news, attackers, deals, Kelly traders and every venue.
SCENARIOS = {
    "kinds_of_limit": {},
    "binding_limit": {"rules.hedge_exemption": 0.2, "rules.loss_limit": 30, "rules.fee": 0.01},
    "last_second": {},
    "bilateral": {},
    "venues": {},
}
RUN = """
import pickle, sys, msrlab
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    runs = {name: msrlab.run(name, overrides=changes) for name, changes in %r.items()}
    found = {name: (run.tape.trades, run.agents, run.audit()) for name, run in runs.items()}
assert not compiled.buffer
with open(sys.argv[1], "wb") as file:
    pickle.dump(found, file)
"""


def test_plain_python_gives_the_same_runs(tmp_path):
    done = python("-c", RUN % SCENARIOS, tmp_path / "runs", env=PLAIN)
    assert (done.returncode, done.stderr) == (0, "")
    for name, (trades, agents, problems) in pickle.loads((tmp_path / "runs").read_bytes()).items():
        run = msrlab.run(name, overrides=SCENARIOS[name])
        assert problems == []
        assert np.array_equal(trades.cut, run.tape.trades.cut), name
        assert trades.shares == approx(run.tape.trades.shares, abs=1e-6), name
        figures = [frame.select_dtypes("number").to_numpy() for frame in (agents, run.agents)]
        assert figures[0] == approx(figures[1], abs=1e-6, nan_ok=True), name


def test_a_debugger_stops_inside_a_trade(tmp_path):
    commands = ["from msrlab.exchange.submit import submit", "tbreak submit", "continue"]
    commands += ["p 'width', ticket.width", "p exchange.ledger.accounts[0]", "continue", "quit"]
    options = [part for command in commands for part in ("-c", command)]
    done = python("-m", "pdb", *options, "-m", "msrlab", "run", "hedger", env=PLAIN, stdin=DEVNULL)
    assert "('width', 3)" in done.stdout and "'exposure_scale': 1.0" in done.stdout


STRAY = """
import numpy as np
from msrlab.exchange.compiled.intrinsics import bands
from msrlab.exchange.compiled.kernel import entry, kernel

@kernel
def pick(values, index, first):
    return bands(values, (first, 2))[index]

@entry
def read(values, index, first):
    return pick(values, index, first)

for place in (1, 2), (2, 0), (0, 3):
    try:
        print(read(np.arange(9)[:4], *place))
    except IndexError:
        print("stopped")
"""


@pytest.mark.parametrize("setting", ["NUMBA_BOUNDSCHECK", "NUMBA_DISABLE_JIT"])
def test_a_stray_index_is_stopped_and_the_usual_machine_code_is_kept_apart(tmp_path, setting):
    (script := tmp_path / "stray.py").write_text(STRAY)
    usual = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": "0", "NUMBA_DISABLE_JIT": "0"}
    for changes, read in ({}, "3 2 3"), ({setting: "1"}, "3 stopped stopped"), ({}, "3 2 3"):
        done = python(script, env=usual | changes)
        assert done.stdout.split() == read.split(), done.stderr
