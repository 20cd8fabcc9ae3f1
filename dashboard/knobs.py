"""The panel of What if: rules, agents, attackers and defences."""

from functools import partial
from typing import get_args

import streamlit as st

from msrlab.dashboard.changes import ADDED, GROUP_TERMS, MARKET_TERMS, Changes
from msrlab.dashboard.choices import choose
from msrlab.dashboard.controls import select
from msrlab.dashboard.form import Form, wired
from msrlab.dashboard.words import caption, say
from msrlab.exchange.arrays import Flags
from msrlab.exchange.rules.registry import ACCOUNT_KEYS, MARKET_KEYS
from msrlab.scenario.edits import (
    an_attacker,
    belief_with,
    exposure_with,
    some_surveillance,
)
from msrlab.scenario.groups import Group
from msrlab.scenario.markets import Market
from msrlab.scenario.overrides import value_at
from msrlab.scenario.plan import Plan
from msrlab.scenario.rules import AccountTerms, LocalTerms, Rules, Surveillance

EXPOSURE_HELP = "What each member gains in this outcome outside the exchange. A loss is negative."
BELIEF_HELP = "The other outcomes keep their proportions. A group draws its beliefs around this."


def show_knobs(changes: Changes, plan: Plan, market: int | None, band: int) -> None:
    """`plan` is the latest valid one with these agents."""
    rules, agent, attacker, defences = st.tabs(["Rules", "Agent", "Attacker", "Defences"])
    with rules:
        _rules(changes, plan, market)
    with agent:
        _agent(changes, plan)
    with attacker:
        _attacker(changes, plan, market, band)
    with defences:
        _defences(changes, plan)


def _rules(changes: Changes, plan: Plan, market: int | None) -> None:
    if market is not None:
        Form(changes, f"markets.{plan.listings[market].name}", Market).values(
            liquidity="Liquidity", subsidy="Or a subsidy", fixes="Time of the fixing"
        )
    rules = terms = Form(changes, "rules", Rules)
    names = ["", *(group.name for group in plan.groups)]
    if whose := select("Terms for", names, "terms for", format_func=lambda n: n or "Everybody"):
        terms = Form(changes, f"{GROUP_TERMS}{whose}", AccountTerms, inherits="rules")
    elif market is not None and (len(plan.listings) > 1 or plan.scenario.rules.markets):
        name = plan.listings[market].name
        if st.checkbox("In this market alone", key="terms in market"):
            terms = Form(changes, f"{MARKET_TERMS}{name}", LocalTerms, inherits="rules")
    terms.values(**{key.name: key.label for key in ACCOUNT_KEYS})
    if plan.bilateral.sources:
        rules.switch("count_deals", "Deals use up the limits")
    caption("Type a value and press Enter. The scenario runs again on the same seed.")


def _agent(changes: Changes, plan: Plan) -> None:
    if not plan.groups:
        caption("This scenario has no agents.")
        return
    left, right = st.columns(2)
    with left:
        names = [group.name for group in plan.groups]
        group = plan.groups[names.index(select("Agent", names, "changed agent"))]
    with right:
        answers = [(q.name, name) for q in plan.outcomes.questions for name in q.outcomes.names]
        labels = [" = ".join(answer) for answer in answers] or plan.outcomes.names
        outcome = choose("In outcome", labels, "changed outcome")
    chosen = plan.outcomes.where(dict([answers[outcome]])) if answers else outcome
    _belief_and_exposure(changes, group, outcome, chosen)
    Form(changes, f"agents.{group.name}", type(group.spec)).values(
        **({} if group.spec.traits.wealth_effect else {"risk_tolerance": "Risk tolerance"}),
        fraction="Kelly fraction",
        cash="Cash",
        exposure_scale="Exposure scale",
        trust="Trust in the quote",
        size="Shares an order",
    )


def _belief_and_exposure(changes: Changes, group: Group, outcome: int, chosen: int | Flags) -> None:
    key, (left, right) = f"agents.{group.name}", st.columns(2)
    if group.spec.belief is not None and group.beliefs is not None:
        now = float(f"{100 * group.beliefs[0, chosen].sum():.10g}")
        arguments = wired(
            changes, f"{key}.belief", lambda p: belief_with(group, chosen, p / 100), (outcome, now)
        )
        left.number_input("Belief (%)", 0.0, 100.0, now, 1.0, "%g", help=BELIEF_HELP, **arguments)
    else:
        left.caption(
            "Its beliefs come from a file." if group.spec.forecasts else "It has no belief."
        )
    if group.own_exposure is not None:
        right.caption("Its exposures come from a file.")
        return
    arguments = wired(changes, f"{key}.exposure", partial(exposure_with, group, chosen), outcome)
    amount = float(group.exposure[chosen].mean())
    right.number_input("Exposure", None, None, amount, 100.0, "%g", help=EXPOSURE_HELP, **arguments)


def _attacker(changes: Changes, plan: Plan, market: int | None, band: int) -> None:
    if market is None:
        caption("An attacker needs a market, and this scenario has none.")
        return
    listing = plan.listings[market]
    found = [g for g in plan.groups if g.spec.traits.attacks and g.markets[0] == market]
    if not found:
        caption(f"Nobody attacks the market {listing.name} yet.")
    if ADDED in changes.settings:
        st.button("Remove the added attacker", on_click=changes.remove_agent)
    elif not found:
        added = an_attacker(plan, market, band)
        st.button("Add an attacker", on_click=changes.add_agent, args=(added,))
    if not found:
        return
    group = found[choose("Attacker", [group.name for group in found], "changed attacker")]
    form = Form(changes, f"agents.{group.name}", type(group.spec))
    tampers = group.spec.traits.tampers
    form.choice("target", "Buys", plan.outcomes.names if tampers else listing.bands)
    start = value_at(changes.source.data, f"{form.path}.start")
    if not tampers and isinstance(start, int | float) and start > listing.fixes:
        say(f"It starts too late to move the fixing, which is at time {listing.fixes:g}.")
    form.values(
        push_to="Pushes the quote to",
        stake="Outside stake",
        start="Starts at",
        slice="Shares an order",
        budget="Budget",
        threshold="Paid only from",
        accounts="Accounts",
        account_cost="Cost of an account",
        cost="Cost of tampering",
        success="Chance that it works",
    )
    form.switch("unwind", "Sells after the fixing")


def _defences(changes: Changes, plan: Plan) -> None:
    form = Form(changes, "rules", Rules)
    form.choice("fixing", "Fixing", get_args(Rules.model_fields["fixing"].annotation))
    form.values(fixing_window="Fixing window", **{key.name: key.label for key in MARKET_KEYS})
    form.switch("aggregate_accounts", "Count an owner's accounts as one")
    data = changes.source.data
    if value_at(data, "rules.aggregate_accounts"):
        form.values(link_chance="Chance of tracing")
    watching = value_at(data, "rules.surveillance") is not None
    usual = value_at(changes.original.data, "rules.surveillance") or some_surveillance(plan)
    st.checkbox(
        "Surveillance",
        watching,
        **wired(changes, "rules.surveillance", lambda on: usual if on else None),
    )
    if watching:
        Form(changes, "rules.surveillance", Surveillance).values(
            window="Looks back", move="Flags a move above", fine="Fine"
        )
