"""A model handler for RunInference, in Beam's Python SDK."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from apache_beam.ml.inference import base

from gradbeam._model import Model, load
from gradbeam._tables import Path


class ModelHandler(base.ModelHandler[Any, base.PredictionResult, Model]):  # type: ignore[misc]
    """Scores dicts, Beam rows, named tuples or NumPy rows. The settings are those of `gradbeam.load`.

    Each result's inference is a dict of the model's columns and `error`, which says why the others are None.
    """

    def __init__(self, model: Path, *, max_batch_size: int = 4096, **settings: object) -> None:
        super().__init__()
        self._path, self._max_batch_size = os.fspath(model), max_batch_size
        self._settings: dict[str, Any] = settings

    def load_model(self) -> Model:
        return load(self._path, **self._settings)

    def update_model_path(self, model_path: str | None = None) -> None:
        self._path = model_path or self._path

    def batch_elements_kwargs(self) -> dict[str, int]:
        return {"max_batch_size": self._max_batch_size}

    def run_inference(
        self, batch: Sequence[Any], model: Model, inference_args: dict[str, Any] | None = None
    ) -> Iterable[base.PredictionResult]:
        if isinstance(batch[0], np.ndarray):
            columns = model.predict(np.stack(batch), errors="null")
            answers = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        else:
            rows = [row._asdict() if hasattr(row, "_asdict") else row for row in batch]
            table = pa.Table.from_struct_array(pa.array(rows))  # which has the keys of every row
            answers = model.predict(table, errors="null").to_pylist()
        return [base.PredictionResult(row, answer, self._path) for row, answer in zip(batch, answers, strict=True)]
