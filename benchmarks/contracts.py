"""Random bilateral deals, against the yardstick."""

from collections.abc import Iterator
from typing import Any

import msrlab
from benchmarks.measure import Figure, times_yardstick


def meetings(outcomes: int, **limits: Any) -> dict[str, Any]:
    """Enough members, for a short enough time, that nearly every meeting has a deal to strike."""
    members = {
        "name": "members",
        "count": 10_000,
        "belief": {"around": [1 / outcomes] * outcomes, "concentration": 10 * outcomes},
        "risk_tolerance": {"low": 50, "high": 500},
    }
    return {
        "duration": 40,
        "event": {"outcomes": [f"outcome {k}" for k in range(outcomes)]},
        "agents": [members],
        "meetings": [{"name": "circle"}],
        "rules": limits,
    }


def speed(scenario: dict[str, Any]) -> float:
    """Deals struck, from reading the scenario to its summary."""
    deals = msrlab.run(scenario).summary["business"]["deals"]
    return times_yardstick(deals, lambda: msrlab.run(scenario).summary, repeats=3)


def figures() -> Iterator[Figure]:
    unit = "x yardstick"
    yield Figure("Random bilateral deals, 2 outcomes", speed(meetings(2)), unit, at_least=1)
    yield Figure("Random bilateral deals, 3 outcomes", speed(meetings(3)), unit, at_least=1)
    yield Figure("Random bilateral deals, 32 outcomes", speed(meetings(32)), unit)
    limited = meetings(3, position_limit=50, count_deals=True)
    yield Figure("Random bilateral deals, 3 outcomes, position limit", speed(limited), unit)
    limited = meetings(3, loss_limit=300, count_deals=True)
    yield Figure("Random bilateral deals, 3 outcomes, loss limit", speed(limited), unit)
