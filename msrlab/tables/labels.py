"""Names and ids. They are kept as written, and only another encoding makes the same name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msrlab.exchange.arrays import Flags, Indices

# A program that reads the id 1 beside an empty cell writes it back as 1.0.
WHOLE = r"^(-?\d+)\.0+$"


def fold(text: str) -> str:
    """`text` without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def loose(text: str) -> str:
    """What is left of a label once a spreadsheet or a typist has been at it: 06 is 6."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", fold(text))


def canonical(texts: Any) -> Any:
    """An Arrow array of labels, trimmed, with accents and spaces encoded one way and 1.0 as 1."""
    texts = pc.utf8_trim_whitespace(texts)
    if not _is_ascii(texts):
        composed = [
            unicodedata.normalize("NFC", text).replace("\xa0", " ") for text in texts.to_pylist()
        ]
        texts = pa.array(composed, pa.string())
    if pc.any(pc.match_substring(texts, ".0")).as_py():
        texts = pc.replace_substring_regex(texts, WHOLE, r"\1")
    return texts


def _is_ascii(texts: Any) -> bool:
    return bool(pc.all(pc.string_is_ascii(texts), min_count=0).as_py())


def places_of(wanted: Sequence[str], names: Sequence[str]) -> Indices:
    """Where each stands among `names`, or -1. It may be spelled loosely if only one name fits."""
    known, asked = (pa.array(texts, pa.string()) for texts in (names, wanted))
    found = pc.coalesce(pc.index_in(asked, known), pc.index_in(canonical(asked), canonical(known)))
    places = np.array(found.fill_null(-1), dtype=np.int64)
    if (places < 0).any():
        near: dict[str, int] = {}
        for place, key in enumerate(map(loose, names)):
            near[key] = -1 if key in near else place
        for index in np.flatnonzero(places < 0).tolist():
            places[index] = near.get(loose(wanted[index]), -1)
    return places


def twins(texts: Any) -> tuple[str, str] | None:
    """The first two in an Arrow array of distinct labels that a reader would take for one."""
    folded = pc.utf8_rtrim(pc.utf8_lower(texts), ".")
    if not _is_ascii(texts):
        folded = pc.utf8_normalize(folded, "NFKD")
    if pc.any(pc.match_substring(folded, "  ")).as_py():
        folded = pc.replace_substring_regex(folded, " +", " ")
    if folded == texts:
        return None
    codes = folded.dictionary_encode().indices.to_numpy()
    for second in np.flatnonzero(codes != np.arange(len(codes)))[:1]:
        return texts[codes[second]].as_py(), texts[second].as_py()
    return None


class Labels(NamedTuple):
    """A column as its distinct texts, in order of appearance, and each row's place among them."""

    codes: Indices
    names: list[str]

    def merged(self, keys: Sequence[str]) -> "Labels":
        """Names with equal keys become one, spelled as it first was."""
        places: dict[str, int] = {}
        recode = np.array([places.setdefault(key, len(places)) for key in keys])
        firsts = np.unique(recode, return_index=True)[1]
        return Labels(recode[self.codes], [self.names[first] for first in firsts])

    def among(self, folded: Iterable[str]) -> Flags:
        """Which rows hold one of these folded texts."""
        wanted = set(folded)
        return np.array([fold(name) in wanted for name in self.names]).take(self.codes)

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


def numbered(keys: Indices) -> Indices:
    """Each key's place among the distinct ones, in order of appearance."""
    if (highest := keys.max(initial=0)) < 4 * len(keys):  # A table is faster than hashing.
        rows, first = np.arange(len(keys)), np.full(highest + 1, len(keys))
        np.minimum.at(first, keys, rows)
        origins = first.take(keys)
        return np.asarray((np.cumsum(origins == rows) - 1).take(origins))
    return np.asarray(pa.array(keys).dictionary_encode().indices.to_numpy(), dtype=np.int64)


def first_rows(codes: Indices) -> Indices:
    """Where each code first stands, for codes in order of appearance."""
    highest = np.maximum.accumulate(codes)
    is_new = np.ones(len(codes), bool)
    np.not_equal(highest[1:], highest[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


def combined(columns: Sequence[Indices]) -> Indices:
    """A number for each row, which rows share if they have the same code in every column."""
    codes = columns[0]
    for more in columns[1:]:
        codes = numbered(codes * (more.max() + 1) + more)
    return codes
