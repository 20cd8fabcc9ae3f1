"""A table whose cells are read as labels or numbers on request, and can be named in a message."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msrlab.exchange.arrays import Flags, Indices, Vector
from msrlab.exchange.errors import InputError, suggest
from msrlab.tables.labels import Labels, canonical, first_rows, numbered, places_of
from msrlab.tables.labels import fold as fold
from msrlab.tables.numbers import as_numbers, parse_numbers

# As programs write them. Nan and Na are people.
NO_NAMES = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "-", "–", "—")
# "Chance (%)" gives a unit. "Above 3%" names an outcome.
IN_PERCENT = re.compile(r"(?<!\d)(?<!\d\s)%")


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: list[str]
    cells: list[Any]
    """An Arrow array for each column: text from a file, text or numbers from a DataFrame."""
    rows: Indices
    """The number by which the user knows each row."""
    decimal: str | None = None
    """The decimal mark, if the user has said which it is."""
    semicolons: bool = False
    day_first: bool | None = None
    """Whether 1/2/2030 is in February, if the user has said."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.columns):
            places.setdefault(fold(name), []).append(place)
        return places

    @cached_property
    def _encodings(self) -> dict[int, tuple[Indices, Any]]:
        return {}

    def has(self, column: str) -> bool:
        return fold(column) in self._places

    def find(self, column: str) -> int:
        found = self._places.get(fold(column), [])
        found = [place for place in found if self.columns[place] == column] or found
        if not found:
            hint = suggest(column, self.columns)
            raise InputError(f"{self.name} has no column {column!r}. {hint}")
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns named {column!r}. Rename one.")
        return found[0]

    def error(self, row: int, column: str, problem: str) -> InputError:
        """An error about one cell. `problem` continues a sentence that begins with its text."""
        index = self.find(column)
        value = self.cells[index][row].as_py()
        text = "" if value is None else str(value).strip()
        shown = repr(text[:60]) if text else "an empty cell"
        place = f"{self.name}, row {self.rows[row]}, column {self.columns[index]!r}"
        return InputError(f"{place}: {shown} {problem}")

    def refuse(self, faulty: Flags, column: str, problem: str) -> None:
        """Raise the error for the first faulty row, if there is one."""
        if faulty.any():
            raise self.error(int(faulty.argmax()), column, problem)

    def take(self, rows: Indices) -> "Sheet":
        if len(rows) == len(self) and (rows[1:] > rows[:-1]).all():
            return self
        return replace(self, cells=[cells.take(rows) for cells in self.cells], rows=self.rows[rows])

    def with_labels(self, column: str, labels: Labels) -> "Sheet":
        cells = list(self.cells)
        cells[self.find(column)] = pa.chunked_array([labels.names], pa.string()).take(labels.codes)
        return replace(self, cells=cells)

    def where(self, conditions: Mapping[str, str]) -> "Sheet":
        """The rows whose text matches in every column given."""
        sheet, met = self, []
        for column, value in conditions.items():
            codes, names = sheet.labels(column)
            (place,) = places_of([str(value)], names)
            met.append(f"{column} = {str(value)!r}")
            if place < 0:
                hint = suggest(str(value), names)
                raise InputError(f"{self.name} has no row with {' and '.join(met)}. {hint}")
            sheet = sheet.take(np.flatnonzero(codes == place))
        return sheet

    def text(self, column: str, rows: Indices | None = None) -> Any:
        """The column, or some rows of it, as one Arrow array of labels."""
        if (place := self.find(column)) in self._encodings:
            codes, texts = self._encodings[place]
            return texts.take(codes if rows is None else codes[rows])
        cells = self.cells[place]
        cells = (cells if rows is None else cells.take(rows)).cast(pa.string()).fill_null("")
        return self._as_labels(cells.combine_chunks())

    def _as_labels(self, texts: Any) -> Any:
        return canonical(texts)

    def encoded(self, column: str) -> tuple[Indices, Any]:
        """Each row's place among the column's distinct labels, and those as an Arrow array."""
        if (place := self.find(column)) not in self._encodings:
            cells = self.cells[place].cast(pa.string()).fill_null("")
            chunks = cells.dictionary_encode().chunks  # They share one dictionary.
            codes = np.concatenate([chunk.indices.to_numpy() for chunk in chunks], dtype=np.int64)
            texts = self._as_labels(chunks[0].dictionary)
            if texts != chunks[0].dictionary:
                again = texts.dictionary_encode()
                codes, texts = again.indices.to_numpy().astype(np.int64)[codes], again.dictionary
            self._encodings[place] = codes, texts
        return self._encodings[place]

    def labels(self, column: str) -> Labels:
        codes, texts = self.encoded(column)
        return Labels(codes, texts.to_pylist())

    def coded(self, column: str) -> Labels:
        """As `labels`, in no order and with names to spare. One-letter cells need no hashing."""
        cells = self.cells[self.find(column)]
        if cells.type != pa.string() or cells.null_count or not _is_one_byte_wide(cells):
            return self.labels(column)
        codes = cells.cast(pa.binary(1)).combine_chunks().view(pa.uint8()).to_numpy()
        return Labels(codes, [chr(code).strip() for code in range(128)])

    def holds(self, column: str, labels: Sequence[str]) -> Flags:
        """Which rows hold one of these labels, exactly."""
        codes, texts = self.encoded(column)
        found = np.asarray(pc.is_in(texts, pa.array(labels, pa.string())), dtype=bool)
        return found.take(codes) if found.any() else np.zeros(len(codes), bool)

    def unnamed(self, column: str) -> Flags:
        return self.holds(column, NO_NAMES)

    def refuse_unnamed(self, column: str, rows: Flags | bool = True) -> None:
        """For a table in which each forecast takes several rows."""
        problem = "names nobody, so the row cannot be joined to the rest of its forecast."
        self.refuse(self.unnamed(column) & rows, column, problem)

    def people(self, column: str) -> Labels:
        """Names of people. Each row without a name is a person of its own."""
        labels = self.labels(column)
        unnamed = np.flatnonzero(self.unnamed(column))
        if not len(unnamed):
            return labels
        keys = labels.codes.copy()
        keys[unnamed] = len(labels.names) + np.arange(len(unnamed))
        names = labels.names + [f"unnamed (row {row})" for row in self.rows[unnamed]]
        codes = numbered(keys)
        return Labels(codes, [names[key] for key in keys[first_rows(codes)]])

    def in_percent(self, column: str) -> bool:
        return bool(IN_PERCENT.search(self.columns[self.find(column)]))

    def numbers(
        self,
        column: str,
        missing: Sequence[str] = (),
        *,
        percent: bool = False,
        small: bool = False,
    ) -> tuple[Vector, Flags]:
        """The column's numbers, nan where there is none, and the cells that hold other text.

        Blanks and `missing` are not other text. With `percent`, 70 is 70%.
        """
        cells = self.cells[self.find(column)]
        values, other, doubtful = parse_numbers(
            cells, missing, self.decimal, small=small, semicolons=self.semicolons
        )
        problem = (
            "could have a decimal comma or a thousands separator. Say which mark is the decimal "
            "one with --decimal '.' or --decimal ','."
        )
        self.refuse(doubtful, column, problem)
        if missing:
            values = np.where(np.isin(values, as_numbers(missing)), np.nan, values)
        if percent:
            signed = pc.match_substring(cells.cast(pa.string()), "%").fill_null(False)
            values = np.where(np.asarray(signed, dtype=bool), values, values / 100)
        return values, other


def _is_one_byte_wide(cells: Any) -> bool:
    return bool(pc.min_max(pc.binary_length(cells)).as_py() == {"min": 1, "max": 1})
