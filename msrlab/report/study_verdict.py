"""A study's choice, in sentences."""

from collections.abc import Iterator
from typing import Any

from msrlab.report.study_equilibrium import comparison
from msrlab.report.study_numbers import Summary, cells_named, column, mean, setting

BRIER_STEP = 0.01


def verdict(summary: Summary) -> Iterator[str]:
    """Nothing with one cell, no objective, or a study saved in format 1."""
    found, labels = summary.get("verdict"), [cell["label"] for cell in summary["cells"]]
    if not found or len(labels) < 2:
        return
    chosen = labels[summary["choice"]]
    if found["runner_up"] is None and found["tied"]:
        yield "There is no choice to make: every cell has the same objective."
    elif found["runner_up"] is None:
        yield f"The choice is {chosen}, the only cell with an objective."
    else:
        ties = f", tied with {cells_named(summary, found['tied'])}" if found["tied"] else ""
        (lead,) = column("objective", [found["lead"]])
        yield f"The choice is {chosen}{ties}. It leads {labels[found['runner_up']]} by {lead}."
    if close := cells_named(summary, found["within_chance"]):
        yield f"Its lead over {close} may be chance: run more replications to tell."
    yield from comparison(summary)
    yield from _accuracy(summary, found["accuracy"], labels)


def _accuracy(summary: Summary, found: dict[str, Any] | None, labels: list[str]) -> Iterator[str]:
    if found is None:
        return
    unpriced = "The objective puts no price on accuracy"
    if found["cell"] is None:
        yield f"{unpriced}, but no price would change the choice: no cell has a lower Brier score."
        return
    gain, rival = found["brier_gain"], labels[found["cell"]]
    own, other = (
        mean(summary["cells"][at], "brier_score") for at in (summary["choice"], found["cell"])
    )
    yield (
        f"{unpriced}. The choice becomes {rival} if lowering the Brier score by {BRIER_STEP} is "
        f"worth more than {setting(BRIER_STEP * found['worth'])}: it scores {setting(other)} "
        f"against {setting(own)}"
        + ("." if gain["low"] is not None and gain["low"] > 0 else ", a gap that may be chance.")
    )
