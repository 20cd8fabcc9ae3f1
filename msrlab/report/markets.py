"""A market in the report: the ladder from the mean belief to the quote."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import RenderableType

from msrlab.analysis.ladder import ladder, why_no_ladder
from msrlab.analysis.thinning import largest
from msrlab.report.questions import subject_notes
from msrlab.report.text import add_row, amount, counted, heading, note, percent, points, table

MOST_BANDS = 5
ROOM_BESIDE_REASONS = 24  # Characters, in a terminal of 80.
POOLS = {
    "linear_pool": "Mean belief",
    "geometric_pool": "Geometric pool",
    "state_prices": "State price",
    "wealth_weighted_pool": "Wealth-weighted pool",
}


def market_section(name: str, market: dict[str, Any]) -> Iterator[RenderableType]:
    if "mean" in market:
        yield from _mean_section(name, market)
        return
    shown, steps = likeliest(market["quote"]), ladder(market)
    names = [market["bands"][j] for j in shown]
    beside = bool(steps) and sum(max(len(band), 5) + 2 for band in names) <= ROOM_BESIDE_REASONS
    grid = table("", *names, *(["Why"] if beside else []), words=(0, len(shown) + 1))
    # Where there are steps, they lead to the other prices.
    for key, label in (POOLS | {"frictionless_quote": "Frictionless quote"}).items():
        if market.get(key) is not None and (key == "linear_pool" or not steps):
            add_row(grid, label, *_percents(market[key], shown))
    for step in steps:
        changes = (points(step.change[j], market["quote"][j]) for j in shown)
        add_row(grid, f"  {step.name}", *changes, *([step.reason] if beside else []), style="dim")
        if step.reaches and step is not steps[-1]:
            add_row(grid, step.reaches, *_percents(step.price.tolist(), shown))
    add_row(grid, "Quote", *_percents(market["quote"], shown), style="bold")
    if market["fixing"] is not None and market["fixing"] != market["quote"]:
        add_row(grid, "Fixing", *_percents(market["fixing"], shown))
    yield heading(f"Market {name}" + (": why the quote is where it is" if steps else ""))
    yield from subject_notes(market)
    yield grid
    if steps and not beside:
        yield note("\n".join(f"  {step.name}: {step.reason}" for step in steps))
    legend = "Steps are in percentage points." if steps else why_no_ladder(market)
    yield note(f"{legend}{left_out(shown, market['bands'])} {_activity(market)}")


def _mean_section(name: str, market: dict[str, Any]) -> Iterator[RenderableType]:
    fixed = market["fixed_mean"] not in (None, market["mean"])
    fixing = f", and fixed at {amount(market['fixed_mean'])}" if fixed else ""
    yield heading(f"Market {name}")
    yield from subject_notes(market)
    yield note(f"It quotes a mean of {amount(market['mean'])}{fixing}. {_activity(market)}")


def economy_section(summary: dict[str, Any]) -> Iterator[RenderableType]:
    """The pools of a run that has no market to show them in."""
    pools = {label: summary["economy"].get(key) for key, label in POOLS.items()}
    if summary["economy"]["linear_pool"] is None:
        return
    shown = likeliest(summary["economy"]["linear_pool"])
    grid = table("", *(summary["outcomes"][k] for k in shown))
    for label, prices in pools.items():
        if prices is not None:
            add_row(grid, label, *_percents(prices, shown))
    yield heading("What the agents believe")
    yield grid
    if hidden := left_out(shown, summary["outcomes"]):
        yield note(hidden.strip())


def likeliest(prices: Sequence[float]) -> list[int]:
    return sorted(largest(prices, MOST_BANDS))


def left_out(shown: Sequence[int], names: Sequence[str]) -> str:
    if len(shown) == len(names):
        return ""
    return f" These are the {len(shown)} likeliest of {len(names):,} outcomes; --json has all."


def _percents(prices: Sequence[float], shown: Sequence[int]) -> list[str]:
    return [percent(prices[j]) for j in shown]


def _activity(market: dict[str, Any]) -> str:
    halts = f" and {counted(market['halts'], 'halt')}" if market["halts"] else ""
    if not market["loss_bound"]:
        if not market["trades"]:
            return "No order met a resting one, so the quote is still the opening."
        fills = counted(market["trades"], "fill")
        return f"It had {fills}{halts}. There is no maker, and so no subsidy."
    worst = max(0.0, -min(market["maker_payoff"]))
    return (
        f"After {counted(market['trades'], 'trade')}{halts}, the maker loses at most "
        f"{amount(worst)}; its bound is {amount(market['loss_bound'])}."
    )
