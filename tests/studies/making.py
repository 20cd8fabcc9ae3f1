"""Small studies for tests."""

import math
from pathlib import Path

from rich.console import Console

import msrlab
from msrlab.report.study import render
from tests.making import scenario

CASES = Path(__file__).parent / "cases"
HONEST = {"name": "honest", "count": 3, "belief": [0.5, 0.5], "risk_tolerance": 100}
DRAWN = HONEST | {"count": 5, "belief": {"around": [0.5, 0.5], "concentration": 10}}
WHALE = {
    "name": "whale",
    "strategy": "manipulator",
    "belief": [0.5, 0.5],
    "target": "0",
    "stake": 400,
    "push_to": 0.6,
    "times": [10],
}
LIMITS = {"rules.position_limit": [50, math.inf]}
PUSH = {"agent": "whale", "replications": 2, "agents.whale.push_to": [0.5, 0.99]}


def study_of(agents, truth=(0.5, 0.5), tables=None, **study):
    made = scenario(agents, len(truth), duration=10, study=study, **(tables or {}))
    made["markets"][0].pop("opening")
    made["event"]["truth"] = list(truth)
    return made


def everything():
    """A grid, variants, a search and an uncertain range at once, and awkward names."""
    return {"title": '<script src="x.js">&'} | study_of(
        [DRAWN, WHALE],
        replications=24,
        variants={
            "<img src=x>": {},
            "=mean": {"rules.fixing": "average", "agents.honest.count": 4},
        },
        vary=LIMITS,
        attack=PUSH | {"replications": 1},
        uncertain={"agents.whale.stake": [0, 800]},
    )


def case(name, **overrides):
    return msrlab.study(CASES / f"{name}.toml", 1, overrides=overrides)


def report(study):
    """As one line."""
    console = Console(width=200)
    with console.capture() as captured:
        console.print(*render(study.summary), sep="\n")
    return " ".join(captured.get().split())


def means(study, metric):
    return [cell["metrics"][metric]["mean"] for cell in study.summary["cells"]]
