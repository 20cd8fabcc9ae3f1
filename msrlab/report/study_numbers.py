"""A study's numbers in the units, and to the places, that its reports show."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from msrlab.report.text import amount
from msrlab.scenario.metrics import SCORE_UNITS, describe

Summary: TypeAlias = dict[str, Any]

IN_HUNDREDTHS = {"price": "points", "fraction": "%", "chance": "%"}
WORDING = IN_HUNDREDTHS | {
    "brier": "squared error",
    "time": "scenario units",
    "mixed": "weighted sum",
}


def scale(name: str) -> float:
    return 100.0 if describe(name).unit in IN_HUNDREDTHS else 1.0


def meaning(summary: Summary, name: str) -> str:
    return summary.get("own_metrics", {}).get(name, {}).get("meaning") or describe(name).meaning


def titled(name: str) -> str:
    metric = describe(name)
    return axis_title(name) if metric.unit in IN_HUNDREDTHS else metric.label


def axis_title(name: str) -> str:
    """Unlike the head of a column, it has a unit wherever one is known."""
    metric = describe(name)
    if metric.unit == "own":
        return metric.label
    return f"{metric.label} ({WORDING.get(metric.unit, metric.unit)})"


def column(name: str, found: Sequence[dict[str, Any]], *, signed: bool = False) -> list[str]:
    """Means with their intervals, all to the same number of places."""
    unit, factor = describe(name).unit, scale(name)
    largest = max((abs(e["mean"]) for e in found if isinstance(e["mean"], float)), default=0.0)
    if unit in SCORE_UNITS.values():
        digits = 4
    elif unit in IN_HUNDREDTHS or largest < 1e-9:
        digits = 1
    else:
        digits = min(max(3 - math.floor(math.log10(largest)), 0), 8)

    def written(each: dict[str, Any]) -> str:
        if not isinstance(each["mean"], float):
            return amount(each["mean"])
        shown = round(factor * each["mean"], digits) + 0.0
        text = f"{shown:{'+' if signed and shown else ''},.{digits}f}"
        if each["low"] is None:
            return text
        if unit == "chance" and not signed:
            return f"{text} ({100 * each['low']:.0f}–{100 * each['high']:.0f})"
        return f"{text} ±{factor * (each['high'] - each['low']) / 2:,.{digits}f}"

    return [written(each) for each in found]


def mean(cell: dict[str, Any], name: str) -> float | None:
    """None unless it is a finite number."""
    value = cell["metrics"].get(name, {}).get("mean")
    return value if isinstance(value, float | int) and math.isfinite(value) else None


def cells_named(summary: Summary, cells: Sequence[int], most: int = 3) -> str:
    """With semicolons, since labels hold commas."""
    labels = "; ".join(summary["cells"][cell]["label"] for cell in cells[:most])
    return labels + (f" and {len(cells) - most:,} more" if len(cells) > most else "")


def setting(value: Any) -> str:
    if isinstance(value, list):
        value = value[0]
    if isinstance(value, str):
        return value
    return "–" if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
