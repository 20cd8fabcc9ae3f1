"""Cells as release 0.1.0 read them. The accounts of a run that it saved fit no other reading."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow.compute as pc

from msrlab.exchange.arrays import Flags, Vector
from msrlab.tables.numbers import BLANKS
from msrlab.tables.sheet import Sheet

OFFSET = re.compile(r"(?<=GMT|UTC)[+-]")


class FirstSheet(Sheet):
    def _as_labels(self, texts: Any) -> Any:
        return pc.utf8_trim_whitespace(texts)

    def unnamed(self, column: str) -> Flags:
        return self.labels(column).among(BLANKS)

    def in_percent(self, column: str) -> bool:
        return False

    def numbers(self, column: str, missing: Sequence[str] = (), **_: bool) -> tuple[Vector, Flags]:
        return super().numbers(column, missing, small=True)


def as_first_read(sheet: Sheet, time: str | None = None) -> Sheet:
    """In the column of `time`, it took GMT+0200 for two hours behind."""
    sheet = FirstSheet(sheet.name, sheet.columns, sheet.cells, sheet.rows)
    if time is None:
        return sheet
    labels = sheet.labels(time)
    turned = [OFFSET.sub(lambda sign: "+-"[sign[0] == "+"], text) for text in labels.names]
    return sheet.with_labels(time, labels._replace(names=turned))
