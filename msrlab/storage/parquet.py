"""Tables of arrays as Parquet files. A vector `x` takes the columns `x_0`, `x_1` and so on."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from msrlab.exchange.tape.journal import Table

# For each column that is kept as numbers and written as names: the names. -1 is written as null.
Names = Mapping[str, Sequence[str]]
VECTOR_COLUMN = re.compile(r"(.+)_\d+")


def write_table(path: Path, table: Table, names: Names) -> None:
    columns: dict[str, Any] = {}
    for key, values in table.items():
        if values.ndim == 2:
            columns |= {f"{key}_{j}": part for j, part in enumerate(np.asfortranarray(values).T)}
        elif key in names:
            codes = pa.array(values.astype(np.int32), mask=values < 0)
            columns[key] = pa.DictionaryArray.from_arrays(codes, pa.array(names[key], pa.string()))
        else:
            columns[key] = values
    arrow = pa.table(columns)
    schema = [field.with_nullable(bool(arrow[field.name].null_count)) for field in arrow.schema]
    # Prices and amounts hardly compress, and trying would take longer than the run did.
    pq.write_table(
        pa.Table.from_arrays(arrow.columns, schema=pa.schema(schema)),
        path,
        compression="none",
        use_dictionary=[key for key in names if key in table],
        write_statistics=False,
        write_batch_size=2**16,
    )


def read_table(path: Path, names: Names, skip: Sequence[str] = ()) -> Table:
    with pq.ParquetFile(path) as file:
        wanted = [key for key in file.schema_arrow.names if key not in skip]
        arrow = file.read(wanted, use_threads=False)
    table, vectors = {}, defaultdict(list)
    for key, column in zip(arrow.column_names, arrow.columns, strict=True):
        if key in names:
            table[key] = _codes(column, names[key])
        elif vector := VECTOR_COLUMN.fullmatch(key):
            vectors[vector[1]].append(column.to_numpy())
        else:
            table[key] = np.require(column.to_numpy(), requirements="W")
    return table | {key: np.stack(parts, axis=1) for key, parts in vectors.items()}


def _codes(column: Any, names: Sequence[str]) -> NDArray[np.int64]:
    coded, place = column.combine_chunks(), {name: index for index, name in enumerate(names)}
    if not pa.types.is_dictionary(coded.type):
        coded = coded.dictionary_encode()
    codes = np.array([*(place[name] for name in coded.dictionary.to_pylist()), -1])
    indices = coded.indices.fill_null(-1) if coded.null_count else coded.indices
    return np.asarray(codes[indices.to_numpy()])
