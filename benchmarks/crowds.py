"""Variations on the shipped `crowd` scenario, as overrides."""

from typing import Any, TypeAlias

import msrlab

Changes: TypeAlias = dict[str, Any]


def finished(changes: Changes) -> msrlab.Run:
    """The run with its summary, which is otherwise left until somebody asks."""
    run = msrlab.run("crowd", overrides=changes)
    assert run.summary
    return run


def trades(run: msrlab.Run) -> int:
    return len(run.tape.trades.time)


def visits(run: msrlab.Run) -> int:
    """Arrivals at a market, whether or not they led to a trade."""
    return int(run.tape.journal["orders"]["count"].sum())


def outcomes(count: int) -> Changes:
    even = [1 / count] * count
    names = [f"o{index}" for index in range(count)]
    return {"event.outcomes": names, "event.truth": even, "agents.crowd.belief.around": even}


def agents(count: int, duration: float) -> Changes:
    noise = count // 10
    return {"agents.crowd.count": count - noise, "agents.noise.count": noise, "duration": duration}


def markets(count: int) -> Changes:
    return {"markets": [{"name": f"m{index}", "liquidity": 5000} for index in range(count)]}


def news(events: int) -> Changes:
    likelihood = [[0.51, 0.49], [0.49, 0.51]]
    signal = {"name": "poll", "values": ["up", "down"], "likelihood": likelihood}
    return {"signals": [signal | {"rate": events / 10}]}
