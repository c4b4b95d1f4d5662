"""Scores in this process."""

import json
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gradbeam import _command, _library, _tables
from gradbeam._errors import UsageError
from gradbeam._tables import Path, Table

Errors = Literal["raise", "null"]

# Each call of the library gives every thread so many turns. Ctrl-C is heard between calls.
TURNS = 16

# The settings whose key is not predict.NAME.
KEYS = {
    "threads": "platform.threads",
    "text": "predict.text.column",
    **{name: f"predict.text.{name}" for name in ("prompt", "tokenizer")},
    **{name: f"data.{name}" for name in ("date_order", "decimal", "missing")},
}


def load(
    model: Path,
    *,
    probabilities: bool = False,
    top: int = 0,
    threshold: float | None = None,
    explain: int = 0,
    inputs: Sequence[str] = (),
    **settings: object,
) -> "Model":
    """Opens a run's folder, an ONNX file, another program's trees or hf://ORG/NAME, on any store.

    The arguments are the flags of `gradbeam predict`, such as `output="embedding"` or `precision="int8"`.
    `threads` holds for all models in the process.
    """
    options = {"probabilities": probabilities, "top": top, "threshold": threshold, "explain": explain}
    keys: dict[str, str] = {}
    for name, value in settings.items():
        keys.update(_command.flatten(KEYS.get(name, name if "." in name else f"predict.{name}"), value))
    return Model({"path": os.fspath(model), "options": options | {"inputs": list(inputs)}, "settings": keys})


class Model:
    """A model in this process, from `load`. Threads may share it, and it is pickled as its path and settings."""

    def __init__(self, request: dict[str, Any]) -> None:
        reply = _library.call("open", json.dumps(request).encode())
        self._request, self._handle, self._rows = request, reply["handle"], reply["rows"] * TURNS
        self.inputs: list[str] = [column["Name"] for column in reply["inputs"]]
        """The columns that it reads, in the order in which an array must have them."""
        weakref.finalize(self, _library.close, self._handle)

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[dict[str, Any]]]:
        return Model, (self._request,)

    def predict(self, rows: NDArray[Any] | Table, *, errors: Errors = "raise") -> Table:
        """Gives the columns that `gradbeam predict` would add, with a row for each of rows.

        A table gives a table of its own kind, and an array a dict of arrays. A row that cannot be scored raises
        UsageError or, with errors="null", gets nulls, and its reason in a further column, `error`.
        """
        if errors not in ("raise", "null"):
            raise UsageError(f"errors is {errors!r}, and must be 'raise' or 'null'")
        if isinstance(rows, np.ndarray):
            return self._predict_array(rows, errors)
        table, first, parts = _tables.to_arrow(rows), 0, []
        for batch in table.to_batches(self._rows) or [pa.RecordBatch.from_pylist([], table.schema)]:
            parts.append(self._answer(batch, None, first, errors))
            first += len(batch)
        return _tables.like(rows, pa.Table.from_batches(parts))

    def _predict_array(self, array: NDArray[Any], errors: Errors) -> dict[str, NDArray[Any]]:
        if array.ndim == 0 or 0 in array.shape[1:]:
            raise UsageError(f"wrong shape: an array of shape {array.shape} has no rows of values")
        results: dict[str, NDArray[Any]] = {}
        for first, answers in self._answer_slices(array, errors):
            for name, column in zip(answers.column_names, answers.columns, strict=True):
                values = _tables.to_numpy(column)
                results[name] = room_for(values, results.get(name), len(array))
                results[name][first : first + len(values)] = fitted(values, results[name])
        return results

    def _answer_slices(self, array: NDArray[Any], errors: Errors) -> Iterator[tuple[int, pa.RecordBatch]]:
        for first in range(0, max(len(array), 1), self._rows):
            batch = pa.record_batch({"rows": _tables.flat_rows(array[first : first + self._rows])})
            yield first, self._answer(batch, array.shape[1:], first, errors)

    def _answer(
        self, rows: pa.RecordBatch, shape: tuple[int, ...] | None, first: int, errors: Errors
    ) -> pa.RecordBatch:
        answers, rejects = _library.predict(self._handle, rows, shape)
        if errors == "null":
            return with_rejects(answers, rejects)
        for row, reason in rejects.items():
            raise UsageError(f"row {first + row}: {reason} (errors='null' scores the other rows)")
        return answers


def with_rejects(answers: pa.RecordBatch, rejects: dict[int, str]) -> pa.RecordBatch:
    rows = len(answers) + len(rejects)
    reasons = pa.nulls(rows, pa.string())
    if rejects:
        rejected = np.isin(np.arange(rows), list(rejects))
        answers = answers.take(pa.array(np.cumsum(~rejected) - 1, mask=rejected))
        reasons = pa.array(map(rejects.get, range(rows)), pa.string())
    return pa.record_batch([*answers.columns, reasons], [*answers.column_names, "error"])


def room_for(values: NDArray[Any], result: NDArray[Any] | None, rows: int) -> NDArray[Any]:
    """Gives a whole column's array, in a form that can hold these values too."""
    if result is None:
        return np.empty((rows, *values.shape[1:]), values.dtype)
    if result.shape[1:] != values.shape[1:]:
        return as_objects(result)
    return result.astype(np.result_type(result, values), copy=False)


def fitted(values: NDArray[Any], result: NDArray[Any]) -> NDArray[Any]:
    return values if values.shape[1:] == result.shape[1:] else as_objects(values)


def as_objects(array: NDArray[Any]) -> NDArray[Any]:
    return array if array.ndim == 1 else np.fromiter(array, object, len(array))
