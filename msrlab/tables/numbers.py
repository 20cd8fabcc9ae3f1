"""Numbers as people write them: 0.5, 0,5, 50%, $1,500.00 and (9 000)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msrlab.exchange.arrays import Flags, Vector

BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—")
SPELLINGS = (
    (r"[\s\p{Z}]*[$€£¥][\s\p{Z}]*", ""),
    (r"^\((.*)\)$", r"-\1"),  # An accountant's loss.
    ("−", "-"),
    (r"[\s\p{Z}]*[%¢]$", "e-2"),
    (r"[\p{Z}'’](\d{3})\b", r"\1"),
)


class Numbers(NamedTuple):
    values: Vector
    """nan where there is none."""
    other: Flags
    """The cells that hold neither a number nor a blank."""
    doubtful: Flags
    """Those among them, such as 1,500, that are one number here and another abroad."""


def parse_numbers(
    cells: Any,
    missing: Sequence[str] = (),
    decimal: str | None = None,
    *,
    small: bool = False,
    semicolons: bool = False,
) -> Numbers:
    """The numbers in a chunked Arrow array.

    Without `decimal`, a cell such as 1,500 follows the cells that can be read only one way. So
    does 1.500, which is in doubt only among decimal commas, or in a file with `semicolons`.
    `small` numbers have no thousands, and so are never in doubt.
    """
    is_text = pa.types.is_string(cells.type)
    if not is_text or small or decimal == "." or not (decimal or semicolons):
        try:
            return _plain(cells) if is_text else _cast(cells)
        except pa.ArrowInvalid:
            pass
    encoded = cells.fill_null("").combine_chunks().dictionary_encode()
    text = pc.utf8_lower(pc.utf8_trim_whitespace(encoded.dictionary))
    marks = pa.array([*BLANKS, *(mark.strip().lower() for mark in missing)])
    blank = _flags(pc.is_in(text, marks))
    for pattern, replacement in SPELLINGS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    by_point, by_comma = _read_with(text, ".", ","), _read_with(text, ",", ".")
    point, comma = ~np.isnan(by_point), ~np.isnan(by_comma)
    doubtful = np.zeros(len(text), bool)
    if small:
        values = np.where(point & ~(abs(by_comma) < abs(by_point)), by_point, by_comma)
    elif decimal:
        values = by_point if decimal == "." else by_comma
    else:
        points, commas = (point & ~comma).any(), (comma & ~point).any()
        values = np.where(comma & (commas | ~point), by_comma, by_point)
        if points == commas:
            doubtful = point & comma & (by_point != by_comma)
            doubtful &= (abs(by_comma) < abs(by_point)) | commas | semicolons
            values[doubtful] = np.nan
    rows = encoded.indices.to_numpy()
    return Numbers(values[rows], (np.isnan(values) & ~blank)[rows], doubtful[rows])


def as_numbers(texts: Sequence[str]) -> Vector:
    """Labels or options as numbers, with nan for those that are none."""
    return parse_numbers(pa.chunked_array([list(texts)], pa.string()), small=True).values


def _plain(cells: Any) -> Numbers:
    if (pc.min(pc.binary_length(cells)).as_py() or 0) <= len("NA"):
        blank = pc.or_(pc.equal(cells, ""), pc.equal(cells, "NA"))
        cells = pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells
    _cast(cells[:100])  # Arrow is slow to fail on a long column.
    return _cast(cells)


def _cast(cells: Any) -> Numbers:
    none = np.zeros(len(cells), bool)
    return Numbers(cells.cast(pa.float64(), safe=False).to_numpy(), none, none)


def _read_with(text: Any, decimal: str, thousands: str) -> Vector:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    number = rf"^[+-]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf)$"
    text = pc.if_else(pc.match_substring_regex(text, number), text, None)
    text = pc.replace_substring(pc.replace_substring(text, thousands, ""), decimal, ".")
    return np.array(text.cast(pa.float64()))


def _flags(array: Any) -> Flags:
    return np.asarray(array, dtype=bool)
