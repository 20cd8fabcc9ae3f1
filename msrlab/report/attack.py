"""Attacks in the report: what they did, what they earned, who paid, and who was caught."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from msrlab.analysis.attack import NOTICEABLE
from msrlab.report.agents import MOST_AGENTS
from msrlab.report.text import (
    add_row,
    amount,
    counted,
    heading,
    listed,
    note,
    percent,
    points,
    table,
)


def attack_section(attack: dict[str, Any]) -> Iterator[RenderableType]:
    by_aim: dict[tuple[str, str], dict[str, Any]] = {}
    for name, attacker in attack["attackers"].items():
        by_aim.setdefault((attacker["target"], attacker["market"]), {})[name] = attacker
    several = len(attack["attackers"]) > 1
    for (target, market), party in by_aim.items():
        attacker = max(party.values(), key=lambda each: abs(each["peak_distortion"]))
        deed = "The bluff" if attacker["bluffs"] else "The attack"
        yield heading(f"{deed} by {listed(list(party))} on {target} in {market}")
        yield _prices(attacker)
        time = amount(attacker["lasts"])
        lasts = "" if time == "0" else f" and was over {100 * NOTICEABLE:g} for a time of {time}"
        joint = (
            f" The gap is joint: {listed(list(attack['attackers']))} made it together." * several
        )
        yield note(
            f"Both runs use the same seed. The gap peaked at {points(attacker['peak_distortion'])} "
            f"points{lasts}.{joint}\n"
        )
        for name, each in party.items():
            yield _earnings(name if several else "it", each)
    yield heading("Who paid: the change from the run without the attack")
    yield _changes(attack["changes"], skip=set(attack["attackers"]))
    belief = "the attackers' mean belief" if several else "the attacker's belief"
    yield note(
        f"Payoffs are expected under {belief}, and count its tampering. "
        "Gains are by each agent's own belief, which knows of none."
        if attack["tampered"]
        else f"Payoffs are expected under {belief}, and gains under each agent's own."
    )


def _prices(attacker: dict[str, Any]) -> RenderableType:
    grid = table("", "With it", "Without it", "Gap in points")
    decision = [(f"Chance of {attacker['wants']}", "chance")] if "wants" in attacker else []
    for label, key in (("Last quote", "quote"), ("Fixing", "fixing"), *decision):
        pushed, baseline = attacker[key], attacker[f"{key}_without"]
        add_row(grid, label, percent(pushed), percent(baseline), points(pushed - baseline))
    return grid


def _earnings(who: str, attacker: dict[str, Any]) -> RenderableType:
    grid = table(f"What {who} earned", "")
    outside, trading = (amount(attacker[k], signed=True) for k in ("outside_payment", "trading"))
    if not attacker["bluffs"]:
        add_row(grid, "Change in its outside payment", outside)
    if attacker["otherwise"] == "honest":
        add_row(grid, "Expected payoff, less that of honest trades", trading)
    else:
        add_row(grid, "Expected payoff of its trades", trading)
    for label, key in (("Fines", "fines"), ("Costs outside the exchange", "other_costs")):
        if attacker[key]:
            add_row(grid, label, amount(-attacker[key], signed=True))
    add_row(grid, "Net", amount(attacker["gain"], signed=True), style="bold")
    return grid


def _changes(changes: dict[str, Any], skip: set[str]) -> RenderableType:
    grid = table("", "Expected payoff", "Gain")
    others = [(name, change) for name, change in changes["agents"].items() if name not in skip]
    others.sort(key=lambda pair: -abs(pair[1]["expected_payoff"]))
    for name, change in others[:MOST_AGENTS]:
        add_row(grid, name, *(amount(change[k], signed=True) for k in ("expected_payoff", "gain")))
    for name, change in changes["makers"].items():
        add_row(grid, f"The maker of {name}", amount(change, signed=True))
    if changes["fees"]:
        add_row(grid, "The exchange's fees and fines", amount(changes["fees"], signed=True))
    return grid


def _news(news: dict[str, Any]) -> RenderableType:
    grid = table("", "Times", "What it said", words=(0, 2))
    for name, signal in list(news["signals"].items())[:MOST_AGENTS]:
        add_row(grid, name, f"{signal['times']:,}", _said(signal))
    for name, shock in list(news["shocks"].items())[:MOST_AGENTS]:
        add_row(grid, name, f"{shock['times']:,}", "a change in exposure")
    return grid


def _said(signal: dict[str, Any]) -> str:
    if signal["said"] is None:
        return "something private to each member"
    said = {value: count for value, count in signal["said"].items() if count}
    if "cost" in signal:
        heard = ", ".join(f"{value} ({count:,})" for value, count in said.items())
        price = amount(signal["cost"])
        return f"to those who paid {price}: {heard}" if said else f"nobody paid {price} to hear it"
    return listed([v if signal["times"] == 1 else f"{v} ({n:,})" for v, n in said.items()])


def conduct_section(summary: dict[str, Any]) -> Iterator[RenderableType]:
    if news := summary.get("news"):
        yield heading("News")
        yield _news(news)
    if own_rules := summary.get("own_rules"):
        yield heading("Your own rules")
        for rule, did in own_rules.items():
            changes, halts = counted(did["changes"], "change"), counted(did["halts"], "halt")
            yield note(f"{rule} made {changes} of terms and {halts}.")
    for name, drawn in list(summary.get("dishonest", {}).items())[:MOST_AGENTS]:
        did = "it did" if drawn["attacked"] else "it was honest"
        yield note(f"{name} attacks in {100 * drawn['chance']:g}% of runs. In this one {did}.")
    if watch := summary.get("surveillance"):
        who = ", ".join(f"{count:,} of {name}" for name, count in watch["flagged"].items())
        yield heading("Surveillance")
        yield note(
            f"It flagged {counted(sum(watch['flagged'].values()), 'account')} ({who}): "
            f"{watch['caught']:,} rightly, with {counted(watch['false_alarms'], 'false alarm')}. "
            f"Fines came to {amount(watch['fines'])}."
            if who
            else "It flagged nobody."
        )
    if tampering := summary.get("tampering"):
        grid = table("Agent", "An attempt is worth", "It costs", "Decision", words=(0, 3))
        for row in tampering["decisions"][:MOST_AGENTS]:
            tried = "tried, and it worked" if row["worked"] else "tried, and failed"
            decision = tried if row["tried"] else "did not try"
            add_row(grid, row["agent"], amount(row["worth"]), amount(row["cost"]), decision)
        yield heading("Tampering with the result")
        yield grid
        yield note(f"What happened: {tampering['happened']}. On record: {summary['outcome']}.")
