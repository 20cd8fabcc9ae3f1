"""News, learners, attackers and users' strategies."""

from collections.abc import Iterator
from importlib.resources import files
from tomllib import loads
from typing import Any

import msrlab
from benchmarks.measure import Figure, cpu_seconds, times_yardstick

Tables = dict[str, Any]
COIN = {"values": ["up", "down"], "likelihood": [[0.51, 0.49], [0.49, 0.51]]}


def crowd(news: int = 10) -> Tables:
    """The shipped crowd of a million arrivals, of whom a third now herd, under attack."""
    tables = loads((files("msrlab.scenarios") / "crowd.toml").read_text(encoding="utf-8"))
    traders = tables["agents"][0]
    traders["count"] = 60_000
    tables["agents"] += [
        traders | {"name": "herd", "strategy": "herder", "trust": 0.5, "count": 30_000},
        {"name": "whale", "strategy": "manipulator", "target": "yes", "stake": 1e5}
        | {"push_to": 0.9, "accounts": 20, "slice": 50, "start": 9, "rate": 100},
    ]
    tables["signals"] = [
        {"name": "wire", "rate": news / tables["duration"], **COIN},
        {"name": "tip", "times": [2], "private": True, "to": [traders["name"]], **COIN},
    ]
    tables["rules"] |= {"fixing": "average"}
    return tables


def small(*agents: Tables, duration: int, **tables: Any) -> Tables:
    return {
        "duration": duration,
        "event": {"outcomes": ["yes", "no"], "truth": [0.5, 0.5]},
        "markets": [{"name": "main", "liquidity": 100}],
        "agents": list(agents),
        **tables,
    }


@msrlab.register
class Contrarian:
    """Reads the quote and trades at every arrival."""

    def decide(self, view: msrlab.View) -> msrlab.Order:
        return {"yes": 1.0 if view.quote[0] < 0.5 else -1.0}


def plugged_in(members: int, duration: int) -> Tables:
    return small({"name": "own", "strategy": "Contrarian", "count": members}, duration=duration)


def bayesians(duration: int) -> Tables:
    readers = {"name": "readers", "strategy": "bayesian", "count": 10, "risk_tolerance": 100}
    noise = {"name": "noise", "strategy": "noise", "size": 1, "rate": 100}
    tips = {"name": "tips", "rate": 0.5, "private": True, **COIN}
    return small(readers | {"belief": [0.5, 0.5]}, noise, duration=duration, signals=[tips])


def speed(count: float, tables: Tables, repeats: int = 3) -> float:
    return times_yardstick(count, lambda: msrlab.run(tables).summary, repeats)


def seconds(tables: Tables) -> float:
    return cpu_seconds(lambda: msrlab.run(tables).summary, repeats=1)


def figures() -> Iterator[Figure]:
    unit = "x yardstick"
    yield Figure("The crowd with news, herders and an attack", speed(1e6, crowd(), 5), unit, 4)
    yield Figure("... with 10,000 items of news", speed(1e6, crowd(news=10_000)), unit)
    yield Figure("Decisions of a Python strategy", speed(3e4, plugged_in(100, 300)), unit, 0.05)
    yield Figure("... among 10,000 members", speed(1e5, plugged_in(10_000, 10), 1), unit)
    yield Figure("Arrivals of Bayesians", speed(2000, bayesians(200)), unit)
    growth = seconds(bayesians(1000)) / seconds(bayesians(100))
    yield Figure("... time for a run ten times as long", growth, "times", at_most=15)
