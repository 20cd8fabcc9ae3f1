"""A run's tables as DataFrames."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from msrlab.analysis.accounts import standing, valuations
from msrlab.exchange.arrays import Indices, Matrix
from msrlab.exchange.rules.registry import LIMITS, RULE_BITS
from msrlab.exchange.tape.columns import Trades
from msrlab.exchange.tape.quotes import QuotePath, in_tape_order
from msrlab.scenario.plan import Plan
from msrlab.simulation.world import World


def labels(codes: Indices, names: Sequence[str]) -> Any:
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)  # type: ignore[arg-type]


def rule_labels(sets: Indices, bits: Mapping[str, int]) -> Any:
    """Each set of rules in words. Only the sets that occur are spelled out."""
    codes, found = pd.factorize(sets, sort=True)
    return labels(codes, [", ".join(r for r, bit in bits.items() if each & bit) for each in found])


def who(plan: Plan, accounts: Indices) -> dict[str, Any]:
    """The agent's name, and the member's where a file gave one."""
    sizes = [group.members * group.accounts_each for group in plan.groups]
    groups = np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)[accounts]
    columns = {"agent": labels(groups, [group.name for group in plan.groups]), "account": accounts}
    if any(group.member_names for group in plan.groups):
        names = np.full(plan.accounts, None)
        for group in plan.groups:
            if group.member_names:
                names[group.accounts] = np.repeat(group.member_names, group.accounts_each)
        columns["member"] = pd.Categorical(names)[accounts]
    return columns


def _by_band(plan: Plan, market: Indices, values: Matrix, prefix: str) -> pd.DataFrame:
    """One column for each band name, empty in the rows of markets that lack that band."""
    names = pd.Index(dict.fromkeys(band for listing in plan.listings for band in listing.bands))
    if all(listing.bands == tuple(names) for listing in plan.listings):
        wide = values[:, : len(names)]
    else:
        wide = np.full((len(market), len(names)), np.nan)
        for index, listing in enumerate(plan.listings):
            rows, columns = (
                np.flatnonzero(market == index),
                names.get_indexer(pd.Index(listing.bands)),
            )
            wide[np.ix_(rows, columns)] = values[rows, : len(columns)]
    return pd.DataFrame(wide, columns=[f"{prefix}_{name}" for name in names])


def trades_frame(plan: Plan, trades: Trades) -> pd.DataFrame:
    sizes, shares = np.zeros(len(trades.time)), np.asfortranarray(trades.shares)
    for index, listing in enumerate(plan.listings):
        rows = slice(None) if len(plan.listings) == 1 else trades.market == index
        sizes[rows] = np.ptp(shares[rows, : len(listing.bands)], axis=1)
    columns = {
        "time": trades.time,
        "market": labels(trades.market, [listing.name for listing in plan.listings]),
        **who(plan, trades.account),
        "cost": trades.cost,
        "fee": trades.fee,
        "size": sizes,
        "cut_by": rule_labels(trades.cut, RULE_BITS),
    }
    return pd.concat(
        [pd.DataFrame(columns), _by_band(plan, trades.market, shares, "shares")], axis=1
    )


def quotes_frame(plan: Plan, paths: Sequence[QuotePath], trades: int) -> pd.DataFrame:
    time, market, quotes = in_tape_order(paths, trades)
    columns = {"time": time, "market": labels(market, [listing.name for listing in plan.listings])}
    return pd.concat([pd.DataFrame(columns), _by_band(plan, market, quotes, "quote")], axis=1)


def agents_frame(world: World, accounts: Indices | None = None) -> pd.DataFrame:
    """One row for each account, or for each of `accounts`."""
    plan, operator, stands = world.plan, world.operator, standing(world)
    accounts = np.arange(plan.accounts) if accounts is None else accounts
    ledger = world.exchange.ledger
    beliefs, prices, tolerance = valuations(world, accounts)
    no_belief = world.traders.groups["has_belief"][ledger.accounts["group"][accounts]] == 0
    beliefs[no_belief] = prices[no_belief] = np.nan
    columns = {
        **who(plan, accounts),
        "risk_tolerance": tolerance,
        "cash": ledger.accounts["cash"][accounts],
        "own_limit": ledger.accounts["own_limit"][accounts],
        "gain": stands.gain[accounts],
        "at_limit": rule_labels(stands.bound[accounts], LIMITS),
    }
    for index, (listing, bands) in enumerate(zip(plan.listings, operator.columns, strict=True)):
        columns[f"position_{listing.name}"] = ledger.shares[accounts, bands].max(axis=1)
        columns[f"worst_loss_{listing.name}"] = np.maximum(ledger.spent[accounts, index], 0)
    vectors = {
        "belief": beliefs,
        "marginal_price": prices,
        "exposure": operator.exposures(accounts),
        "payoff": operator.payoffs(accounts),
    }
    parts = [
        pd.DataFrame(values, columns=[f"{prefix}_{name}" for name in plan.outcomes.names])
        for prefix, values in vectors.items()
    ]
    return pd.concat([pd.DataFrame(columns), *parts], axis=1)
