"""What must hold of any run."""

import warnings

import numpy as np

import msrlab
from tests.soak.scenarios import random_scenario


def problems_of(seed):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run = msrlab.run(random_scenario(seed))
        return [*run.audit(), *_not_numbers(run), *_unexplained(run)]


def _not_numbers(run):
    for column in run.tape.trades[1:]:
        if not np.isfinite(column).all():
            yield "the tape holds a number that is not finite"
    kinds = [listing.kind for listing in run.plan.listings]
    for group in run.plan.groups:
        agent = run.summary["agents"][group.name]
        # Log utility has no value in debt, where an exposure or a fine can put it, or a resting
        # order that fills after a bet in another market.
        may_owe = agent["strategy"] == "kelly" and (
            group.spec.exposure
            or run.plan.shocks
            or run.plan.scenario.rules.surveillance
            or (len(kinds) > 1 and "book" in kinds)
        )
        if group.beliefs is not None and not (may_owe or isinstance(agent["gain"], float)):
            yield f"the gain of {group.name} is {agent['gain']}"


def _unexplained(run):
    for index, (name, market) in enumerate(run.summary["markets"].items()):
        if market["explanation"] is not None:
            terms = np.array(list(market["explanation"].values()), float)
            log_quote = run.world.operator.log_quote(index)
            gap = np.abs(terms.sum(axis=0) - log_quote + log_quote.mean()).max()
            if not gap <= 1e-9 * max(1, np.abs(terms).max()):
                yield f"the explanation of {name} is off by {gap:.3g}"
