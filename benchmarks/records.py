"""A million forecasts read and scored, against the time that pandas takes only to read them.

Also 100,000 traders from a file, against as many that are drawn.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import msrlab
from benchmarks.measure import Figure, cpu_seconds
from msrlab.tables.panel import _parsed

FORECASTS = 1_000_000
MEMBERS = 100_000


def wide(forecasters: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    truth = random.random(FORECASTS // forecasters)
    noise = random.normal(0, 0.1, (forecasters, len(truth)))
    columns = {f"f{i}": (truth + row).clip(0.001, 0.999).round(4) for i, row in enumerate(noise)}
    return pd.DataFrame(columns | {"result": (random.random(len(truth)) < truth).astype(int)})


def long(forecasters: int) -> pd.DataFrame:
    table = wide(forecasters)
    table["question"] = "q" + table.index.astype(str)
    return table.melt(["question", "result"], var_name="who", value_name="p")


def by_outcome(forecasters: int, outcomes: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    questions = FORECASTS // forecasters
    question, who, outcome = np.indices((questions, forecasters, outcomes)).reshape(3, -1)
    columns = {"question": question, "who": who, "outcome": outcome}
    table = pd.DataFrame(columns).astype(str).radd(["q", "f", "o"])
    table["p"] = random.dirichlet(np.ones(outcomes), FORECASTS).round(4).ravel()
    table["result"] = (random.integers(outcomes, size=questions)[question] == outcome).astype(int)
    return table


def cases() -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    for forecasters in (1, 10, 100):
        yield f"wide, {forecasters} x {FORECASTS // forecasters:,}", wide(forecasters), {}
    layout = {"question": "question", "forecaster": "who", "probability": "p"}
    for forecasters in (10, 1_000):
        yield f"long, {forecasters:,} x {FORECASTS // forecasters:,}", long(forecasters), layout
    some = long(200).sample(frac=1, random_state=0)
    some["who"] += np.where(np.random.default_rng(0).random(len(some)) < 0.5, "a", "b")
    yield "long, each with half of the questions", some, layout
    yield "long, 3 outcomes", by_outcome(100, 3), layout | {"outcome": "outcome"}


def members(path: Path) -> Figure:
    """Each visits ten times. The file gives what the drawn group draws."""
    random = np.random.default_rng(0)
    ranges = {
        "risk_tolerance": (50, 500),
        "cash": (100, 900),
        "own_limit": (50, 900),
        "rate": (0.5, 1.5),
    }
    table = pd.DataFrame({key: random.uniform(*ends, MEMBERS) for key, ends in ranges.items()})
    table["loss"], table["p"] = random.uniform(-200, 0, MEMBERS), random.beta(8, 12, MEMBERS)
    table.round(4).assign(who="utility " + table.index.astype(str)).to_csv(path, index=False)
    columns = {key: key for key in ranges} | {"exposure": {"hot": "loss"}}
    filed = {
        "forecasts": {
            "file": str(path),
            "forecaster": "who",
            "probability": "p",
            "columns": columns,
        }
    }
    drawn = {key: {"low": low, "high": high} for key, (low, high) in ranges.items()} | {
        "count": MEMBERS,
        "belief": {"around": [0.4, 0.6], "concentration": 20},
        "exposure": {"hot": -1},
        "exposure_scale": {"low": 0, "high": 200},
    }

    def run(agent: dict[str, Any]) -> object:
        event, market = {"outcomes": ["hot", "mild"]}, {"name": "main", "liquidity": 5000}
        agents = [{"name": "utilities"} | agent]
        _parsed.cache_clear()  # Reading counts.
        return msrlab.run(
            {"duration": 10, "event": event, "markets": [market], "agents": agents}
        ).summary

    times = np.min(
        [[cpu_seconds(partial(run, each), 2) for each in (filed, drawn)] for _ in range(3)], 0
    )
    return Figure("100,000 members from a file", times[0] / times[1], "x drawn", at_most=2)


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "forecasts.csv"
        yield members(path)
        for name, table, layout in cases():
            table.to_csv(path, index=False)
            jobs = partial(msrlab.score, path, "result", **layout), partial(pd.read_csv, path)
            # They take turns, so that a busy spell on the machine slows both alike.
            scoring, reading = np.min([[cpu_seconds(job, 2) for job in jobs] for _ in range(4)], 0)
            yield Figure(f"A million forecasts, {name}", scoring / reading, "x pandas", at_most=3)
