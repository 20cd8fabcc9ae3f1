"""What happened in a market besides ordinary trading, for marking on a time axis."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from msrlab.analysis.conduct import is_dishonest
from msrlab.analysis.rulings import own_changes, own_halts
from msrlab.exchange.arrays import Vector
from msrlab.exchange.rules.room import PRICE_BAND
from msrlab.simulation.world import World

# Events of a kind are joined when they lie closer than this share of the run.
TOO_CLOSE = 1 / 300
LULL_IN_ATTACK = 1 / 25


class Event(NamedTuple):
    time: float
    end: float
    kind: str
    what: str


def events(world: World, market: int) -> pd.DataFrame:
    """One row for each event, or for each crowd of events of one kind, in order of time."""
    found = [
        *_news(world),
        *_comings_and_goings(world, market),
        *_attacks(world, market),
        *_enforcement(world, market),
        *_fixing(world, market),
    ]
    for first, last, count in _bursts(world.tape.deals.time, TOO_CLOSE * world.time):
        found.append(Event(first, last, "Deal", f"bilateral deals: {count:,}"))
    return pd.DataFrame(_joined(found, TOO_CLOSE * world.time), columns=Event._fields)


def _news(world: World) -> Iterator[Event]:
    journal = world.tape.journal
    priced = {signal.name for signal in world.plan.scenario.signals if signal.cost}
    if "purchases" in journal:
        for first, last, count in _bursts(journal["purchases"]["time"], TOO_CLOSE * world.time):
            yield Event(first, last, "News", f"signals bought: {count:,}")
    for row in journal.rows("signals"):
        said = row["value"] or ("for sale" if row["signal"] in priced else "a private signal")
        yield Event(row["time"], row["time"], "News", f"{row['signal']}: {said}")
    for row in journal.rows("resolutions"):
        yield Event(
            row["time"], row["time"], "News", f"{row['question']} resolves: {row['answer']}"
        )
    for time, name in dict.fromkeys((row["time"], row["shock"]) for row in journal.rows("shocks")):
        yield Event(time, time, "Shock", name)


def _comings_and_goings(world: World, market: int) -> Iterator[Event]:
    for group in world.plan.groups:
        for time, verb in ((group.spec.enters, "enters"), (group.spec.leaves, "leaves")):
            if market in group.markets and 0 < time < world.time:
                yield Event(time, time, "Entry, exit", f"{group.name} {verb}")


def _attacks(world: World, market: int) -> Iterator[Event]:
    trades = world.tape.trades
    for group in filter(is_dishonest, world.plan.groups):
        own = (trades.account >= group.accounts.start) & (trades.account < group.accounts.stop)
        times = trades.time[own & (trades.market == market)]
        for first, last, count in _bursts(times, LULL_IN_ATTACK * world.time):
            yield Event(first, last, "Attack", f"trades by {group.name}: {count:,}")
    for row in world.tape.journal.rows("tampering"):
        if row["tried"]:
            name = world.plan.groups[row["group"]].name
            yield Event(row["time"], row["time"], "Attack", f"{name} tampers with the result")


def _enforcement(world: World, market: int) -> Iterator[Event]:
    trades, rules = (
        world.tape.trades,
        world.plan.scenario.rules.in_market(world.plan.listings[market].name),
    )
    for change in world.plan.term_changes:
        what = f"{change.rule} becomes {change.value:g}"
        yield Event(change.time, change.time, "Rule change", what)
    for time, rule, term, value in own_changes(world):
        yield Event(time, time, "Rule change", f"{term} becomes {value:g}, by {rule}")
    for halt in own_halts(world, market):
        end = min(halt["time"] + halt["value"], world.time)
        yield Event(halt["time"], end, "Halt", f"halted by {halt['rule']}")
    halts = trades.time[(trades.cut & PRICE_BAND > 0) & (trades.market == market)]
    for first, last, count in _bursts(halts, TOO_CLOSE * world.time):
        end = min(last + rules.halt, world.time)
        yield Event(first, end, "Halt", f"halts at the price band: {count:,}")


def _fixing(world: World, market: int) -> Iterator[Event]:
    listing, rules = world.plan.listings[market], world.plan.scenario.rules
    window = rules.averaged_over(listing.fixes)
    for row in world.tape.journal.rows("fixings"):
        if row["market"] == market and row["band"] == 0:
            yield Event(row["time"] - window, row["time"], "Fixing", f"the {rules.fixing} quote")
    if listing.closes < world.time:
        yield Event(listing.closes, listing.closes, "Close", "trading ends")


def _bursts(times: Vector, lull: float) -> Iterator[tuple[float, float, int]]:
    """The first and last time, and the count, of each stretch with no longer lull."""
    for burst in np.split(times, np.flatnonzero(np.diff(times) > lull) + 1):
        if len(burst):
            yield float(burst[0]), float(burst[-1]), len(burst)


def _joined(found: list[Event], gap: float) -> list[Event]:
    crowds: list[list[Event]] = []
    latest: dict[str, tuple[list[Event], float]] = {}
    for event in sorted(found):
        crowd, end = latest.get(event.kind, ([], -np.inf))
        if event.time > end + gap:
            crowds.append(crowd := [])
        crowd.append(event)
        latest[event.kind] = crowd, max(end, event.end)
    return [
        first._replace(
            end=max(event.end for event in (first, *rest)),
            what=first.what + (f", and {len(rest):,} more" if rest else ""),
        )
        for first, *rest in crowds
    ]
