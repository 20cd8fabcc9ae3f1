"""What ten times the work costs."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

from benchmarks.crowds import Changes, agents, finished, news
from benchmarks.measure import Figure, cpu_seconds

CASES = [
    ("trades", agents(1000, 500), agents(1000, 5000), 12),
    ("news events", agents(100, 10) | news(2000), agents(100, 10) | news(20_000), 12),
    ("agents, from 10,000", agents(10_000, 10), agents(100_000, 10), 15),
    ("agents, from 100,000", agents(100_000, 10), agents(1_000_000, 10), 15),
]


def peak_bytes(changes: Changes) -> int:
    tracemalloc.start()
    finished(changes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def figures() -> Iterator[Figure]:
    for name, small, large, most in CASES:
        short, long = (cpu_seconds(partial(finished, size), repeats=3) for size in (small, large))
        yield Figure(f"10x the {name}: time", long / short, "times", at_most=most)
        growth = peak_bytes(large) / peak_bytes(small)
        yield Figure(f"10x the {name}: memory", growth, "times", at_most=most)
