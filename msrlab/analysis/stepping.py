"""Moments of a run, also between trades that share a time, and steps from one to the next."""

from typing import NamedTuple

import numpy as np

from msrlab.analysis.history import History
from msrlab.exchange.tape import Tape
from msrlab.exchange.tape.columns import as_dict, from_dict
from msrlab.exchange.tape.journal import Journal
from msrlab.exchange.tape.quotes import QuotePath
from msrlab.simulation.replay import Replay
from msrlab.simulation.world import World

AT_THE_FIXING = ("fixings", "flags")


class Moment(NamedTuple):
    time: float
    rows: int | None = None  # How much of the tape's trades, if not all of those at `time`.


def world_at(whole: World, paths: list[QuotePath], moment: Moment) -> World:
    """Among trades that share a time, its news has come and its fixing has not."""
    (time, rows), tape = moment, whole.tape
    if rows is None and time == whole.time:
        return whole
    if rows is not None:
        trades = from_dict(tape.trades, {k: v[:rows] for k, v in as_dict(tape.trades).items()})
        tape = Tape(trades, tape.deals, _before_the_fixing(tape.journal, time))
        paths = [_first_rows(path, rows) for path in paths]
    return Replay(whole.plan, whole.seed, whole.population, tape, paths).advance(time)


def within(whole: World, moment: Moment) -> Moment:
    """The nearest moment that this run has."""
    time, times = min(max(0.0, moment.time), whole.time), whole.tape.trades.time
    shared = range(np.searchsorted(times, time), np.searchsorted(times, time, side="right"))
    return Moment(time, moment.rows if moment.rows is not None and moment.rows in shared else None)


def next_trade(history: History, moment: Moment, direction: int) -> Moment:
    path, stride = history.path, _rows_a_trade(history)
    made = _made(path, moment)
    if direction > 0 or path.time[made] == moment.time:
        made += direction * stride
    if made > len(path.rows):
        return Moment(history.duration)
    made = max(0, made)
    time = float(path.time[made])
    return Moment(time, int(path.rows[made]) if made < path.index_at(time) else None)


def next_event(history: History, moment: Moment, direction: int) -> Moment:
    return Moment(history.next_event(moment.time, direction))


def among_trades(history: History, moment: Moment) -> tuple[int, int]:
    """How many of the market's trades at just this time have been made, and how many there are."""
    path, stride = history.path, _rows_a_trade(history)
    earlier = int(np.searchsorted(path.time[1:], moment.time))
    made, last = _made(path, moment), int(path.index_at(moment.time))
    return (made - earlier) // stride, (last - earlier) // stride


def _rows_a_trade(history: History) -> int:
    return 1 if history.venue.has_maker else 2  # A fill has a row for each side.


def _made(path: QuotePath, moment: Moment) -> int:
    if moment.rows is None:
        return int(path.index_at(moment.time))
    return int(np.searchsorted(path.rows, moment.rows))


def _first_rows(path: QuotePath, rows: int) -> QuotePath:
    made = np.searchsorted(path.rows, rows)
    return QuotePath(path.rows[:made], path.time[: made + 1], path.log_quote[: made + 1])


def _before_the_fixing(journal: Journal, time: float) -> Journal:
    part = {}
    for name in journal.names():
        table = journal[name]
        last = np.searchsorted(table["time"], time, "left" if name in AT_THE_FIXING else "right")
        if last:
            part[name] = {key: column[:last] for key, column in table.items()}
    return Journal(part)
