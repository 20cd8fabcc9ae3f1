"""Bilateral business in the summary: contracts, sharing, meetings, and their share of the whole."""

from typing import Any

import numpy as np

from msrlab.analysis.accounts import valuations
from msrlab.contracts.files import File, Row, column, contract_summary, files_of, obstacle_in
from msrlab.contracts.processes import members_of
from msrlab.exchange.arrays import Vector, spans
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.contracts.meetings import MeetingsPlan, SharingPlan
from msrlab.simulation.world import World

CELLS_AT_ONCE = 1_000_000


def bilateral_summary(world: World) -> dict[str, Any]:
    bilateral, deals = world.plan.bilateral, world.tape.deals
    if not bilateral.sources:
        return {"contracts": {}}
    files, sizes = files_of(world.tape.journal), spans(deals.payoff)
    return {
        "contracts": {
            plan.spec.name: contract_summary(world, plan, files[plan.spec.name])
            for plan in bilateral.contracts
        },
        "sharing": {
            plan.spec.name: _sharing(plan, files[plan.spec.name]) for plan in bilateral.sharing
        },
        "meetings": {
            plan.spec.name: _meetings(world, plan, sizes[deals.source == plan.source])
            for plan in bilateral.meetings
        },
        "business": _business(world, sizes),
    }


def _business(world: World, sizes: Vector) -> Row:
    trades, dealt = world.tape.trades, sizes.sum()
    traded = sum(
        spans(trades.shares[trades.market == market, : len(listing.bands)]).sum()
        / VENUES[listing.kind].rows_per_fill
        for market, listing in enumerate(world.plan.listings)
    )
    return {
        "deals": len(sizes),
        "dealt": dealt,
        "traded": float(traded),
        "bilateral_share": dealt / (dealt + traded) if dealt + traded else None,
    }


def _sharing(plan: SharingPlan, file: File) -> Row:
    summary: Row = {
        "between": plan.spec.between,
        "strategic": plan.spec.reports == "strategic",
        "bands": plan.observation.names,
        "agreed": bool(file["claims"]) and not file["refusals"],
        "obstacle": obstacle_in(file),
        **dict.fromkeys(("reports", "prices", "transfer", "gains", "if_honest")),
    }
    for values in file["claim_values"]:
        claims = file["claims"]
        summary |= {
            "reports": [column(file["declarations"], side) for side in ("buyer", "seller")],
            "prices": column(claims, "price"),
            "transfer": column(claims, "transfer"),
            "gains": values["gains"],
            "if_honest": {
                "prices": column(claims, "honest_price"),
                "gains": values["honest_gains"],
            },
        }
    return summary


def _meetings(world: World, plan: MeetingsPlan, sizes: Vector) -> Row:
    return {
        "members": plan.members,
        "barred": plan.barred,
        "bands": plan.observation.names,
        "deals": len(sizes),
        "dealt": sizes.sum(),
        "marginal_prices": marginal_prices(world, plan) if plan.members else None,
    }


def marginal_prices(world: World, plan: MeetingsPlan) -> Row:
    """By band, over the members. Once they have shared all their risk, the three coincide."""
    members, band_of = members_of(plan), plan.observation.band_of
    order = np.argsort(band_of, kind="stable")
    starts = np.flatnonzero(np.diff(band_of[order], prepend=-1))
    lowest, total, highest = np.ones(len(starts)), *np.zeros((2, len(starts)))
    for part in np.array_split(members, 1 + len(members) * len(band_of) // CELLS_AT_ONCE):
        prices = np.add.reduceat(valuations(world, part).marginal_prices[:, order], starts, 1)
        lowest, highest = np.minimum(lowest, prices.min(0)), np.maximum(highest, prices.max(0))
        total += prices.sum(axis=0)
    return {"lowest": lowest, "mean": total / len(members), "highest": highest}
