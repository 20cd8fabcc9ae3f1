"""The ladders of a run's markets as a DataFrame."""

from typing import Any

import pandas as pd

from msrlab.analysis.ladder import ladder

COLUMNS = {"market": str, "outcome": str, "step": str, "reason": str}
NUMBERS = dict.fromkeys(("before", "after", "points"), float)


def ladder_frame(summary: dict[str, Any]) -> pd.DataFrame:
    rows = [
        (name, outcome, step.name, step.reason, after - change, after, 100 * change)
        for name, market in summary["markets"].items()
        for steps in [ladder(market)]
        for band, outcome in enumerate(market["bands"])
        for step in steps
        for after, change in [(step.price[band], step.change[band])]
    ]
    return pd.DataFrame(rows, columns=[*COLUMNS, *NUMBERS]).astype(COLUMNS | NUMBERS)
