"""The panel of What if: rules, agents, attackers and defences."""

from functools import partial
from typing import get_args

import streamlit as st

from msrlab.dashboard.changes import Changes, Form
from msrlab.dashboard.choices import choose
from msrlab.dashboard.view import own
from msrlab.dashboard.words import caption
from msrlab.scenario.agents import Attacker, KellyTrader, Tamperer
from msrlab.scenario.edits import (
    agents_with_attacker,
    belief_with,
    exposure_with,
    some_surveillance,
)
from msrlab.scenario.groups import Group
from msrlab.scenario.markets import Market
from msrlab.scenario.overrides import value_at
from msrlab.scenario.plan import Plan
from msrlab.scenario.rules import Rules, Surveillance

EXPOSURE_HELP = "What each member gains in this outcome outside the exchange. A loss is negative."
BELIEF_HELP = "The other outcomes keep their proportions. A group draws its beliefs around this."


def show_knobs(changes: Changes, original: Plan, plan: Plan, market: int | None) -> None:
    """`plan` is the latest valid one with these agents."""
    rules, agent, attacker, defences = st.tabs(["Rules", "Agent", "Attacker", "Defences"])
    with rules:
        _rules(changes, plan, market)
    with agent:
        _agent(changes, plan)
    with attacker:
        _attacker(changes, original, plan)
    with defences:
        _defences(changes, plan)


def _rules(changes: Changes, plan: Plan, market: int | None) -> None:
    if market is not None:
        Form(changes, f"markets.{plan.listings[market].name}", Market).values(
            liquidity="Liquidity", fixes="Time of the fixing"
        )
    Form(changes, "rules", Rules).values(
        position_limit="Position limit",
        loss_limit="Loss limit",
        max_order="Largest order",
        hedge_exemption="Hedge exemption",
        fee="Fee for a trade",
        size_fee="Fee for a share",
    )
    caption("Type a value and press Enter. The scenario runs again on the same seed.")


def _agent(changes: Changes, plan: Plan) -> None:
    if not plan.groups:
        caption("This scenario has no agents.")
        return
    left, right = st.columns(2)
    with left:
        names = [group.name for group in plan.groups]
        group = plan.groups[names.index(st.selectbox("Agent", names, key=own("changed agent")))]
    with right:
        outcome = choose("In outcome", plan.outcomes.names, "changed outcome")
    _belief_and_exposure(changes, group, outcome)
    Form(changes, f"agents.{group.name}", type(group.spec)).values(
        **({} if isinstance(group.spec, KellyTrader) else {"risk_tolerance": "Risk tolerance"}),
        fraction="Kelly fraction",
        cash="Cash",
        exposure_scale="Exposure scale",
        trust="Trust in the quote",
        size="Shares an order",
    )


def _belief_and_exposure(changes: Changes, group: Group, outcome: int) -> None:
    key, (left, right) = f"agents.{group.name}", st.columns(2)
    if group.spec.belief is not None and group.beliefs is not None:
        now = float(f"{100 * group.beliefs[0, outcome]:.10g}")
        wired = changes.wired(
            f"{key}.belief", lambda p: belief_with(group, outcome, p / 100), (outcome, now)
        )
        left.number_input("Belief (%)", 0.0, 100.0, now, 1.0, "%g", help=BELIEF_HELP, **wired)
    else:
        left.caption(
            "Its beliefs come from a file." if group.spec.forecasts else "It has no belief."
        )
    wired = changes.wired(f"{key}.exposure", partial(exposure_with, group, outcome), outcome)
    amount = float(group.exposure[outcome])
    right.number_input("Exposure", None, None, amount, 100.0, "%g", help=EXPOSURE_HELP, **wired)


def _attacker(changes: Changes, original: Plan, plan: Plan) -> None:
    if not plan.listings:
        caption("An attacker needs a market, and this scenario has none.")
        return
    found = [group for group in plan.groups if isinstance(group.spec, Attacker)]
    if "agents" in changes.settings:
        added = changes.settings["agents"][-1]["name"]
        st.button("Remove the added attacker", on_click=changes.set_agents, args=(None, added))
    elif not found:
        caption("Nobody attacks this market yet.")
        agents = agents_with_attacker(original)
        st.button("Add an attacker", on_click=changes.set_agents, args=(agents,))
    if not found:
        return
    group = found[choose("Attacker", [group.name for group in found], "changed attacker")]
    form = Form(changes, f"agents.{group.name}", type(group.spec))
    tampers = isinstance(group.spec, Tamperer)
    form.choice(
        "target", "Buys", plan.outcomes.names if tampers else plan.listings[group.markets[0]].bands
    )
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
    form.values(
        fixing_window="Fixing window",
        disclose_above="Disclose above",
        halt="Length of a halt",
        price_band="Price band",
    )
    form.switch("aggregate_accounts", "Count an owner's accounts as one")
    data = changes.data
    if value_at(data, "rules.aggregate_accounts"):
        form.values(link_chance="Chance of tracing")
    watching = value_at(data, "rules.surveillance") is not None
    usual = value_at(changes.original.data, "rules.surveillance") or some_surveillance(plan)
    st.checkbox(
        "Surveillance",
        watching,
        **changes.wired("rules.surveillance", lambda on: usual if on else None),
    )
    if watching:
        Form(changes, "rules.surveillance", Surveillance).values(
            window="Looks back", move="Flags a move above", fine="Fine"
        )
