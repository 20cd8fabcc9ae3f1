"""The questions of an event, in the summary of a run."""

from typing import Any

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.exchange.tape.columns import filled
from msrlab.simulation.questions import answers_known, chances_of_options, still_possible
from msrlab.simulation.world import World


def questions_summary(world: World, mean_belief: Vector | None) -> dict[str, Any]:
    plan, known = world.plan, answers_known(world)
    if not plan.outcomes.questions:
        return {}
    result, questions = world.operator.journal.latest("result"), {}
    for name, outcomes, answer, resolves in plan.outcomes.questions:
        questions[name] = {
            "outcomes": outcomes.names,
            "resolves": plan.duration if resolves is None else resolves,
            "outcome": outcomes.names[answer[result["outcome"]]] if result else known.get(name),
            "linear_pool": None if mean_belief is None else np.bincount(answer, mean_belief),
        }
    if (decided := plan.resolution.decided) and (rule := plan.resolution.rule):
        questions[decided.name]["decision"] = {
            "markets": [plan.listings[market].name for market in rule.markets],
            "favours": plan.listings[rule.markets[0]].bands[rule.bands[0]],
            "chances": chances_of_options(world),
        }
    return {
        "questions": questions,
        "ruled_out": np.flatnonzero(~still_possible(world)),
        "fees_refunded": fees_refunded(world),
    }


def market_questions(world: World, market: int) -> dict[str, Any]:
    """What a market's summary adds where the event has questions."""
    listing, quote = world.plan.listings[market], world.operator.quote(market)
    if not listing.on:
        return {}
    result = world.operator.journal.latest("result")
    possible = [result["outcome"]] if result else still_possible(world)
    by_question = {
        name: dict(zip(names, np.bincount(answer, quote), strict=True))
        for name, (names, answer) in listing.answers.items()
    }
    return {
        "on": listing.on,
        "given": dict(listing.given),
        "called_off": not listing.stands[possible].any(),
        "quote_by_question": by_question,
    }


def fees_refunded(world: World) -> Vector:
    """By outcome: the fees on the trades that it calls off."""
    trades, refunded = filled(world.exchange.trades), np.zeros(len(world.plan.outcomes))
    for market, listing in enumerate(world.plan.listings):
        if listing.given:
            refunded += ~listing.stands * trades.fee[trades.market == market].sum()
    return refunded
