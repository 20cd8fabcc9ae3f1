"""The crowd under the rules of real exchanges, on two outcomes."""

from collections.abc import Iterator
from functools import partial

from benchmarks.crowds import finished, markets, outcomes, visits
from benchmarks.measure import Figure, times_yardstick


def figures() -> Iterator[Figure]:
    few = outcomes(3) | {"duration": 0.1}
    for name, changes, target in (
        ("invested limit of 40", {"rules.invested_limit": 40}, 2.2),
        ("fee on profit", {"rules.profit_fee": 0.1}, 2.2),
        ("fee by price", {"rules.price_fee": 0.07}, 2.2),
        ("at most 50,000 traders", {"rules.max_traders": 50_000}, 2.2),
        ("terms for one market", {"rules.markets.main.position_limit": 40}, 2.2),
        ("combined limit, 2 markets", {"rules.combined_limit": 100} | markets(2), 2.2),
        ("invested limit, 3 outcomes", {"rules.invested_limit": 40} | few, None),
        ("fee on profit, 3 outcomes", {"rules.profit_fee": 0.1} | few, None),
        ("fee by price, 3 outcomes", {"rules.price_fee": 0.07} | few, None),
    ):
        work = partial(finished, changes)
        speed = times_yardstick(visits(work()), work, repeats=2)
        yield Figure(f"arrivals: {name}", speed, "x yardstick", at_least=target)
