"""Scores a PySpark DataFrame in Spark's own Python workers."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from gradbeam._model import load
from gradbeam._tables import Path


def predict(frame: DataFrame, model: Path, *, keep: Sequence[str] | None = None, **settings: object) -> DataFrame:
    """Adds the model's columns to those that are kept, which are all by default.

    A row that cannot be scored gets nulls, and its reason in the column `error`. The settings are those of
    `gradbeam.load`. The executors need this package, and must be able to read the model's path.
    """
    path = os.fspath(model)
    path = path if "://" in path else os.path.abspath(path)
    options: dict[str, Any] = settings
    opened = load(path, **options)
    kept = list(frame.columns if keep is None else keep)
    if set(opened.inputs) <= set(frame.columns) and "inputs" not in settings:
        frame = frame[[frame[name] for name in frame.columns if name in kept or name in opened.inputs]]
    empty = to_arrow_schema(frame.schema).empty_table()
    added = from_arrow_schema(opened.predict(empty, errors="null").schema)
    schema = type(added)([*(frame.schema[name] for name in kept), *added])
    threads: dict[str, Any] = {"threads": int(frame.sparkSession.conf.get("spark.task.cpus", "1"))}

    def score(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        model = load(path, **(threads | options))  # the library keeps it for the worker's later tasks
        for batch in batches:
            answers = model.predict(batch, errors="null")
            yield from pa.table(batch.select(kept).columns + answers.columns, schema.names).to_batches()

    return frame.mapInArrow(score, schema)
