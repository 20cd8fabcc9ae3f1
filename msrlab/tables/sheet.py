"""A table whose cells are read as labels or numbers on request, and can be named in a message."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msrlab.exchange.arrays import Flags, Indices, Vector
from msrlab.exchange.errors import InputError, suggest

BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—")
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
SPELLINGS = ((r"[\s\p{Z}]*%$", "e-2"), (",", "."), ("−", "-"))


def fold(text: str) -> str:
    """The form in which labels are compared: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def fold_all(texts: list[str]) -> list[str]:
    """`fold` for many trimmed texts, several times faster than one by one."""
    joined = "\0".join(texts)
    if (folded := fold(joined)) == joined:
        return texts
    parts = folded.split("\0")
    return parts if len(parts) == len(texts) else [fold(text) for text in texts]


class Labels(NamedTuple):
    """A column as its distinct texts, in order of appearance, and each row's place among them."""

    codes: Indices
    names: list[str]

    def merged(self, keys: Sequence[str]) -> "Labels":
        """Names with equal keys become one, spelled as it first was."""
        if len(set(keys)) == len(keys):
            return self
        places: dict[str, int] = {}
        recode = np.array([places.setdefault(key, len(places)) for key in keys])
        firsts = np.unique(recode, return_index=True)[1]
        return Labels(recode[self.codes], [self.names[first] for first in firsts])

    def among(self, folded: Sequence[str]) -> Flags:
        """Which rows hold one of these folded texts."""
        wanted = set(folded)
        found = np.array([name in wanted for name in fold_all(self.names)])
        return found.take(self.codes) if found.any() else np.zeros(len(self.codes), dtype=bool)

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: list[str]
    cells: list[Any]
    """An Arrow array for each column: text from a file, text or numbers from a DataFrame."""
    rows: Indices
    """The number by which the user knows each row."""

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
        return replace(self, cells=[cells.take(rows) for cells in self.cells], rows=self.rows[rows])

    def where(self, conditions: Mapping[str, str]) -> "Sheet":
        """The rows whose text matches in every column given."""
        sheet, met = self, []
        for column, value in conditions.items():
            labels = sheet.labels(column)
            matches = labels.among([fold(str(value))])
            met.append(f"{column} = {str(value)!r}")
            if not matches.any():
                hint = suggest(str(value), labels.names)
                raise InputError(f"{self.name} has no row with {' and '.join(met)}. {hint}")
            sheet = sheet.take(np.flatnonzero(matches))
        return sheet

    def text(self, column: str, rows: Indices | None = None) -> Any:
        """The column, or some rows of it, as one Arrow array of text."""
        cells = self.cells[self.find(column)]
        cells = (cells if rows is None else cells.take(rows)).cast(pa.string()).fill_null("")
        return pc.utf8_trim_whitespace(cells).combine_chunks()

    def digits(self, column: str) -> Indices | None:
        """The column at once, if every cell is one digit, as results mostly are."""
        cells = self.cells[self.find(column)]
        if not pa.types.is_string(cells.type) or cells.null_count:
            return None
        if pc.min_max(pc.binary_length(cells)).as_py() != {"min": 1, "max": 1}:
            return None
        packed = pa.concat_arrays(cells.chunks)  # A new array, so its text starts at offset 0.
        values = np.frombuffer(packed.buffers()[2], np.uint8, len(packed)) - np.uint8(ord("0"))
        return values if values.max() <= 9 else None

    def refuse_empty(self, column: str, problem: str) -> None:
        codes, texts = self._encoded(column)
        if (empty := pc.index(texts, "").as_py()) >= 0:
            self.refuse(codes == empty, column, problem)

    def refuse_unnamed(self, column: str) -> None:
        """For a table in which each forecast takes several rows."""
        problem = "names nobody, so the row cannot be joined to the rest of its forecast."
        self.refuse(self.labels(column).among(BLANKS), column, problem)

    def _encoded(self, column: str) -> tuple[Indices, Any]:
        """Each row's place among the column's distinct cells, and those cells, trimmed."""
        if (place := self.find(column)) not in self._encodings:
            cells = self.cells[place].cast(pa.string()).fill_null("")
            chunks = cells.dictionary_encode().chunks  # They share one dictionary.
            codes = np.concatenate([chunk.indices.to_numpy() for chunk in chunks], dtype=np.int64)
            texts = pc.utf8_trim_whitespace(chunks[0].dictionary)
            if texts != chunks[0].dictionary:
                again = texts.dictionary_encode()
                codes, texts = again.indices.to_numpy().astype(np.int64)[codes], again.dictionary
            self._encodings[place] = codes, texts
        return self._encodings[place]

    def spellings(self, column: str) -> Labels:
        codes, texts = self._encoded(column)
        return Labels(codes, texts.to_pylist())

    def codes(self, column: str) -> Indices:
        """The codes of `labels`. Plain keys need no folding, so they never become Python text."""
        codes, texts = self._encoded(column)
        plain = pc.and_(pc.ascii_is_printable(texts), pc.equal(pc.ascii_lower(texts), texts))
        spaced = pc.match_substring(texts, "  ")
        return codes if pc.all(pc.and_not(plain, spaced)).as_py() else self.labels(column).codes

    def labels(self, column: str) -> Labels:
        """The column's texts, taking those that differ only in case or spacing as one."""
        labels = self.spellings(column)
        folded = fold_all(labels.names)
        return labels if folded is labels.names else labels.merged(folded)

    def people(self, column: str) -> Labels:
        """Names of people. Each row without a name is a person of its own."""
        labels = self.spellings(column)
        seen: dict[str, str] = {}
        for code, name in enumerate(labels.names):
            if fold(name) not in BLANKS and (other := seen.setdefault(fold(name), name)) != name:
                problem = f"differs from {other!r} only in case or spacing. Spell one person's "
                problem += "name one way, or give two people different names."
                raise self.error(labels.first_row(code), column, problem)
        unnamed = np.flatnonzero(labels.among(BLANKS))
        if not len(unnamed):
            return labels
        codes = labels.codes.copy()
        codes[unnamed] = len(labels.names) + np.arange(len(unnamed))
        names = labels.names + [f"unnamed (row {row})" for row in self.rows[unnamed]]
        encoded = pa.array(codes).dictionary_encode()
        return Labels(
            encoded.indices.to_numpy().astype(np.int64),
            [names[i] for i in encoded.dictionary.to_numpy()],
        )

    def numbers(self, column: str, missing: Sequence[str] = ()) -> tuple[Vector, Flags]:
        """The column's numbers, nan where there is none, and the cells that hold other text.

        Decimal commas and percent signs are understood. Blanks and `missing` are not other text.
        """
        values, other = parse_numbers(self.cells[self.find(column)], missing)
        if missing:
            marks, _ = parse_numbers(pa.chunked_array([list(missing)]))
            values = np.where(np.isin(values, marks), np.nan, values)
        return values, other

    def probabilities(self, column: str, missing: Sequence[str] = (), fix: str = "") -> Vector:
        """The column as probabilities, nan where none is given."""
        values, other = self.numbers(column, missing)
        problem = f"is not a probability. Write a number from 0 to 1, or 0% to 100%. {fix}"
        self.refuse(other | (values < 0) | (values > 1), column, problem.strip())
        return values


def parse_numbers(cells: Any, missing: Sequence[str] = ()) -> tuple[Vector, Flags]:
    """Numbers (nan where there is none) from an Arrow array, and where it holds other text."""
    try:
        plain = _blanks_as_nulls(cells) if pa.types.is_string(cells.type) else cells
        # Arrow is slow to fail on a long column, so a few cells go first.
        plain[:100].cast(pa.float64())
        return plain.cast(pa.float64()).to_numpy(), np.zeros(len(cells), dtype=bool)
    except pa.ArrowInvalid:
        pass
    text = pc.utf8_lower(pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null("")))
    blank = pc.is_in(text, pa.array([*BLANKS, *(mark.strip().lower() for mark in missing)]))
    for pattern, replacement in SPELLINGS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    number = pc.match_substring_regex(text, NUMBER)
    values = pc.if_else(number, text, None).cast(pa.float64()).to_numpy()
    return values, ~pc.or_(number, blank).to_numpy()


def _blanks_as_nulls(cells: Any) -> Any:
    """The two usual ways to write nothing. Measuring cells is quicker than comparing them."""
    if (pc.min(pc.binary_length(cells)).as_py() or 0) > len("NA"):
        return cells
    blank = pc.or_(pc.equal(cells, ""), pc.equal(cells, "NA"))
    return pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells
