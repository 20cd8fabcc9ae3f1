"""Steps a second through `msrlab.environment`, with the resets and the rewards."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import msrlab
from benchmarks.measure import Figure, times_yardstick

CALLER = {"name": "caller", "belief": [0.6, 0.4], "risk_tolerance": 100}
CROWD = {"name": "crowd", "strategy": "noise", "size": 5, "count": 10}
CASES = [
    ("10,000 steps, ten others' arrivals to each", 10_000, 1.0, 0.05),
    ("the same, never trading", 10_000, 0.0, None),
    ("episodes of 100 steps", 100, 1.0, None),
]


def episode(env: Any, size: float) -> int:
    env.reset(seed=1)
    actions, steps = np.array([[0.01, 0], [0, 0.01]]) * size, 1
    pair = list(actions)
    while not env.step(pair[steps % 2])[2]:
        steps += 1
    return steps


def figures() -> Iterator[Figure]:
    for name, duration, size, target in CASES:
        tables = {"duration": duration, "event": {"outcomes": ["yes", "no"]}}
        tables |= {"markets": [{"name": "main", "liquidity": 100}], "agents": [CROWD, CALLER]}
        work = partial(episode, msrlab.environment(tables, agent="caller"), size)
        yield Figure(name, times_yardstick(work(), work), "x yardstick", at_least=target)
