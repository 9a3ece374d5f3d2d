"""Reads tables whose columns have types: Parquet and Feather files, and DataFrames. Adds columns to a DataFrame."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import narwhals
import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq

from policy_lab.data.decisions import DataError, Floats, Integers
from policy_lab.data.tables.files.kinds import Kind, open_bytes
from policy_lab.data.tables.files.sheet import Sheet, make_sheet

FRAME_NAME = "the DataFrame"


def _without_views(cells: Any) -> Any:
    """Arrow can neither filter nor search its view types."""
    if pa.types.is_dictionary(cells.type) and pa.types.is_string_view(cells.type.value_type):
        chunks = [chunk.dictionary.cast(pa.string()).take(chunk.indices) for chunk in cells.chunks]
        return pa.chunked_array(chunks, pa.string())
    if pa.types.is_string_view(cells.type) or pa.types.is_large_string(cells.type):
        return cells.cast(pa.string())
    return cells.cast(pa.large_binary()) if pa.types.is_binary_view(cells.type) else cells


def _as_sheet(name: str, table: Any) -> Sheet:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()  # to dotted names, as in a log
    return make_sheet(name, table.column_names, map(_without_views, table.columns), np.arange(table.num_rows) + 1)


def read_typed_file(path: Path, kind: Kind) -> Sheet:
    try:
        with open_bytes(path) as file:
            table = pq.ParquetFile(file).read() if kind is Kind.PARQUET else pyarrow.feather.read_table(file)
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{path}: cannot be read as {kind.value} ({error})") from None
    return _as_sheet(str(path), table)


def _pandas_column(series: Any) -> Any:
    try:
        return pa.array(series, from_pandas=True)
    except pa.ArrowException:  # mixed cells, such as numbers and "N/A", are read as a text file's would be
        return pa.array(series.astype("string"), from_pandas=True)


def _from_pandas(frame: Any) -> Any:
    """The named levels of the index are columns too."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [frame.index.get_level_values(name) for name in levels]
    columns += [frame.iloc[:, index] for index in range(frame.shape[1])]
    names = [".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame.columns]
    return pa.table(list(map(_pandas_column, columns)), names=[*map(str, levels), *names])


def collected(frame: Any) -> Any:
    """A lazy frame's rows; any other frame as it is."""
    wrapped = narwhals.from_native(frame, pass_through=True)
    return wrapped.collect().to_native() if isinstance(wrapped, narwhals.LazyFrame) else frame


def read_frame(frame: Any) -> Sheet:
    try:
        is_pandas = narwhals.dependencies.is_pandas_dataframe(frame)
        table = _from_pandas(frame) if is_pandas else pa.table(collected(frame))
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise DataError(f"this {type(frame).__name__} cannot be read as a table ({error})") from None
    return _as_sheet(FRAME_NAME, table)


def with_columns(frame: Any, columns: Mapping[str, Floats], rows: Integers) -> Any:
    """A new frame of the same library, or else an Arrow table. The columns hold values for these `rows` only."""
    wrapped = narwhals.from_native(frame, pass_through=True)
    if not isinstance(wrapped, narwhals.DataFrame):
        wrapped = narwhals.from_native(pa.table(frame), eager_only=True)
    added = []
    for name, values in columns.items():
        every_row = np.full(len(wrapped), np.nan)
        every_row[rows] = values
        added.append(narwhals.new_series(name, every_row, backend=wrapped.implementation))
    return wrapped.with_columns(*added).to_native()
