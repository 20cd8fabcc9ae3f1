"""The crowd at the other venues, with Kelly traders and under a fee per share."""

from collections.abc import Iterator
from functools import partial

from benchmarks.crowds import Changes, finished, outcomes, visits
from benchmarks.measure import Figure, times_yardstick


def at(kind: str) -> Changes:
    return {"markets.main.kind": kind}


def kelly(count: int) -> Changes:
    belief = {"around": [1 / count] * count, "concentration": 30}
    crowd = {"strategy": "kelly", "cash": {"low": 50, "high": 500}, "belief": belief}
    noise = {"name": "noise", "strategy": "noise", "count": 10_000, "size": 20}
    event = {key: value for key, value in outcomes(count).items() if key.startswith("event.")}
    return event | {"agents": [{"name": "crowd", "count": 90_000, **crowd}, noise]}


def figures() -> Iterator[Figure]:
    numbers, fee = outcomes(5) | {"event.outcomes": list(range(5))}, {"rules.size_fee": 0.002}
    for name, changes, target in (
        ("quadratic maker", at("quadratic"), 1.0),
        ("constant-product maker", at("constant_product"), 2.2),
        ("square-loss market, 5 outcomes", at("square_loss") | numbers, 1.0),
        ("order book", at("book"), 1.0),
        ("Kelly traders, LMSR", kelly(2), None),
        ("Kelly traders, constant-product maker", kelly(2) | at("constant_product"), 2.2),
        ("Kelly traders, order book", kelly(2) | at("book"), None),
        ("fee per share, LMSR", fee, None),
        ("quadratic maker, 3 outcomes", at("quadratic") | outcomes(3), None),
        ("constant-product maker, 3 outcomes", at("constant_product") | outcomes(3), None),
        ("Kelly traders, LMSR, 3 outcomes", kelly(3), None),
        ("fee per share, LMSR, 3 outcomes", fee | outcomes(3), None),
    ):
        work = partial(finished, changes | {"duration": 4})
        speed = times_yardstick(visits(work()), work, repeats=2)
        yield Figure(f"arrivals: {name}", speed, "x yardstick", at_least=target)
