"""Fitting a crowd: how long it takes, and how it does on real markets that it did not see."""

from collections.abc import Iterator
from pathlib import Path

import msrlab
from benchmarks.measure import Figure, wall_seconds
from msrlab.fitting import judging
from msrlab.fitting.crowd import Venue, crowd_at
from msrlab.fitting.reading import read_markets
from tests.fitting.made_up import COLUMNS, Known

REAL = Path(__file__).parents[2] / "shared/data/replication_markets/All Market Data.csv"
PROJECTS = {"RPP": 100, "EERP": 100, "ML2": 1000, "SSRP": 100}  # With their liquidity.


def figures() -> Iterator[Figure]:
    log = Known(trust=0.8, whim=0.1).log(markets=20, seed=0)
    seconds = wall_seconds(lambda: msrlab.fit(log, liquidity=100, **COLUMNS), repeats=1)
    yield Figure("Fit 2,000 trades in 20 markets", seconds, "s", at_most=60)
    if REAL.exists():
        yield from held_out()


def held_out() -> Iterator[Figure]:
    columns = {"trader": "forecaster_id", "time": "time_stamp", "price": "price"}
    total = 0
    for project, liquidity in PROJECTS.items():
        real = read_markets(REAL, "finding_id", where={"project": project}, **columns)
        halves = judging.fit_halves(real.paths, Venue(liquidity, 0.5, real.duration), 0, _nothing)
        facts = judging.facts(halves[0], halves).values()
        within = sum(abs(each["gap"]) <= 2 for fact in facts for each in fact["held_out"])
        yield Figure(f"{project}: held-out facts within two standard errors", within, "of 12")
        runs = halves[0].model.simulate(crowd_at(halves[0].point), range(400))
        ratio = len(runs.market) / 400 / (len(halves[0].paths.market) / halves[0].paths.markets)
        yield Figure(f"{project}: trades in a run", ratio, "x the log's")
        total += within
    yield Figure("Held-out facts within two standard errors", total, "of 48", at_least=44)


def _nothing() -> None:
    pass
