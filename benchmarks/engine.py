"""Trades a second through `msrlab.run`, with the whole tape and the summary."""

from collections.abc import Callable, Iterator
from functools import partial

import msrlab
from benchmarks.crowds import Changes, agents, finished, markets, news, outcomes, trades, visits
from benchmarks.measure import Figure, times_yardstick

CASES: list[tuple[str, Changes, Callable[[msrlab.Run], int], float | None]] = [
    ("2 outcomes", {}, trades, 10),
    ("3 outcomes", outcomes(3), trades, 8),
    ("5 outcomes", outcomes(5), trades, None),
    ("32 outcomes", outcomes(32), trades, 1.5),
    ("1,000 outcomes, 2,000 agents", outcomes(1000) | agents(2000, 10), trades, None),
    ("loss limit of 40", {"rules.loss_limit": 40}, trades, 5),
    ("loss limit of 40, 3 outcomes", {"rules.loss_limit": 40} | outcomes(3), trades, None),
    ("a limit that rarely binds", {"rules.position_limit": 1000}, trades, None),
    ("a limit that always binds (arrivals)", {"rules.position_limit": 1}, visits, None),
    ("a fee for each trade (arrivals)", {"rules.fee": 0.01}, visits, None),
    ("10 agents", agents(10, 100_000), trades, None),
    ("1,000,000 agents", agents(1_000_000, 5), trades, None),
    ("20 markets", markets(20) | agents(5000, 10), trades, None),
    ("10 news events", news(10), trades, None),
    ("10,000 news events", news(10_000), trades, None),
]


def figures() -> Iterator[Figure]:
    for name, changes, count, target in CASES:
        work = partial(finished, changes)
        yield Figure(name, times_yardstick(count(work()), work), "x yardstick", at_least=target)
    for count_of_outcomes in (2, 32):
        run = finished(outcomes(count_of_outcomes) | agents(1000, 10))
        size = sum(column.nbytes for column in run.tape.trades) / trades(run)
        name = f"tape, {count_of_outcomes} outcomes"
        yield Figure(name, size, "bytes a trade", at_most=40 + 8 * count_of_outcomes)
