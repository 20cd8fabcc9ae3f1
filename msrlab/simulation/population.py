"""Drawing the members of each group."""

import math
from typing import NamedTuple

import numpy as np

from msrlab.agents.errors_of_belief import draw_errors
from msrlab.agents.strategies.registry import MEMBER
from msrlab.agents.streams import stream
from msrlab.exchange.arrays import Matrix, Records, Vector
from msrlab.exchange.state import ACCOUNT
from msrlab.scenario.draws import Around, per_member
from msrlab.scenario.groups import Floored, Group, with_floor
from msrlab.scenario.plan import Plan
from msrlab.scenario.rules import Rules

LEAST_DRAWN_BELIEF = 1e-12
RULED_OUT = 1e-300  # Kernels hold beliefs as logarithms, so this stands for a zero.


class Population(NamedTuple):
    """Every account as the run starts."""

    accounts: Records
    members: Records
    log_prior: Matrix
    floors: dict[str, Floored]
    seed: int  # All that is drawn for a member comes from this, and the rest from the run's.


def number(group: Group, key: str, seed: int) -> float | Vector:
    """A per-member number of the group's entry: one for all, or a draw for each."""
    return per_member(getattr(group.spec, key), group.members, seed, "agents", group.name, key)


def numbers(group: Group, key: str, seed: int) -> list[float]:
    """The same, as one for each member."""
    drawn = number(group, key, seed)
    return list(drawn.tolist()) if isinstance(drawn, np.ndarray) else [drawn] * group.members


def draw_population(plan: Plan, seed: int) -> Population:
    count, seed = plan.accounts, plan.population_seed(seed)
    beliefs = np.zeros((count, len(plan.outcomes)))
    population = Population(np.zeros(count, ACCOUNT), np.zeros(count, MEMBER), beliefs, {}, seed)
    population.accounts["counts_as"] = np.arange(count)
    for index, group in enumerate(plan.groups):
        accounts, members = population.accounts[group.accounts], population.members[group.accounts]
        accounts["group"] = index
        for key in ("exposure_scale", "cash", "own_limit"):
            accounts[key] = _by_account(number(group, key, seed), group)
        traits = group.spec.traits
        tolerance = math.inf if traits.wealth_effect else number(group, "risk_tolerance", seed)
        members["tolerance"] = _by_account(tolerance, group)
        for field, key in {"stake": "stake", **traits.member_fields}.items():
            if getattr(group.spec, key) is not None:
                members[field] = _by_account(number(group, key, seed), group)
        _draw_beliefs(population, group, seed)
        if group.accounts_each > 1:
            _split_among_accounts(accounts, group, plan.scenario.rules, seed)
    return population


def _by_account(values: float | Vector, group: Group) -> float | Vector:
    if isinstance(values, np.ndarray) and group.accounts_each > 1:
        return np.repeat(values, group.accounts_each, axis=0)
    return values


def _draw_beliefs(population: Population, group: Group, seed: int) -> None:
    beliefs, floored, spec = group.beliefs, group.floored, group.spec
    if beliefs is None:
        return
    if isinstance(spec.belief, Around):
        weights = np.maximum(spec.belief.concentration * beliefs[0], 1e-300)
        beliefs = stream(seed, "agents", group.name, "belief").dirichlet(weights, group.members)
        np.maximum(beliefs, LEAST_DRAWN_BELIEF, out=beliefs)
        if spec.floor:
            beliefs, floored = with_floor(beliefs, spec.floor)
    else:
        beliefs = np.where(beliefs, beliefs, RULED_OUT)
    rows = beliefs if len(beliefs) == 1 else _by_account(beliefs, group)
    population.log_prior[group.accounts] = np.log(rows)
    if group.bias is not None or spec.private_view:
        _distort(population.log_prior[group.accounts], group, seed)
    if floored is not None:
        population.floors[group.name] = floored


def _distort(log_prior: Matrix, group: Group, seed: int) -> None:
    if group.bias is not None:
        log_prior += group.bias
    if size := group.spec.private_view:
        random = stream(seed, "agents", group.name, "private_view")
        log_prior += _by_account(
            draw_errors(size, group.members, log_prior.shape[1], random), group
        )
    log_prior -= np.logaddexp.reduce(log_prior, axis=1, keepdims=True)
    np.maximum(log_prior, math.log(RULED_OUT), out=log_prior)


def _split_among_accounts(accounts: Records, group: Group, rules: Rules, seed: int) -> None:
    """An owner's accounts share its cash and own limit evenly. The first has its exposure."""
    own = np.arange(len(accounts))
    firsts = own - own % group.accounts_each
    chance = rules.link_chance if rules.aggregate_accounts else 0.0
    linked = stream(seed, "agents", group.name, "links").random(len(own)) < chance
    booked_to = np.where(linked, firsts, own)
    accounts["counts_as"] = group.first + booked_to
    for key in ("cash", "own_limit"):
        accounts[key] = np.bincount(booked_to, accounts[key] / group.accounts_each, len(own))
    accounts["exposure_scale"][own != firsts] = 0.0
