"""Turns the user's kinds of table into Arrow's, and back."""

import math
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gradbeam._errors import UsageError

# A pandas or Polars DataFrame, an Arrow table or batch, or a dict of columns. None of their packages is needed.
Table: TypeAlias = Any
Path: TypeAlias = str | os.PathLike[str]


def package_of(value: object) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def is_frame(value: object) -> bool:
    return hasattr(type(value), "columns")


def to_arrow(table: Table) -> pa.Table:
    """Shares the table's memory wherever Arrow lays it out alike."""
    if isinstance(table, Mapping):
        return pa.table({str(name): column_of(values) for name, values in table.items()})
    if "pandas" in package_of(table) and is_frame(table):
        if table.columns.has_duplicates:
            raise UsageError(f"the table has several columns named {table.columns[table.columns.duplicated()][0]!r}")
        return pa.table({str(name): column_of_series(series) for name, series in table.items()})
    if "polars" in package_of(table) and is_frame(table):
        return table.lazy().collect().to_arrow()
    if hasattr(table, "__arrow_c_stream__"):
        return pa.table(table)
    raise TypeError(f"expected a pandas, Polars or Arrow table, or a dict of columns, not {type(table).__name__}")


def column_of_series(series: Table) -> pa.Array:
    first = next(iter(series), None) if series.dtype == object else None
    if isinstance(first, np.ndarray) and first.ndim > 1:
        return pa.array([np.asarray(cell).tolist() for cell in series])
    return pa.array(series, from_pandas=True)


def column_of(values: Table) -> pa.Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if "torch" in package_of(values):
        values = values.detach().cpu().numpy()
    if not isinstance(values, np.ndarray):
        return pa.array(values, from_pandas=True)
    column = flat(values)
    for size in reversed(values.shape[1:]):
        column = pa.FixedSizeListArray.from_arrays(column, size)
    return column


def flat_rows(array: NDArray[Any]) -> pa.Array:
    """Has each row as one list, whatever its shape."""
    return (
        flat(array) if array.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat(array), math.prod(array.shape[1:]))
    )


def flat(array: NDArray[Any]) -> pa.Array:
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(np.float64), np.nan)
    values = np.asarray(array, np.uint8 if array.dtype == bool and array.ndim > 1 else array.dtype.newbyteorder("="))
    try:
        return pa.array(values.reshape(-1))
    except pa.ArrowException as error:
        raise TypeError(f"wrong dtype: an array of {array.dtype} cannot be a model's input") from error


def to_numpy(column: pa.Array) -> NDArray[Any]:
    """Makes a matrix of lists that have one length."""
    if pa.types.is_list(column.type) and not column.null_count and pa.types.is_floating(column.type.value_type):
        lengths = np.diff(column.offsets.to_numpy())
        if len(lengths) and lengths.min() == lengths.max():
            return to_numpy(column.flatten()).reshape(len(column), -1)
    array: NDArray[Any] = column.to_numpy(zero_copy_only=False)
    return array


def like(original: Table, table: pa.Table) -> Table:
    """Gives the table as the kind that the original is."""
    if "pandas" in package_of(original):
        frame = table.to_pandas()
        return frame.set_axis(original.index) if len(frame) == len(original) else frame
    if "polars" in package_of(original):
        import polars

        return polars.from_arrow(table, rechunk=False)
    if isinstance(original, Mapping):
        return {name: to_numpy(table[name].combine_chunks()) for name in table.column_names}
    return table
