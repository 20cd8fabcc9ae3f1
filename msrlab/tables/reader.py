"""From the bytes of a CSV file to a `Sheet` of text cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from msrlab.exchange.errors import InputError, suggest
from msrlab.tables import LARGEST_FILE
from msrlab.tables.labels import fold
from msrlab.tables.sheet import Sheet

MOST_COLUMNS = 10_000
DELIMITERS = ",;\t|"
# The header is looked for in this many rows, within this many bytes.
HEAD_ROWS = 50
HEAD_BYTES = 1 << 20
LINE = re.compile(rb"[^\r\n]*(\r\n?|\n)|[^\r\n]+")


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    row: int
    end: int
    """The offset of the first byte after it."""


def read_bytes(path: Path) -> bytes:
    """A file's bytes, or a refusal that says why not."""
    try:
        _check_size(path.stat().st_size, str(path))
        with path.open("rb") as file:
            return file.read(LARGEST_FILE + 1)  # A pipe has no size to check beforehand.
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a CSV file.") from None


def read_csv(data: bytes, name: str, needs: Sequence[str], decimal: str | None = None) -> Sheet:
    """The table under the first row that names every column in `needs`.

    Looking for known names settles the delimiter and skips any title, so nothing is guessed.
    """
    _check_size(len(data), name)
    _check_encoding(data, name)
    header = _find_header(data, name, needs)
    if len(header.names) > MOST_COLUMNS:
        raise InputError(
            f"{name} has {len(header.names):,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Use a long table, with one row for each forecast."
        )
    table, skipped = _parse(data, name, header)
    rows = np.arange(header.row + 1, header.row + 1 + table.num_rows + len(skipped))
    rows = np.delete(rows, skipped) if skipped else rows
    semicolons = header.delimiter == ";"
    sheet = Sheet(name, header.names, table.columns, rows, decimal, semicolons)
    if blank := _blank_rows(table):
        sheet = sheet.take(np.delete(np.arange(len(sheet)), blank))
    if not len(sheet):
        raise InputError(f"{name} has no rows below its header. Add some, or give another file.")
    return sheet


def column_names(data: bytes, name: str) -> list[str]:
    """Names to offer somebody who has given none: the first row as wide as the one below it."""
    found = [
        header
        for mark in DELIMITERS
        for header, below in pairwise(r for r in _first_rows(_head(data), mark) if any(r.names))
        if len(header.names) == len(below.names) and sum(map(bool, header.names)) > 1
    ]
    best = min(found, key=lambda header: (header.row, -len(header.names)), default=None)
    return list(dict.fromkeys(filter(None, (best or _find_header(data, name, [])).names)))


def _head(data: bytes) -> list[bytes]:
    return [line[0] for line in islice(LINE.finditer(data, 0, HEAD_BYTES), 10 * HEAD_ROWS)]


def _check_size(size: int, name: str) -> None:
    if size > LARGEST_FILE:
        raise InputError(
            f"{name} is larger than the limit of {LARGEST_FILE // 10**6} MB. Split it, or drop "
            "the columns that are not needed."
        )


def _check_encoding(data: bytes, name: str) -> None:
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text. Save it as CSV UTF-8.") from None
    if b"\0" in data:
        raise InputError(f"{name} is not UTF-8 text. Save it as CSV UTF-8.")


def _find_header(data: bytes, name: str, needs: Sequence[str]) -> Header:
    wanted = {fold(column) for column in needs}

    def fit(header: Header) -> tuple[int, int]:
        named = set(map(fold, header.names)) - {""}
        return len(wanted & named) if len(named) > 1 else 0, len(named)

    lines = _head(data)
    candidates: list[Header] = []
    for row in zip_longest(*(_first_rows(lines, mark) for mark in DELIMITERS)):
        for header in sorted(filter(None, row), key=lambda header: -fit(header)[1]):
            if fit(header)[0] == len(wanted) and fit(header)[1] > 1:
                return header
            candidates.append(header)
    nearest = max(candidates, key=fit, default=None)
    if nearest is None or fit(nearest)[1] < 2:
        raise InputError(
            f"{name} holds no table. It needs a header row of column names, separated by commas, "
            "semicolons, tabs or bars."
        )
    absent = next(c for c in needs if fold(c) not in map(fold, nearest.names))
    raise InputError(f"{name} has no column {absent!r}. {suggest(absent, nearest.names)}")


def _first_rows(lines: list[bytes], delimiter: str) -> Iterator[Header]:
    text = (line.decode("utf-8-sig", "ignore") for line in lines)  # The head may end mid-letter.
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    try:
        for row, cells in enumerate(islice(reader, HEAD_ROWS), start=1):
            end = sum(map(len, lines[: reader.line_num]))
            yield Header([cell.strip() for cell in cells], delimiter, row, end)
    except csv.Error:
        return


def _parse(data: bytes, name: str, header: Header) -> tuple[Any, list[int]]:
    """Every cell as text, and the positions of the rows left out for holding nothing."""
    keys = [str(index) for index in range(len(header.names))]
    quoted = data.find(b'"', header.end) >= 0
    skipped: list[int] = []
    ragged: list[Any] = []

    def judge(row: Any) -> str:
        if row.text.replace(header.delimiter, "").strip():
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data)[header.end :] if header.end < len(data) else pa.py_buffer(b"\n"),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 20),
            pyarrow.csv.ParseOptions(
                delimiter=header.delimiter,
                newlines_in_values=quoted,
                ignore_empty_lines=False,  # They count in the row numbers of messages.
                invalid_row_handler=judge,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        _check_quotes(data, name, header)
        if not ragged:
            raise InputError(f"{name} cannot be read as CSV: {error}") from None
        raise InputError(
            f"{name}, row {header.row + ragged[0].number}: {ragged[0].actual_columns} cells where "
            f"the header has {len(keys)}: {ragged[0].text[:80]!r}. Delete the row if it is a note, "
            f"add any cell that is left out, and quote cells that contain {header.delimiter!r}."
        ) from None
    if quoted and data.count(b"\n", header.end, -1) + 1 != table.num_rows + len(skipped):
        _check_quotes(data, name, header)
    return table, skipped


def _check_quotes(data: bytes, name: str, header: Header) -> None:
    """Refuse a quotation mark that is never closed: Arrow lets it swallow the rows below."""
    lines = map(bytes.decode, data[header.end :].splitlines(keepends=True))
    row = header.row + 1
    try:
        for _ in csv.reader(lines, delimiter=header.delimiter, strict=True):
            row += 1
    except csv.Error:
        raise InputError(
            f"{name}, row {row}: a quoted cell does not end with its quotation mark. Close it, "
            "and double any quotation mark inside it."
        ) from None


def _blank_rows(table: Any) -> list[int]:
    def blank(cells: Any) -> Any:
        return pc.or_(pc.equal(pc.binary_length(cells), 0), pc.utf8_is_space(cells))

    # Nothing, a space and a tab all sort before the first visible character.
    rows = pc.indices_nonzero(pc.less(table.column(0), "!"))
    for cells in table.columns:
        if len(rows):
            rows = rows.filter(blank(cells.take(rows)))
    return list(rows.to_pylist())
