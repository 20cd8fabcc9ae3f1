"""The tape's short tables, which Python appends to: news, rule changes, fixings, payments."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from msrlab.exchange.tape.columns import JOURNAL

Table: TypeAlias = dict[str, NDArray[Any]]
_COLUMNS = {table: {"time", *columns} for table, columns in JOURNAL.items()}


class Journal:
    """Named tables, each in order of its `time` column.

    Appending only keeps a reference, so a run pays for no table that nobody reads.
    """

    def __init__(self, tables: Mapping[str, Table] | None = None) -> None:
        """Whole `tables` are taken as they are, since an earlier release's may lack a column."""
        self._batches = {name: [table] for name, table in (tables or {}).items()}

    def append(self, table: str, /, **columns: Any) -> None:
        """Add rows. An array has one entry (or one vector) a row; a scalar is repeated."""
        if columns.keys() != _COLUMNS[table]:
            raise TypeError(
                f"{table} has the columns {('time', *JOURNAL[table])}, not {(*columns,)}"
            )
        self._batches.setdefault(table, []).append(columns)

    def __contains__(self, table: str) -> bool:
        return table in self._batches

    def names(self) -> list[str]:
        return list(self._batches)

    def __getitem__(self, table: str) -> Table:
        batches = self._batches[table]
        lengths = [_length(batch) for batch in batches]
        whole = {name: _join([batch[name] for batch in batches], lengths) for name in batches[0]}
        self._batches[table] = [whole]
        return dict(whole)

    def latest(self, table: str) -> dict[str, Any]:
        """The last row of a table of numbers, without joining the rest; empty if there is none."""
        batch = self._batches[table][-1] if table in self else {}
        return {key: v[-1] if isinstance(v, np.ndarray) else v for key, v in batch.items()}

    def between(self, start: float, end: float) -> "Journal":
        """The rows after `start`, up to and including `end`."""
        part = {}
        for name in self._batches:
            table = self[name]
            first, last = np.searchsorted(table["time"], [start, end], side="right")
            if last > first:
                part[name] = {key: column[first:last] for key, column in table.items()}
        return Journal(part)

    def rows(self, table: str) -> list[dict[str, Any]]:
        """The table row by row, in plain Python types; none if nothing was appended to it."""
        if table not in self:
            return []
        columns = {name: column.tolist() for name, column in self[table].items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _length(batch: dict[str, Any]) -> int:
    return max((len(v) for v in batch.values() if isinstance(v, np.ndarray)), default=1)


def _join(parts: list[Any], lengths: list[int]) -> NDArray[Any]:
    if not any(isinstance(part, np.ndarray) for part in parts):
        return np.repeat(np.array(parts, object if isinstance(parts[0], str) else None), lengths)
    arrays = [
        part if isinstance(part, np.ndarray) else _join([part], [length])
        for part, length in zip(parts, lengths, strict=True)
    ]
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
