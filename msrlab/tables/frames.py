"""A DataFrame as a `Sheet`, so that it meets the same checks as a file."""

import io
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from msrlab.exchange.errors import InputError
from msrlab.tables.sheet import Sheet


def read_frame(frame: Any, name: str) -> Sheet:
    """Named index levels count as columns. Rows go by their index if it is whole numbers."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{name} is a {type(frame).__name__}. Give a DataFrame or a file's path.")
    if frame.empty:
        raise InputError(f"{name} is empty. Give one with rows and columns.")
    rows = frame.index.to_numpy() if frame.index.dtype.kind in "iu" else np.arange(len(frame))
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    frame = frame.reset_index(levels) if levels else frame
    cells = [pa.chunked_array([_cells(column)]) for _, column in frame.items()]
    return Sheet(name, [str(column).strip() for column in frame.columns], cells, rows)


def _cells(column: "pd.Series[Any]") -> Any:
    if column.dtype.kind in "iuf":
        numbers = pa.array(column, from_pandas=True)
        try:  # Ids beside an empty cell arrive as floats, and 1e+12 would be another label.
            return numbers.cast(pa.int64())
        except pa.ArrowInvalid:
            return numbers
    return pa.array(column.astype("str"), from_pandas=True).cast(pa.string())


def frame_as_csv(frame: Any) -> bytes:
    """A file that reads as `frame` does, to the last digit."""
    sheet, file = read_frame(frame, "the DataFrame"), io.BytesIO()
    pyarrow.csv.write_csv(pa.table(sheet.cells, names=sheet.columns), file)
    return file.getvalue()
