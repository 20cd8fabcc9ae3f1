"""What a fit found, in words and tables for the terminal, the page and the dashboard."""

import math
from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from msrlab.report.study import render_section
from msrlab.report.study_numbers import Summary
from msrlab.report.study_sections import Section
from msrlab.report.text import counted, heading, listed, note, title_and_description

FACT_LABELS = {
    "log_median_trade": "Median trade",
    "log_large_trade": "90th percentile of trades",
    "persistence_1": "Persistence, 1 trade on",
    "persistence_3": "Persistence, 3 trades on",
    "persistence_10": "Persistence, 10 trades on",
    "log_closing_spread": "Closing log odds, r.m.s.",
}
SET_ASIDE = {
    "returns": "how a trader who comes back trades",
    "beliefs": "the stated beliefs",
}
LIMITS_TITLE = "What a log cannot show"
LIMITS = (
    "Nobody in it was known to be manipulating. Traders who suspect a push may answer it more "
    "firmly than this crowd does.",
    "The crowd has no news, hedgers, limits or fees. Whatever those did in the real markets is "
    "put down to its beliefs and risk tolerance.",
    "The intervals assume that the crowd is of this kind. They do not cover a wrong kind.",
)


def render(summary: Summary) -> Iterator[RenderableType]:
    yield from title_and_description(summary["title"], overview(summary))
    yield note("\n" + "\n".join(verdict(summary)))
    yield from render_section(facts(summary))
    yield from render_section(parameters(summary))
    yield heading(LIMITS_TITLE)
    yield note("\n".join(LIMITS))


def overview(summary: Summary) -> str:
    log = summary["log"]
    sentences = [
        f"{counted(log['trades'], 'trade')} by {counted(log['traders'], 'trader')} in "
        f"{counted(log['markets'], 'market')}.",
        f"A typical one has {log['trades'] / log['markets']:,.0f} trades, lasts "
        f"{log['duration']:g}{' days' * log['dated']}, and opens at {100 * log['opening']:g}% with "
        f"a liquidity of {log['liquidity']:g}.",
    ]
    if log["with_belief"]:
        sentences.append(f"{counted(log['with_belief'], 'trade')} came with a stated belief.")
    if log["left_out"]:
        sentences.append(f"Left out (no price, or 0 or 1): {counted(log['left_out'], 'row')}.")
    return " ".join([*sentences, *(f"{each}." for each in log["notes"])])


def verdict(summary: Summary) -> Iterator[str]:
    """The first sentence is the one to read."""
    found, left = summary["verdict"], summary["push_left"]
    score = (
        f"On markets that it did not see, {found['within']} of {found['held_out']} facts lie "
        "within two standard errors."
    ) * bool(found["held_out"])
    if found["fits"] is None:
        yield (
            "The log is too short to tell whether the crowd fits: testing it on markets that it "
            "did not see takes 8 markets and 300 trades."
        )
    elif found["fits"]:
        yield f"The crowd fits. {score}"
    else:
        far = listed([FACT_LABELS[name].lower().replace(",", "") for name in found["far"]])
        missed = f" On the whole log it is over three standard errors off in: {far}." * bool(far)
        yield f"The crowd does not fit, so do not rely on its figures. {score}{missed}".strip()
    yield (
        f"Of a push made at half time, {_share(left['value'])} is left at the close "
        f"(95% interval {_share(left['low'])} to {_share(left['high'])})."
    )
    if not found["push_left_identified"]:
        yield "The log says too little to pin that down. Choose a rule that does well across it."
    if found["set_aside"]:
        unmatched = " or ".join(SET_ASIDE[each] for each in found["set_aside"])
        yield (
            f"No crowd of this kind matches {unmatched}. "
            "So the fit gives that less weight, and its intervals are wider."
        )
    if loose := [key for key, each in summary["parameters"].items() if not each["identified"]]:
        yield f"Not identified, since very different values fit about as well: {listed(loose, 10)}."
    if summary["log"]["opens_elsewhere"]:
        yield (
            "Most first trades end far from the opening price. If the markets opened elsewhere, "
            "give that price as the opening: the fit takes the jump for the crowd's doing."
        )


def facts(summary: Summary) -> Section:
    halves = ["Off, on half B", "Off, on half A"] if summary["verdict"]["held_out"] else []
    rows = [
        [
            FACT_LABELS[name],
            *(_fact(name, fact[kind]) for kind in ("real", "simulated")),
            *(_gap(each["gap"]) for each in [fact, *fact["held_out"][: len(halves)]]),
        ]
        for name, fact in summary["facts"].items()
    ]
    notes = [
        "Trades are measured by how far they move the log odds. Persistence is the share of a "
        "trade's move that is there so many trades later. Off is the crowd's fact less the real "
        "one, in standard errors, with * past two."
    ]
    if halves:
        notes.append("Each half of the markets is compared with a crowd fitted only to the other.")
    return Section("The facts", ["Fact", "Real", "Crowd", "Off", *halves], rows, notes)


def parameters(summary: Summary) -> Section:
    rows = [
        [
            key,
            _number(each["value"]),
            f"{_number(each['low'])} to {_number(each['high'])}",
            "yes" if each["identified"] else "no",
        ]
        for key, each in summary["parameters"].items()
    ]
    activity = ", ".join(f"{part:.1f}" for part in summary["activity"])
    notes = [
        f"Its activity over a market's life is {activity}.",
        f"The scenario holds this crowd, and {summary['draws']} plausible ones for studies.",
    ]
    return Section("The crowd", ["Key", "Value", "95% interval", "Identified"], rows, notes)


def _share(share: float) -> str:
    return f"{100 * share:.{1 if share < 0.1 else 0}f}%"


def _fact(name: str, value: Any) -> str:
    if not isinstance(value, float):
        return "n/a"
    return _number(math.exp(value)) if name.startswith("log_") else f"{value:.2f}"


def _gap(gap: Any) -> str:
    if not isinstance(gap, float):
        return "n/a"
    return f"{'* ' * (abs(gap) > 2)}{gap:+z.1f}"


def _number(value: float) -> str:
    if value and abs(value) < 1e-4:
        return f"{value:.1e}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
