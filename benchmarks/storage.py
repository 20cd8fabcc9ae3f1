"""Saving, loading, auditing and tabulating a run, against the time that it takes to run."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import msrlab
from benchmarks.crowds import Changes, agents, finished, markets, news, outcomes
from benchmarks.measure import Figure, wall_seconds

CASES = {
    "crowd": {},
    "32 outcomes": outcomes(32) | agents(20_000, 10),
    "20 markets": markets(20) | agents(5000, 10),
    "10,000 news events": news(10_000),
    "1,000 trades": agents(100, 10),
}


def figures() -> Iterator[Figure]:
    for name, changes in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            running = wall_seconds(partial(finished, changes))
            for action, work in _actions(changes, Path(folder) / "run").items():
                most = None if action == "make the DataFrames" else 3
                yield Figure(
                    f"{name}: {action}", wall_seconds(work) / running, "x the run", None, most
                )


def _actions(changes: Changes, folder: Path) -> dict[str, Callable[[], object]]:
    done = finished(changes)

    def anew() -> msrlab.Run:
        """The same run, without what an earlier try has left in its caches."""
        run = msrlab.Run.of(done.world)
        run.summary = done.summary
        return run

    return {
        "save": lambda: anew().save(folder),
        "load": lambda: msrlab.load(folder),
        "audit": lambda: anew().audit(),
        "make the DataFrames": lambda: ((run := anew()).trades, run.quotes, run.agents),
    }
