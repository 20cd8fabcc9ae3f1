"""Studies: small runs on one core, two workers against one, and the shipped studies."""

import tomllib
from collections.abc import Iterator
from typing import Any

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

    one, two = (
        wall_seconds(lambda: msrlab.study(small_runs(4000), workers), 2)  # noqa: B023
        for workers in (1, 2)
    )
    yield Figure("Two workers, once started, against one", one / two, "x", at_least=1.7)

    for name, path in shipped_scenarios().items():
        if "study" in tomllib.loads(path.read_text("utf-8")):
            seconds = wall_seconds(lambda: command("study", name, "--workers", "2"), 1)  # noqa: B023
            yield Figure(f"msrlab study {name}", seconds, "s", at_most=60)
