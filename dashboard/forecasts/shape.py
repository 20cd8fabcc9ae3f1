"""What a table's first rows make plain about its layout. The user is asked the rest."""

from typing import NamedTuple

import numpy as np

from msrlab.records.columns import SAMPLED_ROWS
from msrlab.records.layout import Upload
from msrlab.records.results import WORDS
from msrlab.tables.labels import fold
from msrlab.tables.numbers import BLANKS, as_numbers
from msrlab.tables.reader import column_names, read_csv

NAMES_OF_RESULTS = {"result", "outcome", "answer", "resolution", "winner", "won"}


class Shape(NamedTuple):
    columns: list[str]
    results: list[str]  # The columns that may say what happened.
    plain: bool  # Whether there is one such column, and it holds only yes and no.
    long: bool  # Whether a question seems to take several rows.


def shape_of(table: Upload) -> Shape:
    columns = column_names(table.data, table.name)
    sheet = read_csv(table.data, table.name, columns)
    sheet = sheet.take(np.arange(min(len(sheet), SAMPLED_ROWS)))
    yes_or_no, chances, repeating = [], [], []
    for name in columns:
        cells = sheet.cells[sheet.columns.index(name)].to_pylist()
        texts = [text for text in map(fold, cells) if text not in BLANKS]
        if not texts:
            continue
        values = as_numbers(texts)
        if (np.isin(values, (0, 1)) | np.isin(texts, list(WORDS))).all():
            yes_or_no.append(name)
        elif ((values > 0) & (values < 1)).any():
            chances.append(name)
        else:
            repeating.append(len(set(texts)) < len(texts))
    results = [name for name in columns if name in yes_or_no or fold(name) in NAMES_OF_RESULTS]
    # With one forecast to a row, any label that recurs may be a question's or a forecaster's.
    long = any(repeating) if len(chances) == 1 else len(repeating) > 1 and all(repeating[:2])
    return Shape(columns, results, len(results) == len(yes_or_no) == 1, long)
