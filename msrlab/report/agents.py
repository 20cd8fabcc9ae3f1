"""The agents in the report: who gained, and whose limits bind."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from rich.console import RenderableType

from msrlab.exchange.rules.registry import RULES
from msrlab.report.text import add_row, amount, counted, heading, note, table

MOST_AGENTS = 30
BILLED = {"visits": "visit", "purchases": "signal"}


def gains_section(summary: dict[str, Any]) -> Iterator[RenderableType]:
    agents, outcome = summary["agents"], summary["outcome"]
    if not agents:
        return
    largest = set(sorted(agents, key=lambda n: -max(map(abs, agents[n]["payoff"])))[:MOST_AGENTS])
    ruled_out = summary.get("ruled_out", [])
    paid = [] if outcome is None else [f"Paid on {outcome}"]
    position = ["Largest position"] if summary["markets"] else []
    grid = table("Agent", "Members", "Gain", *paid, "Worst payoff", *position)
    for name, agent in agents.items():
        if name in largest:
            cells = [amount(agent["gain"], signed=True)]
            if outcome is not None:
                cells += [amount(agent["payoff"][summary["outcomes"].index(outcome)], signed=True)]
            cells += [amount(min(np.delete(agent["payoff"], ruled_out)), signed=True)]
            cells += [amount(max(agent["position"].values()))] if position else []
            add_row(grid, name, f"{agent['members']:,}", *cells)
    yield heading("Who gained")
    yield grid
    yield note(" ".join(_gain_notes(summary, len(agents) - len(largest))))


def _gain_notes(summary: dict[str, Any], hidden: int) -> Iterator[str]:
    yield "Gain is the sure amount that an agent would take for its trades, by its own belief."
    if hidden:
        yield f"{counted(hidden, 'agent')} with smaller payoffs are left out; --json has all."
    for name, paid in list(summary.get("outside_costs", {}).items())[:MOST_AGENTS]:
        bills = (
            f"{amount(bill['cost'])} for {counted(bill['count'], BILLED[kind])}"
            for kind, bill in paid.items()
        )
        yield f"Outside the exchange, {name} paid {' and '.join(bills)}, which its gain counts."
    if summary["fees"]:
        yield f"The exchange collected {amount(summary['fees'])} in fees and fines."
    if any(fees := summary.get("profit_fees", ())):
        taken = f"from {amount(min(fees))} to {amount(max(fees))}, by outcome"
        if summary["outcome"] is not None:
            taken = f"{amount(fees[summary['outcomes'].index(summary['outcome'])])} of that"
        yield f"Payoffs and gains are net of the fee on profit, which comes to {taken}."
    if any(summary.get("fees_refunded", ())):
        yield "It refunds the fees on trades that are called off."
    for name, agent in summary["agents"].items():
        if agent["floor"] and agent["floor"]["changed"]:
            yield (
                f"The floor changed {counted(agent['floor']['changed'], 'belief')} of {name}, "
                f"moving {100 * agent['floor']['moved']:.2g}% of the probability on average."
            )


def limits_section(summary: dict[str, Any]) -> Iterator[RenderableType]:
    rows = [
        (
            name,
            wording,
            agent["at_limit"].get(rule),
            agent["accounts"],
            agent["orders_cut"].get(rule),
        )
        for name, agent in summary["agents"].items()
        for rule, wording, *_ in RULES
        if agent["at_limit"].get(rule) or agent["orders_cut"].get(rule)
    ]
    yield heading("Whose limits bind")
    if not rows:
        yield note("Nobody's: no account is at a limit, and no rule held an order back.")
        return
    grid = table("Agent", "Rule", "Accounts at it now", "Orders it held back", words=(0, 1))
    for name, rule, bound, accounts, cut in rows[:MOST_AGENTS]:
        at_it = "" if bound is None else f"{bound:,} of {accounts:,}"
        add_row(grid, name, rule, at_it, f"{cut or 0:,}")
    yield grid
    if len(rows) > MOST_AGENTS:
        yield note(f"{len(rows) - MOST_AGENTS:,} more rows are left out; --json has all.")


def rule_notes_section(summary: dict[str, Any]) -> Iterator[RenderableType]:
    if notes := summary.get("rule_notes"):
        yield heading("What the rules do not do")
        yield from map(note, notes)
