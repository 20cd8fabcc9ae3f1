"""Studies: small runs on one core, two workers against one, and the shipped studies."""

import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli_w

import msrlab
from benchmarks.measure import Figure, command, times_yardstick, wall_seconds
from msrlab.scenario.shipped import shipped_scenarios

AGENTS, ARRIVALS = 50, 2_000


def small_runs(replications: int) -> dict[str, Any]:
    """Two cells of drawn believers and hedgers, one of them under a limit that binds."""
    drawn = {
        "belief": {"around": [0.6, 0.4], "concentration": 30},
        "risk_tolerance": {"median": 100, "sigma": 0.5},
    }
    return {
        "duration": ARRIVALS / AGENTS,
        "event": {"outcomes": ["yes", "no"], "truth": [0.6, 0.4]},
        "markets": [{"name": "main", "liquidity": 100}],
        "agents": [
            {"name": "believers", "count": AGENTS - 10, **drawn},
            {"name": "hedgers", "count": 10, "exposure": [-100, 0], **drawn},
        ],
        "study": {"replications": replications, "vary": {"rules.position_limit": [50, 1000]}},
    }


def figures() -> Iterator[Figure]:
    speed = times_yardstick(2 * 1000 * ARRIVALS, lambda: msrlab.study(small_runs(1000), 1), 3)
    yield Figure("Small runs, metrics included", speed, "x yardstick", at_least=4)

    large = small_runs(4000)
    yield Figure(
        "Two workers against one, once started",
        _speed_up(lambda workers: msrlab.study(large, workers)),
        "x",
        at_least=1.7,
    )
    with TemporaryDirectory() as folder:
        path = Path(folder) / "study.toml"
        path.write_text(tomli_w.dumps(small_runs(20_000)), encoding="utf-8")
        yield Figure(
            "... in a command of 40,000 runs, start-up included",
            _speed_up(lambda workers: command("study", str(path), "--workers", str(workers))),
            "x",
            at_least=1.7,
        )

    for name, path in shipped_scenarios().items():
        if "study" in tomllib.loads(path.read_text("utf-8")):
            seconds = wall_seconds(partial(command, "study", name, "--workers", "2"), 1)
            yield Figure(f"msrlab study {name}", seconds, "s", at_most=60)


def _speed_up(study: Callable[[int], object]) -> float:
    return wall_seconds(partial(study, 1), 1) / wall_seconds(partial(study, 2), 1)
