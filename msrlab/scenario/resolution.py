"""Questions that resolve before the end or that the markets decide, and what they rule out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msrlab.agents.attacks.decision import DecisionRule
from msrlab.exchange.arrays import Vector
from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.event import Asked, Outcomes, Question
from msrlab.scenario.groups import Group
from msrlab.scenario.model import Scenario
from msrlab.scenario.problems import KeyProblem, at_key, require_within_run
from msrlab.scenario.questions import together


class Resolution(NamedTuple):
    early: list[Asked]  # In order of time.
    decided: Asked | None
    rule: DecisionRule | None


def plan_resolution(
    scenario: Scenario,
    outcomes: Outcomes,
    listings: Sequence[Listing],
    groups: Sequence[Group],
    truth: Vector | None,
) -> Resolution:
    early, decided, rule = [], None, None
    for listing in listings if scenario.rules.count_deals else ():
        if listing.given:
            raise KeyProblem(f"rules.count_deals: {listing.name!r} may be called off: turn it off")
    for spec, asked in zip(scenario.event.questions or (), outcomes.questions, strict=True):
        key = f"event.questions.{spec.name}"
        require_within_run(f"{key}.resolves", [spec.resolves or 0.0], scenario.duration)
        if asked.resolves is not None and asked.resolves < scenario.duration:
            early.append(asked)
            with at_key(f"{key}.resolves"):
                _require_plain_result(scenario)
                if truth is None and scenario.event.outcome is None:
                    raise ValueError("needs a result: set event.truth or event.outcome")
                if spec.decision is not None:
                    raise ValueError("a decision is made as the run ends: remove this")
        if spec.decision is not None:
            with at_key(f"{key}.decision"):
                _require_plain_result(scenario)
                if decided is not None:
                    raise ValueError(f"the markets decide {decided.name!r} already: keep one")
                if truth is None or scenario.event.outcome is not None:
                    raise ValueError("needs event.truth, and no event.outcome")
                decided, rule = asked, _rule(spec, asked, listings)
    if decided is not None and truth is not None:
        _require_every_option(outcomes, early, decided, truth)
    for group in groups:
        _check_attacker(group, listings, decided, rule)
    return Resolution(sorted(early, key=lambda asked: asked.resolves or 0.0), decided, rule)


def _require_plain_result(scenario: Scenario) -> None:
    if scenario.contracts or scenario.sharing or scenario.meetings:
        raise ValueError("cannot go with bilateral deals, which settle on a result at the end")
    for agent in scenario.agents:
        if agent.traits.tampers:
            raise ValueError(f"cannot go with {agent.name!r}, who may change every result")


def _require_every_option(
    outcomes: Outcomes, early: Sequence[Asked], decided: Asked, truth: Vector
) -> None:
    """Whatever results come first, the truth must say what follows each option."""
    _, case = together(outcomes, [*(asked.name for asked in early), decided.name])
    chances = np.bincount(case, truth).reshape(-1, len(decided.outcomes))
    for option in np.flatnonzero((chances[chances.any(axis=1)] == 0).any(axis=0)):
        name = decided.outcomes.names[option]
        raise KeyProblem(f"event.truth: must say what follows {name!r}: give it some chance")


def _rule(spec: Question, asked: Asked, listings: Sequence[Listing]) -> DecisionRule:
    assert spec.decision is not None
    favours, markets = spec.decision.favours, list[int]()
    for option in asked.outcomes.names:
        found = [
            market
            for market, listing in enumerate(listings)
            if listing.given == {asked.name: option} and favours in listing.bands
        ]
        if len(found) != 1:
            raise ValueError(
                f"needs one market that trades {favours!r} given only {asked.name} = {option!r}, "
                f"and there are {len(found)}"
            )
        if listings[found[0]].on != listings[(markets or found)[0]].on:
            raise ValueError("compares markets on different questions: give them the same `on`")
        markets += found
    bands = [listings[market].bands.index(favours) for market in markets]
    return DecisionRule(markets, bands, spec.decision.lottery, asked.answer)


def _check_attacker(
    group: Group, listings: Sequence[Listing], decided: Asked | None, rule: DecisionRule | None
) -> None:
    key = f"agents.{group.name}"
    if group.target is not None and group.target < 0:
        bands = ", ".join(listings[group.markets[0]].bands)
        raise KeyProblem(f"{key}.target: calls off its first market: choose from {bands}")
    if (wants := group.spec.decision_paid) is None:
        return
    with at_key(f"{key}.wants"):
        if decided is None or rule is None:
            raise ValueError("the markets decide nothing: give a question a `decision`")
        decided.outcomes.index(wants)
        if group.spec.threshold_paid is not None or group.spec.unwinds:
            raise ValueError("cannot go with `threshold` or `unwind`: remove one")
        if group.markets[0] not in rule.markets:
            raise ValueError("its first market has no part in the decision: set `markets`")
