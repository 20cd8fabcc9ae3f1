"""What a scenario's rules leave undone: whom a limit does not reach, and which keys are idle."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from msrlab.exchange.arrays import Flags, Vector
from msrlab.exchange.rules.registry import ACCOUNT_KEYS, MARKET_KEYS
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.fields import Table
from msrlab.scenario.plan import Plan
from msrlab.scenario.rules import OFF, AccountTerms, Rules, groups_named

NOUNS = {key.name: key.noun for key in ACCOUNT_KEYS if key.noun}
LOCAL_NOUNS = NOUNS | {key.name: key.noun for key in MARKET_KEYS if key.noun}
# The limits that deals can count toward, and those of an account that an exemption lifts.
ON_DEALS = ("position_limit", "loss_limit")
ON_HOLDINGS = (*ON_DEALS, "invested_limit", "combined_limit")
MOST_NAMES = 6


def rule_notes(plan: Plan) -> list[str]:
    """Plain sentences, which follow from the scenario alone and so hold on every seed."""
    idle: dict[str, str] = {}
    for key, reason in (*_idle_rules(plan), *_idle_terms(plan), *_idle_elsewhere(plan)):
        idle.setdefault(key, reason)
    by_reason = defaultdict(list)
    for key, reason in idle.items():
        by_reason[reason].append(key)
    return [
        *_own_terms(plan),
        *_local_terms(plan),
        *_ways_round(plan),
        *_inexact(plan),
        *(f"{_listed(keys)} had no effect: {reason}." for reason, keys in by_reason.items()),
    ]


def _own_terms(plan: Plan) -> Iterator[str]:
    rules = plan.scenario.rules
    for rule, words in NOUNS.items():
        general, others = getattr(rules, rule), defaultdict(list)
        for group, own in zip(plan.groups, plan.charter.terms[rule].tolist(), strict=False):
            if _is_looser(rule, own, general):
                others[own].append(group.name)
        reset = [c.at for c in rules.changes if c.agents is None and rule in c.model_fields_set]
        until = f" until time {min(reset):g}" if reset else ""
        for own, names in others.items() if min(reset, default=1) > 0 else ():
            yield (
                f"The {words} of {general:,g} does not reach {_listed(names)}, whose own terms "
                f"set {_amount(rule, own)}{until}."
            )
        for change in sorted(rules.changes, key=lambda change: change.at):
            if rule not in change.model_fields_set:
                continue
            if change.agents is None:
                general = getattr(change, rule)
            elif change.agents and _is_looser(rule, getattr(change, rule), general):
                yield (
                    f"From time {change.at:g}, the {words} of {general:,g} does not reach "
                    f"{_listed(change.agents)}, for whom a change sets "
                    f"{_amount(rule, getattr(change, rule))}."
                )


def _local_terms(plan: Plan) -> Iterator[str]:
    rules = plan.scenario.rules
    for market, terms in rules.markets.items():
        for rule, words in ((r, w) for r, w in LOCAL_NOUNS.items() if r in terms.model_fields_set):
            general, own = getattr(rules, rule), getattr(terms, rule)
            if _is_looser(rule, own, general):
                yield (
                    f"The {words} of {general:,g} does not reach the market {market}, whose own "
                    f"terms set {_amount(rule, own)}."
                )
            looser = [
                name
                for name, table in rules.groups.items()
                if rule in table.model_fields_set and _is_looser(rule, getattr(table, rule), own)
            ]
            if looser:
                yield f"The {words} of {own:,g} in {market} does not reach {_listed(looser)}."
            for change in (c for c in rules.changes if rule in c.model_fields_set):
                yield f"At time {change.at:g}, a change replaces the {words} in {market} too."


def _ways_round(plan: Plan) -> Iterator[str]:
    rules, limited = plan.scenario.rules, _is_limited(plan)
    kinds = [NOUNS[rule] for rule in ON_HOLDINGS if _ever(plan, rule).any()]
    limits, exempt = _the(kinds), _ever(plan, "hedge_exemption") & _is_exposed(plan)
    if (exempt & limited).any():
        yield f"The hedge exemption lets {_names(plan, exempt & limited)} insure beyond {limits}."
    if exempt.any() and "max_traders" in rules.ever_on():
        yield f"The hedge exemption lets {_names(plan, exempt)} insure in a market that is full."
    for rule_names, uncounted, remedy in (
        (ON_DEALS, not rules.count_deals, ": rules.count_deals = true would count them"),
        (ON_HOLDINGS[len(ON_DEALS) :], True, ", which only trades in markets use up"),
    ):
        if uncounted and (dealing := _is_limited(plan, rule_names) & _deals(plan)).any():
            these = _the([NOUNS[rule] for rule in rule_names if _ever(plan, rule).any()])
            whose = _names(plan, dealing)
            yield f"The bilateral deals of {whose} do not count toward {these}{remedy}."
    several = limited & np.array([group.accounts_each > 1 for group in plan.groups], bool)
    if several.any() and not (rules.aggregate_accounts and rules.link_chance == 1):
        which = "account that is not traced" if rules.aggregate_accounts else "account"
        yield f"With several accounts, {_names(plan, several)} can use {limits} in each {which}."


def _inexact(plan: Plan) -> Iterator[str]:
    rules = plan.scenario.rules
    wide = [m.name for m in plan.listings if len(m.bands) > 2]
    if names := [name for name in wide if "invested_limit" in rules.in_market(name).ever_on()]:
        yield (
            f"In {_listed(names)}, a trader at the invested limit who sells one outcome to buy "
            "another makes the best trade for what it pays, which may not be the best of all."
        )


def _the(nouns: Sequence[str]) -> str:
    return f"the {' and the '.join(nouns)}"


def _idle_rules(plan: Plan) -> Iterator[tuple[str, str]]:
    rules, groups = plan.scenario.rules, plan.groups
    counted = ("count_deals", "groups", "changes", "hedge_exemption", *ON_DEALS)
    in_force = counted if rules.count_deals and plan.charter.has_deals else ()
    unreachable = rules.surveillance is not None and rules.surveillance.move >= 1
    bands = [rules.in_market(listing.name).price_band for listing in plan.listings]
    causes = (
        (
            not plan.listings,
            [key for key in Rules.model_fields if key not in in_force],
            "there is no market",
        ),
        (rules.price_band >= 1, ["price_band"], "no price can move by 1 or more"),
        (min(bands, default=1) >= 1, ["halt"], "only a price_band below 1 halts trading"),
        (rules.fixing == "last", ["fixing_window"], 'fixing = "last" uses no window'),
        (not rules.aggregate_accounts, ["link_chance"], "it needs aggregate_accounts = true"),
        (
            all(group.accounts_each == 1 for group in groups),
            ["aggregate_accounts", "link_chance"],
            "no agent has more than one account",
        ),
        (rules.link_chance == 0, ["aggregate_accounts"], "link_chance = 0 traces no account"),
        (not plan.charter.has_deals, ["count_deals"], "there are no bilateral deals"),
        (
            not ((_is_limited(plan, ON_DEALS) | _has_own_limit(plan)) & _deals(plan)).any(),
            ["count_deals"],
            "nobody who deals has a position or loss limit",
        ),
        (
            not any(group.spec.traits.heeds_disclosure for group in groups),
            ["disclose_above"],
            "no agent's strategy heeds a disclosed position",
        ),
        (
            rules.max_traders >= plan.accounts,
            ["max_traders"],
            "there are no more accounts than that",
        ),
        (unreachable, ["surveillance"], "no price can rise by more than 1"),
    )
    for holds, keys, reason in causes:
        yield from ((f"rules.{key}", reason) for key in keys if holds and _is_set(rules, key))


def _idle_terms(plan: Plan) -> Iterator[tuple[str, str]]:
    rules, names = plan.scenario.rules, [group.name for group in plan.groups]
    if not (plan.listings or rules.count_deals) or not names:
        return
    limited, exposed = _is_limited(plan) | ("max_traders" in rules.ever_on()), _is_exposed(plan)
    dealing = _deals(plan) & rules.count_deals
    closes = [max((plan.listings[m].closes for m in g.markets), default=-1.0) for g in plan.groups]
    last_trade = np.minimum(closes, [group.spec.leaves for group in plan.groups])
    for key, terms, whom, start in _tables(plan):
        for rule in AccountTerms.model_fields:
            if not (_is_set(terms, rule) if terms is rules else rule in terms.model_fields_set):
                continue
            reached = whom.copy()
            if terms is rules:
                own = [name for name, t in rules.groups.items() if rule in t.model_fields_set]
                reached[groups_named(own, names)] = False
            by_deals = dealing & (rule in ("hedge_exemption", *ON_DEALS))
            lifts = rule == "hedge_exemption" and terms.hedge_exemption > 0
            if whom.all() and not reached.any():
                yield f"{key}.{rule}", "every agent has terms of its own"
            elif terms is rules and _is_replaced_everywhere(plan, rule):
                yield f"{key}.{rule}", "every market has terms of its own"
            elif not (reached & ((last_trade >= start) | by_deals)).any():
                yield f"{key}.{rule}", "nobody under it can trade in a market while it holds"
            elif lifts and not (reached & limited).any():
                yield f"{key}.{rule}", "there is no position or loss limit for it to lift"
            elif lifts and not (reached & limited & exposed).any():
                yield f"{key}.{rule}", "nobody under a limit has an exposure to insure"


def _is_replaced_everywhere(plan: Plan, rule: str) -> bool:
    own = [
        terms for terms in plan.scenario.rules.markets.values() if rule in terms.model_fields_set
    ]
    return len(own) == len(plan.listings) > 0


def _tables(plan: Plan) -> Iterator[tuple[str, AccountTerms, Flags, float]]:
    """Each table of terms: its key, the groups that it is for, and when it starts."""
    rules, names = plan.scenario.rules, [group.name for group in plan.groups]
    yield "rules", rules, np.ones(len(names), bool), 0.0
    for name, terms in rules.groups.items():
        yield f"rules.groups.{name}", terms, np.isin(names, [name]), 0.0
    for number, change in enumerate(rules.changes, 1):
        whom = np.isin(names, names if change.agents is None else change.agents)
        yield f"rules.changes.{change.name or number}", change, whom, change.at


def _idle_elsewhere(plan: Plan) -> Iterator[tuple[str, str]]:
    for market in plan.scenario.markets:
        has_maker = VENUES[market.kind].has_maker
        reason = "only an order book has ticks and lots" if has_maker else "a book has no maker"
        for key in ("tick", "lot") if has_maker else ("liquidity", "subsidy"):
            if _is_set(market, key):
                yield f"markets.{market.name}.{key}", reason
    undisclosed = "disclose_above" not in plan.scenario.rules.ever_on()
    for group, shocked in zip(plan.groups, _is_shocked(plan), strict=True):
        causes = (
            (undisclosed, "discount", "no position is disclosed without rules.disclose_above"),
            (group.accounts_each == 1, "account_cost", "the first account is free"),
            (
                not (group.exposure.any() or shocked or group.spec.forecasts),
                "exposure_scale",
                "there is no exposure to scale",
            ),
        )
        for holds, key, reason in causes:
            if holds and _is_set(group.spec, key):
                yield f"agents.{group.name}.{key}", reason


def _is_set(table: Table, key: str) -> bool:
    """Whether the scenario gives the key something other than its default."""
    given = key in table.model_fields_set
    return given and bool(getattr(table, key) != type(table).model_fields[key].default)


def _is_looser(rule: str, own: float, general: float) -> bool:
    is_limit = OFF[rule] == math.inf
    return own > general if is_limit else own < general


def _ever(plan: Plan, rule: str) -> Flags:
    """By group: whether this term is on at some time."""
    off = OFF[rule]
    opening: Vector = plan.charter.terms[rule]
    on: Flags = np.asarray(
        (opening != off).reshape(1 + len(plan.scenario.rules.markets), -1).any(axis=0)
    )
    for change in plan.term_changes:
        on[change.groups] |= change.rule == rule and change.value != off
    return on | any(rule in own.terms for own in plan.scenario.rules.own)


def _is_limited(plan: Plan, limits: Sequence[str] = ON_HOLDINGS) -> Flags:
    return np.asarray(np.any([_ever(plan, rule) for rule in limits], axis=0))


def _has_own_limit(plan: Plan) -> Flags:
    """Or may have one, from its file."""
    specs = [group.spec for group in plan.groups]
    return np.array([_is_set(spec, "own_limit") or bool(spec.forecasts) for spec in specs], bool)


def _is_shocked(plan: Plan) -> Flags:
    shocked = np.zeros(len(plan.groups), bool)
    for shock in plan.shocks:
        shocked[shock.groups] = True
    return shocked


def _is_exposed(plan: Plan) -> Flags:
    uneven = [g.swing > 0 and g.spec.exposure_scale != 0 for g in plan.groups]
    exposed: Flags = np.array(uneven, bool) | _is_shocked(plan)
    return exposed


def _deals(plan: Plan) -> Flags:
    contracts, sharing, meetings, _ = plan.bilateral
    parties = [each.parties for each in contracts] + [each.parties for each in sharing]
    names = {g.name for groups in (*parties, *(m.groups for m in meetings)) for g in groups}
    return np.array([group.name in names for group in plan.groups], bool)


def _amount(rule: str, value: float) -> str:
    return "none" if value == OFF[rule] else f"{value:,g}"


def _names(plan: Plan, chosen: Flags) -> str:
    return _listed([plan.groups[index].name for index in np.flatnonzero(chosen)])


def _listed(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMES:
        names = [*names[: MOST_NAMES - 1], f"{len(names) - MOST_NAMES + 1:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
