"""How long the command line keeps its user waiting, start-up included."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.measure import Figure, command, wall_seconds


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        cases = [
            (["--help"], 0.4),
            (["examples"], None),
            (["run", "hedger"], 2.0),
            (["run", "crowd"], None),
            (["run", "crowd", "--out", f"{folder}/run"], None),
            (["audit", f"{folder}/run"], None),
        ]
        for line, most in cases:
            name = " ".join(["msrlab", *line]).replace(f"{folder}/", "")
            yield Figure(name, wall_seconds(partial(command, *line)), "s", at_most=most)
        yield Figure("refusing a billion agents", wall_seconds(_refusal), "s", at_most=2)
        start = time.perf_counter()
        command("run", "hedger", env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"})
        yield Figure("the first run, which compiles", time.perf_counter() - start, "s", at_most=20)


def _refusal() -> None:
    with contextlib.suppress(subprocess.CalledProcessError):
        command("run", "crowd", "--set", "agents.crowd.count=1e9")
