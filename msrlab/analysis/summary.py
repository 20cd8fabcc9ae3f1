"""The summary of a run, as `--json` prints it."""

from typing import Any

import numpy as np

from msrlab.analysis.accounts import Standing, standing
from msrlab.analysis.conduct import conduct, orders_cut
from msrlab.analysis.costs import costs_summary
from msrlab.analysis.counts import counts_summary
from msrlab.analysis.explanation import TERMS, Pools, economy, explain
from msrlab.analysis.profit_fees import profit_fees, profit_fees_summary, profit_fees_taken
from msrlab.analysis.questions import fees_refunded, market_questions, questions_summary
from msrlab.analysis.rulings import own_halts
from msrlab.analysis.strict_json import strict
from msrlab.exchange.arrays import Vector
from msrlab.exchange.rules.registry import LIMITS
from msrlab.exchange.rules.room import PRICE_BAND
from msrlab.exchange.tape.columns import filled
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.rule_notes import rule_notes
from msrlab.simulation.world import World


def summarise(world: World) -> dict[str, Any]:
    plan, stands, cuts = world.plan, standing(world), orders_cut(world)
    results, pools = world.operator.journal.rows("result"), economy(world)
    summary = {
        "title": plan.scenario.title,
        "seed": world.seed,
        "time": world.time,
        "outcomes": plan.outcomes.names,
        "outcome": plan.outcomes.names[results[0]["outcome"]] if results else None,
        "economy": pools._asdict(),
        "markets": {m.name: market_summary(world, i) for i, m in enumerate(plan.listings)},
        "agents": {
            group.name: _agent(world, index, stands) | {"orders_cut": cuts[index]}
            for index, group in enumerate(plan.groups)
        },
        **counts_summary(world, pools),
        **questions_summary(world, pools.linear_pool),
        "fees": fees_collected(world) + profit_fees_taken(world),
        **profit_fees_summary(world),
        "rule_notes": rule_notes(plan),
        **conduct(world),
        **costs_summary(world),
    }
    return strict(summary)


def empty_summary(title: str, seed: int, time: float) -> dict[str, Any]:
    """The keys that every summary has, for a scenario without an event."""
    return {
        "title": title,
        "seed": seed,
        "time": time,
        "outcomes": [],
        "outcome": None,
        "economy": dict.fromkeys(Pools._fields),
        "markets": {},
        "agents": {},
        "contracts": {},
        "fees": 0.0,
        "rule_notes": [],
    }


def market_summary(world: World, market: int) -> dict[str, Any]:
    listing, trades = world.plan.listings[market], world.tape.trades
    here = trades.market == market
    venue, quote = VENUES[listing.kind], world.operator.quote(market)
    fixing = world.operator.fixings.get(market)
    halting = world.plan.scenario.rules.in_market(listing.name).price_band < 1
    at_band = np.count_nonzero(trades.cut[here] & PRICE_BAND) if halting else 0
    return {
        "kind": listing.kind,
        "bands": listing.bands,
        "quote": quote,
        "fixing": fixing,
        "trades": np.count_nonzero(here) // venue.rows_per_fill,
        "halts": at_band + len(own_halts(world, market)),
        "maker_payoff": maker_payoff(world, market),
        "loss_bound": venue.loss_bound(listing),
        **market_questions(world, market),
        **reasons(world, market),
        **venue.figures(listing, quote, fixing),
    }


def reasons(world: World, market: int) -> dict[str, Any]:
    """The part of a market's summary that says why its quote is where it is."""
    why = explain(world, market)
    return {
        **why.pools._asdict(),
        "frictionless_quote": why.frictionless_quote,
        "explanation": None if why.terms is None else dict(zip(TERMS, why.terms, strict=True)),
        "unexplained": why.unexplained,
    }


def maker_payoff(world: World, market: int) -> Vector:
    """By band: the cash that the maker took in, less the shares that it must pay."""
    trades, shares = filled(world.exchange.trades), world.exchange.ledger.shares
    cost = trades.cost if len(world.plan.listings) == 1 else trades.cost[trades.market == market]
    payoff: Vector = cost.sum() - np.einsum("aj->j", shares[:, world.operator.columns[market]])
    return payoff


def fees_collected(world: World) -> float:
    """The exchange's income from fees and fines."""
    trades, accounts = filled(world.exchange.trades), world.exchange.ledger.accounts
    return float(trades.fee.sum() + accounts["fines"].sum())


def fees_kept(world: World, law: Vector) -> float:
    """That income with the fees on profit, and less the refunds, that are to be expected."""
    conditional = any(listing.given for listing in world.plan.listings)
    kept = fees_collected(world) - (float(law @ fees_refunded(world)) if conditional else 0.0)
    return kept + float(law @ fees) if (fees := profit_fees(world)).any() else kept


def _agent(world: World, index: int, stands: Standing) -> dict[str, Any]:
    group, sets = world.plan.groups[index], np.arange(stands.bound_counts.shape[1])
    floored = world.population.floors.get(group.name)
    return {
        "strategy": group.spec.strategy,
        "members": group.members,
        "accounts": group.members * group.accounts_each,
        "payoff": stands.payoff[index],
        "gain": stands.group_gain[index],
        "position": {m.name: stands.position[index, i] for i, m in enumerate(world.plan.listings)},
        "at_limit": {
            rule: stands.bound_counts[index, sets & bit > 0].sum() for rule, bit in LIMITS.items()
        },
        "floor": floored and floored._asdict(),
    }
