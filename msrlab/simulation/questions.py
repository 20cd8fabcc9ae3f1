"""Questions that resolve during a run, and the one that the markets decide as it ends."""

import numpy as np

from msrlab.agents.signals import draw_values, tell_groups
from msrlab.agents.streams import stream
from msrlab.agents.traders import IMPOSSIBLE
from msrlab.exchange.arrays import Flags, Vector
from msrlab.exchange.settlement import settle_early
from msrlab.scenario.plan import Plan
from msrlab.simulation.clock import Clock, Phase, Process
from msrlab.simulation.news import Newsroom
from msrlab.simulation.world import World

STRONGEST_EVIDENCE = 100.0  # Against an option, in nats.


def answers_known(world: World, before: float = np.inf) -> dict[str, str]:
    rows = world.operator.journal.rows("resolutions")
    return {row["question"]: row["answer"] for row in rows if row["time"] < before}


def still_possible(world: World, before: float = np.inf) -> Flags:
    return world.plan.outcomes.where(answers_known(world, before))


def given_answers(world: World, law: Vector, before: float = np.inf) -> Vector:
    if not world.plan.resolution.early:
        return law
    law = law * still_possible(world, before)
    return np.asarray(law / law.sum())


def resolve_early(world: World, clock: Clock, newsroom: Newsroom, outcome: int) -> Process:
    journal = world.operator.journal
    believers = np.flatnonzero(world.traders.groups["has_belief"])
    for name, outcomes, answer, resolves in world.plan.resolution.early:
        yield clock.at(resolves or 0.0, Phase.RESOLUTION)
        result = outcomes.names[answer[outcome]]
        journal.append("resolutions", time=clock.now, question=name, answer=result)
        change = np.where(answer == answer[outcome], 0.0, IMPOSSIBLE)
        if len(believers):
            tell_groups(world.traders, journal, clock.now, believers, change, about=name)
        if newsroom.reader is not None:
            newsroom.reader.public_news += change
        settle_early(world.operator, clock.now, answers_known(world), still_possible(world))


def chances_of_options(world: World) -> Vector | None:
    """None unless the markets decide a question, and have all fixed."""
    rule, fixings = world.plan.resolution.rule, world.operator.fixings
    if rule is None or not fixings.keys() >= set(rule.markets):
        return None
    return rule.chances(rule.scores(fixings))


def as_decided(world: World, law: Vector) -> Vector:
    """The law of the outcome, or rows of such laws, once the fixings have had their say."""
    if (rule := world.plan.resolution.rule) is None:
        return law
    chances = chances_of_options(world)
    return law if chances is None else rule.applied(law, chances)


def leaving_options_open(plan: Plan, evidence: Vector) -> Vector:
    """Log likelihoods that round no option's chance to 0, since the markets may choose any.

    What they say given an option and the early results is unchanged.
    """
    if (rule := plan.resolution.rule) is None or plan.truth is None:
        return evidence
    answers = [rule.option_of, *(asked.answer for asked in plan.resolution.early)]
    case = np.unique(answers, axis=1, return_inverse=True)[1]
    best = np.full(case.max() + 1, -np.inf)
    np.maximum.at(best, case, np.where(plan.truth > 0, evidence, -np.inf))
    shortfall = np.where(np.isfinite(best), best.max() - best - STRONGEST_EVIDENCE, 0.0)
    return np.asarray(evidence + shortfall.clip(min=0)[case])


def decide(world: World, law: Vector) -> int:
    """The outcome: an option drawn by the rule, and then the rest from `law` given that option."""
    rule, chances = world.plan.resolution.rule, chances_of_options(world)
    assert rule is not None
    assert chances is not None
    random = stream(world.seed, "decision")
    option = draw_values(chances, 1, random)[0]
    return int(draw_values(law * (rule.option_of == option), 1, random)[0])
