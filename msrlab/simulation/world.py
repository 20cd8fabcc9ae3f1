"""The state of a run at one time: the exchange and the traders."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from msrlab.agents.strategies.registry import GROUP, GROUP_FIELDS, numbered
from msrlab.agents.traders import BeliefScratch, Traders
from msrlab.exchange.arrays import Vector, working_memory
from msrlab.exchange.opening import open_exchange
from msrlab.exchange.operator import Operator
from msrlab.exchange.state import Exchange
from msrlab.exchange.tape import Tape
from msrlab.scenario.groups import Group
from msrlab.scenario.plan import Plan
from msrlab.simulation.population import Population


@dataclass
class World:
    plan: Plan
    seed: int
    population: Population
    operator: Operator
    traders: Traders
    time: float = 0.0
    # The law of the outcome given every signal drawn, where the scenario has one. Only a run
    # that has just been simulated knows it.
    posterior: Vector | None = None
    given_signals: Vector | None = None  # The same, before any question's early result.
    # Shown the world, and the market's number, at the moment of each fixing.
    on_fixing: Callable[["World", int], None] | None = None

    @property
    def exchange(self) -> Exchange:
        return self.operator.exchange

    @property
    def tape(self) -> Tape:
        return self.operator.tape


def open_world(plan: Plan, seed: int, population: Population, expected_trades: int) -> World:
    outcomes, groups = len(plan.outcomes), plan.groups
    visits = np.zeros((len(groups), len(plan.listings)), bool)
    for row, group in zip(visits, groups, strict=True):
        row[group.markets] = True
    # The population is kept as drawn, and a copy of its beliefs is large: make one only if needed.
    beliefs_change = any(each.signal.private or each.signal.cost for each in plan.signals) or any(
        group.spec.traits.reads_tape for group in groups
    )
    traders = Traders(
        groups=np.array([_record(group) for group in groups], GROUP),
        members=population.members,
        visits=visits,
        log_belief=population.log_prior.copy() if beliefs_change else population.log_prior,
        news=np.zeros((len(groups), outcomes)),
        scratch=BeliefScratch(*working_memory(len(BeliefScratch._fields), outcomes)),
    )
    operator = open_exchange(plan.charter, population.accounts, expected_trades)
    return World(plan, seed, population, operator, traders)


def _record(group: Group) -> tuple[float, ...]:
    spec, traits = group.spec, group.spec.traits
    return (
        group.first,
        group.members,
        group.accounts_each,
        group.beliefs is not None,
        spec.enters,
        spec.leaves,
        group.markets[0] if group.markets else 0,
        *numbered(traits),
        *(getattr(spec, name) if name in traits.group_fields else 0.0 for name in GROUP_FIELDS),
    )
