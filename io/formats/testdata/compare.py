"""compare.py ORIGINAL COPY ...: prints a line for each pair whose values, as pyarrow reads them, differ.

With --types first, the types must be the same too.
"""

import sys

import pyarrow as pa
import pyarrow.parquet as pq


def read(path: str) -> pa.Table:
    return pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()


def counted(kind: pa.DataType) -> pa.DataType:
    """Times become counts, since Python's cannot hold every year."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(counted(field.type)) for field in kind])
    return pa.int64() if pa.types.is_timestamp(kind) else kind


def values(table: pa.Table) -> str:
    """As text, in which NaN equals NaN."""
    return repr([table.num_rows, table.column_names, [c.cast(counted(c.type)).to_pylist() for c in table.columns]])


types = sys.argv[1] == "--types"
paths = sys.argv[1 + types :]
for original, copy in zip(paths[::2], paths[1::2], strict=True):
    want, got = read(original), read(copy)
    if values(got) != values(want):
        print(f"{copy}: {values(got)[:300]} is not {values(want)[:300]}")
    elif types and got.schema.types != want.schema.types:
        print(f"{copy}: {got.schema.types} is not {want.schema.types}")
