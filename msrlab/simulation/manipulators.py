"""Setting up the built-in attackers, with what they know of the rules and of the other traders."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from msrlab.agents.attacks.aims import (
    AboveBelief,
    Belief,
    OwnBelief,
    QuoteAsBelief,
    ToPrice,
)
from msrlab.agents.attacks.best_trade import BestTrade
from msrlab.agents.attacks.decision import BestForDecision
from msrlab.agents.attacks.persistence import FixingRule, Responders
from msrlab.agents.attacks.push import Prize
from msrlab.agents.strategies.manipulator import Aim, Manipulator
from msrlab.agents.utility.registry import UTILITIES
from msrlab.exchange.surveillance import Watch
from msrlab.scenario import agents as specs
from msrlab.scenario.groups import Group
from msrlab.simulation.population import number, numbers
from msrlab.simulation.world import World

DEEPEST = 1e15  # In liquidities. It stands for a risk-neutral trader's tolerance.


def manipulators(world: World, index: int) -> list[Manipulator]:
    group = world.plan.groups[index]
    assert group.target is not None
    booked_to = world.population.accounts["counts_as"][group.accounts].reshape(group.members, -1)
    settings = [
        numbers(group, name, world.population.seed) for name in ("start", "slice", "budget")
    ]
    unwinds = group.spec.unwinds
    market, band = group.markets[0], group.target
    return [
        Manipulator(world.operator, sorted(set(own)), market, band, aim, start, size, most, unwinds)
        for own, aim, start, size, most in zip(
            booked_to.tolist(), _aims(world, index), *settings, strict=True
        )
    ]


def _aims(world: World, index: int) -> Sequence[Aim]:
    group, seed = world.plan.groups[index], world.population.seed
    spec = cast(specs.Attacker, group.spec)
    if spec.push_to is not None:
        return [ToPrice(price) for price in numbers(group, "push_to", seed)]
    firsts = range(group.first, group.accounts.stop, group.accounts_each)
    if spec.push_by is not None and group.beliefs is not None:
        beliefs: list[Belief] = [OwnBelief(world.traders, first, index) for first in firsts]
        return list(map(AboveBelief, beliefs, numbers(group, "push_by", seed)))
    responders = _responders(world, group)
    beliefs = [
        QuoteAsBelief(responders)
        if group.beliefs is None
        else OwnBelief(world.traders, first, index)
        for first in firsts
    ]
    if spec.push_by is not None:
        return list(map(AboveBelief, beliefs, numbers(group, "push_by", seed)))
    rules, fixes = world.plan.scenario.rules, world.plan.listings[group.markets[0]].fixes
    window = 0.0 if rules.fixing == "last" else rules.window_before(fixes)
    fixing = FixingRule(fixes - window, fixes, rules.fixing == "average")
    watch = None
    if rules.surveillance is not None and rules.surveillance.fine > 0:
        watch = Watch(**dict(rules.surveillance))
    times = None
    if spec.times is not None:
        times = np.array([time for time in spec.times if time <= min(fixes, spec.leaves)])
    settings = (numbers(group, name, seed) for name in ("risk_tolerance", "stake", "rate"))
    trades = [
        BestTrade(
            belief,
            tolerance,
            Prize(stake, spec.threshold_paid),
            fixing,
            responders,
            times,
            rate,
            spec.leaves,
            watch,
        )
        for belief, tolerance, stake, rate in zip(beliefs, *settings, strict=True)
    ]
    _, decided, rule = world.plan.resolution
    if spec.decision_paid is None or decided is None or rule is None:
        return trades
    wants = decided.outcomes.index(spec.decision_paid)
    return [BestForDecision(trade, rule, wants) for trade in trades]


def _responders(world: World, attacker: Group) -> Responders:
    market, spells, total = attacker.markets[0], [], 0.0
    liquidity = world.plan.listings[market].liquidity
    for group in world.plan.groups:
        spec, members = group.spec, world.population.members[group.accounts]
        if market not in group.markets or not spec.traits.optimises:
            continue
        accounts = world.population.accounts[group.accounts]
        tolerance = UTILITIES[spec.traits.utility].opening_tolerance(members, accounts)
        depth = np.minimum(tolerance / liquidity, DEEPEST) if liquidity else DEEPEST
        # A herder takes part of a push for news.
        undone = (1 - members["trust"]) * depth / (1 + depth)
        total += float((undone / (1 - undone)).sum())
        start, end = spec.enters, min(spec.leaves, world.plan.duration)
        if spec.times is not None:
            decay = -float(np.log1p(-undone).sum())
            for time in spec.times:
                # At one time, those earlier in the file have already been.
                at = time if group.first > attacker.first else math.nextafter(time, -math.inf)
                spells += [(at, at, decay)] * (start <= time <= end)
        else:
            speed = float((number(group, "rate", world.population.seed) * undone).sum())
            for start, end, weight in spec.spells(world.plan.duration):
                spells.append((start, end, speed * weight * (end - start)))
    starts, ends, decays = np.array(spells).reshape(-1, 3).T
    return Responders(starts, ends, decays, 1 / (1 + total))
