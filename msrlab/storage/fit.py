"""Whether saved tables fit their scenario. Kernels do not check an index, so it is done here."""

from typing import Any

import numpy as np

from msrlab.exchange.tape import Tape
from msrlab.exchange.tape.columns import as_dict
from msrlab.scenario.plan import Plan
from msrlab.simulation.population import Population


def require_fit(plan: Plan, population: Population, tape: Tape, summary: dict[str, Any]) -> None:
    trades, deals, journal = tape
    outcomes, groups = len(plan.outcomes), plan.groups
    widest = max((len(listing.bands) for listing in plan.listings), default=1)
    sizes = [group.accounts.stop - group.accounts.start for group in groups]
    shapes = {
        "accounts": np.array_equal(
            population.accounts["group"], np.repeat(range(len(sizes)), sizes)
        )
        and population.log_prior.shape == (plan.accounts, outcomes),
        "trades": trades.shares.shape[1] == widest,
        "deals": deals.payoff.shape[1] == outcomes
        and (plan.charter.has_deals or not len(deals.time)),
        "summary": list(summary["agents"]) == [group.name for group in groups]
        and list(summary["markets"]) == [listing.name for listing in plan.listings],
    }
    for name, fits in shapes.items():
        if not fits:
            raise ValueError(f"{name} does not fit the scenario")
    counts = dict.fromkeys(("account", "buyer", "seller"), plan.accounts)
    counts |= {"market": len(plan.listings), "group": len(groups), "outcome": outcomes}
    tables = {"trades": as_dict(trades), "deals": as_dict(deals)}
    for name, table in (tables | {name: journal[name] for name in journal.names()}).items():
        least = 0 if name in tables else -1  # The journal writes -1 for "none in particular".
        for key in table.keys() & counts.keys():
            if len(table[key]) and not least <= table[key].min() <= table[key].max() < counts[key]:
                raise ValueError(f"{name} holds an unknown {key}")
