"""The list of rules, and all that follows from it."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix, Records
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules import (
    cash,
    combined_limit,
    disclosure,
    exemption,
    fee,
    invested_limit,
    loss_limit,
    max_order,
    max_traders,
    own_limit,
    position_limit,
    price_band,
    price_fee,
    profit_fee,
)
from msrlab.exchange.state import MARKET_FIELDS, Exchange, Ticket

# In the order of the report. Of two equal budgets, the earlier rule's is said to bind.
RULES = (
    position_limit.RULE,
    own_limit.RULE,
    loss_limit.RULE,
    invested_limit.RULE,
    combined_limit.RULE,
    cash.RULE,
    max_order.RULE,
    max_traders.RULE,
    price_band.RULE,
    price_band.HALT,
    fee.RULE,
    price_fee.RULE,
    profit_fee.RULE,
    exemption.RULE,
    disclosure.RULE,
)

ACCOUNT_KEYS = [key for rule in RULES for key in rule.account_keys]
MARKET_KEYS = [key for rule in RULES for key in rule.market_keys]
TERMS = np.dtype([*((key.name, "f8") for key in ACCOUNT_KEYS), ("count_deals", "i8")])
MARKET = np.dtype(
    [
        *MARKET_FIELDS,
        ("terms_at", "i8"),  # The row of `terms` at which its groups' terms start.
        ("has_ceilings", "i8"),
        *((key.name, "f8") for key in MARKET_KEYS),
        *(field for rule in RULES for field in rule.market_state),
    ]
)
_BY_BIT = sorted(RULES, key=lambda rule: rule.bit)
RULE_BITS = {rule.name: rule.bit for rule in _BY_BIT if rule.bit}
CUT_BITS = max(RULE_BITS.values()).bit_length()
# The rules that an account can stand at. Sets of them are counted, so their bits leave no gaps.
LIMITS = {rule.name: 1 << place for place, rule in enumerate(r for r in _BY_BIT if r.binds)}


class Rulebook(NamedTuple):
    terms: Records  # By group, and then by group again for each market with terms of its own.
    cuts: Indices  # By group: how many orders went unhindered, and then how many each bit cut.
    invested: Matrix  # By account and band: what its shares cost. No rows unless a limit asks.


def open_rulebook(terms: Records, markets: Records, groups: int, accounts: int) -> Rulebook:
    tallied = accounts if markets["counts_invested"].any() else 0
    invested = np.zeros((tallied, markets["last"].max(initial=0)))
    return Rulebook(terms, np.zeros((groups, 1 + CUT_BITS), np.int64), invested)


def change_term(rulebook: Rulebook, groups: Indices | int, rule: str, value: float) -> None:
    """In every market."""
    rulebook.terms[rule].reshape(-1, max(1, len(rulebook.cuts)))[:, groups] = value


# A kernel cannot loop over functions, so the rules' kernels are joined in pairs, and then inlined.
Kernel = Callable[..., Any]


def _in_turn(first: Kernel, second: Kernel) -> Kernel:
    def both(*arguments: Any) -> None:
        first(*arguments)
        second(*arguments)

    return kernel(both)


def _sum(first: Kernel, second: Kernel) -> Kernel:
    return kernel(lambda *arguments: first(*arguments) + second(*arguments))


def _bit_if(holds: Kernel, bit: int) -> Kernel:
    return kernel(lambda *arguments: bit if holds(*arguments) else 0)


def _tighter(earlier: Kernel, own: tuple[Kernel, int]) -> Kernel:
    budget_of, bit = own

    def tightest(exchange: Exchange, ticket: Ticket, budget: float, rule: int) -> tuple[float, int]:
        budget, rule = earlier(exchange, ticket, budget, rule)
        allowed = budget_of(exchange, ticket)
        return min(budget, allowed), rule if budget <= allowed else bit

    return kernel(tightest)


barred_by = reduce(_sum, [_bit_if(rule.bars, rule.bit) for rule in RULES if rule.bars])
lower_caps: Kernel = reduce(_in_turn, [rule.caps for rule in RULES if rule.caps])
lower_ceilings: Kernel = reduce(_in_turn, [rule.ceilings for rule in RULES if rule.ceilings])
lower_budget: Kernel = reduce(
    _tighter,
    [(rule.budget, rule.bit) for rule in RULES if rule.budget],
    kernel(lambda exchange, ticket, budget, rule: (budget, rule)),
)
charges: Kernel = reduce(_sum, [rule.charge for rule in RULES if rule.charge])
tell_of_trade: Kernel = reduce(_in_turn, [rule.on_trade for rule in RULES if rule.on_trade])
limits_reached = reduce(_sum, [_bit_if(r.binds, LIMITS[r.name]) for r in RULES if r.binds])
