"""Rebuilding the state of a run at any time from its tape."""

from collections.abc import Sequence

import numpy as np

from msrlab.agents.signals import WHOLE_GROUP
from msrlab.exchange.booking import rebook
from msrlab.exchange.rules.registry import change_term
from msrlab.exchange.settlement import mark_resolved
from msrlab.exchange.tape import Tape
from msrlab.exchange.tape.columns import between, until
from msrlab.exchange.tape.journal import Journal
from msrlab.exchange.tape.quotes import QuotePath
from msrlab.scenario.plan import Plan
from msrlab.simulation.population import Population
from msrlab.simulation.questions import answers_known, still_possible
from msrlab.simulation.world import World, open_world


class Replay:
    """Plays a tape forward. Each call of `advance` changes and returns the same world."""

    def __init__(
        self, plan: Plan, seed: int, population: Population, tape: Tape, paths: Sequence[QuotePath]
    ) -> None:
        self._world, self._tape, self._paths = open_world(plan, seed, population, 0), tape, paths
        self._reached = -np.inf

    def advance(self, time: float) -> World:
        """The world after every event up to and including `time`."""
        world, (trades, deals, journal), start = self._world, self._tape, self._reached
        operator, markets = world.operator, world.exchange.markets
        rebook(world.exchange, between(trades, start, time), between(deals, start, time))
        for columns, path in zip(operator.columns, self._paths, strict=True):
            markets.log_quote[columns] = path.log_quote[path.index_at(time)]
        np.exp(markets.log_quote, out=markets.quote)
        _apply(world, journal.between(start, time))
        operator.exchange = world.exchange._replace(
            trades=until(trades, time), deals=until(deals, time)
        )
        operator.journal = journal.between(-np.inf, time)
        if "resolutions" in operator.journal:
            mark_resolved(operator, answers_known(world), still_possible(world))
        world.time = self._reached = time
        return world


def _apply(world: World, events: Journal) -> None:
    ledger, traders = world.exchange.ledger, world.traders
    for change in events.rows("rule_changes"):
        change_term(world.exchange.rulebook, change["group"], change["rule"], change["value"])
    if "shocks" in events:
        np.add.at(ledger.exposure, events["shocks"]["group"], events["shocks"]["change"])
    if "flags" in events:
        np.add.at(ledger.accounts["fines"], events["flags"]["account"], events["flags"]["fine"])
    for pledge in events.rows("pledges"):
        ledger.accounts["locked"][pledge["account"]] += pledge["amount"]
    for restated in events.rows("restatements"):
        ledger.deals[restated["buyer"]] += restated["change"]
        ledger.deals[restated["seller"]] -= restated["change"]
    if "beliefs" in events:
        beliefs = events["beliefs"]
        shared = beliefs["account"] == WHOLE_GROUP
        np.add.at(traders.news, beliefs["group"][shared], beliefs["change"][shared])
        np.add.at(traders.log_belief, beliefs["account"][~shared], beliefs["change"][~shared])
    if "fixings" in events:
        fixings = events["fixings"]
        for market in np.unique(fixings["market"]).tolist():
            world.operator.fixings[market] = fixings["price"][fixings["market"] == market]
