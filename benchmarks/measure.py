"""Timing, and the yardstick that every speed is a ratio to."""

import random
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import simpy


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None


def cpu_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The least of several tries, after one that warms the caches."""
    return _least(work, repeats, time.process_time)


def wall_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return _least(work, repeats, time.perf_counter)


def _least(work: Callable[[], object], repeats: int, clock: Callable[[], float]) -> float:
    work()
    tries = []
    for _ in range(repeats):
        start = clock()
        work()
        tries.append(clock() - start)
    return min(tries)


def command(*arguments: str, env: Mapping[str, str] | None = None) -> None:
    line = [sys.executable, "-m", "msrlab", *arguments]
    subprocess.run(line, check=True, capture_output=True, env=env)


def yardstick(events: int = 100_000) -> float:
    """SimPy's empty event loop, in events per CPU second."""

    def wait(env: simpy.Environment) -> Any:
        while True:
            yield env.timeout(random.expovariate(1))

    def loop() -> None:
        env = simpy.Environment()
        for _ in range(100):
            env.process(wait(env))
        env.run(events / 100)

    return events / cpu_seconds(loop, repeats=3)


def times_yardstick(count: float, work: Callable[[], object], repeats: int = 5) -> float:
    """`count` things per run of `work`, against a yardstick taken just before."""
    return count / yardstick() / cpu_seconds(work, repeats)
