"""Running a user's rule at its set times, and putting what it decides on the tape."""

import reprlib
from numbers import Real
from typing import Any

import numpy as np
from pydantic import ValidationError

from msrlab.agents.regulator import Change, Halt, RuleView
from msrlab.agents.strategies.plugin import failure, raised
from msrlab.agents.view import frozen
from msrlab.scenario.event import position_of
from msrlab.scenario.overrides import plain
from msrlab.scenario.own_rules import HALT, OwnRule
from msrlab.scenario.problems import explain
from msrlab.scenario.rules import AccountTerms, groups_named
from msrlab.simulation.clock import Clock, Phase, Process
from msrlab.simulation.world import World

NONE = -1  # A halt is of no group, and a change of no market.


def reviews(world: World, clock: Clock, rank: int, own: OwnRule) -> Process:
    plan, plugin = world.plan, world.plan.plugins[own.rule]
    who, options, names = f"rule {own.rule!r}", frozen(own.options), [g.name for g in plan.groups]
    rule = None
    for time in own.reviews(plan.duration):
        yield clock.at(time, Phase.RULES, 1 + rank)  # After the scenario's own changes.
        try:
            rule = plugin.strategy() if rule is None else rule
            answer = rule.review(RuleView(world.operator, names, options, time))
        except (Exception, SystemExit) as error:
            raise failure(who, time, raised(error, plugin.written_in)) from error
        try:
            for ruling in answer if isinstance(answer, list | tuple) else [answer]:
                _apply(world, own, time, ruling)
        except ValueError as error:
            raise failure(who, time, f"returned {reprlib.repr(answer)}: {error}") from None


def _apply(world: World, own: OwnRule, time: float, ruling: Any) -> None:
    if type(ruling) is Change:
        _change(world, own, time, ruling)
    elif type(ruling) is Halt:
        _halt(world, own, time, ruling)
    elif ruling is not None:
        raise ValueError("return None, a msrlab.Change, a msrlab.Halt or a list of them")


def _change(world: World, own: OwnRule, time: float, change: Change) -> None:
    operator, wanted = world.operator, plain(change.terms)
    if not (change.agents is None or isinstance(change.agents, list | tuple)):
        raise ValueError("give `agents` as a list of names")
    groups = groups_named(change.agents, [group.name for group in world.plan.groups])
    try:
        terms = AccountTerms.model_validate(wanted)
    except ValidationError as error:
        raise ValueError(str(explain(error, wanted))) from None
    for term in wanted:
        if term not in own.terms:
            raise ValueError(f"it may not change {term}: add that to its `terms`")
        value = float(getattr(terms, term))
        # A change cancels resting orders, so one that changes nothing is left out.
        now = operator.exchange.rulebook.terms[term].reshape(-1, len(world.plan.groups))
        if len(changed := groups[(now[:, groups] != value).any(axis=0)]):
            operator.change_terms(time, changed, term, value)
            _record(world, own, time, term=term, group=changed, market=NONE, value=value)


def _halt(world: World, own: OwnRule, time: float, halt: Halt) -> None:
    if isinstance(halt.length, bool) or not (isinstance(halt.length, Real) and halt.length > 0):
        raise ValueError("the length of a halt is a number above 0")
    names, rows = [m.name for m in world.plan.listings], world.exchange.markets.rows
    markets = np.arange(len(names))
    if halt.market is not None:
        markets = markets[[position_of(str(halt.market), names, "market")]]
    length = float(halt.length)
    trading = (rows["closes"] >= time) & (rows["resumes"] < time + length)
    if len(markets := markets[trading[markets]]):
        rows["resumes"][markets] = time + length
        _record(world, own, time, term=HALT, group=NONE, market=markets, value=length)


def _record(world: World, own: OwnRule, time: float, **columns: Any) -> None:
    world.operator.journal.append("rulings", time=time, rule=own.rule, **columns)
