"""The one writer of CSV files."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(frame: pd.DataFrame) -> str:
    """`frame` without its index, in a form that a spreadsheet opens without running anything.

    Save it as UTF-8. Excel reads accents rightly only after the byte-order mark that starts it.
    """
    safe = frame.copy(deep=False)
    for place, kind in enumerate(frame.dtypes):
        if kind.kind not in "biufcmM":
            safe.isetitem(place, frame.iloc[:, place].astype(object).map(_as_text).array)
    header = [_as_text(str(name)) for name in frame.columns]
    # With this line end the writer also quotes a lone carriage return, which would start a row.
    return "\ufeff" + safe.to_csv(index=False, header=header, lineterminator="\r\n")


def _as_text(cell: Any) -> Any:
    """A leading apostrophe makes spreadsheets take a cell as text."""
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS):
        return f"'{cell}"
    return cell
