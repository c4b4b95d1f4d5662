"""The commands, as functions."""

import hashlib
import json
import os
import pathlib
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow.parquet as pq

from gradbeam import _command, _tables
from gradbeam._errors import UsageError
from gradbeam._tables import Path, Table

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Run:
    """A run's folder. It serves wherever a model's path does."""

    path: str

    def __fspath__(self) -> str:
        return self.path

    @property
    def validation(self) -> dict[str, float]:
        """The model's figures on the held-out rows. The folder must be local."""
        run = json.loads(pathlib.Path(self.path, "run.json").read_bytes())
        figures: dict[str, float] = run["outcome"].get("validation", {})
        return figures


def train(
    data: Path | Table,
    label: str | Sequence[str] | None = None,
    model: "Path | torch.nn.Module | dict[str, Any] | None" = None,
    out: Path | None = None,
    *,
    example: "dict[str, torch.Tensor] | None" = None,
    outputs: Sequence[str] | None = None,
    **settings: object,
) -> Run:
    """Trains a model, as `gradbeam train` does, in the folder out or else in a new temporary one.

    Settings are that command's flags, such as `epochs=5`, and the keys of the job file, such as `batch_size=64`.
    A PyTorch module is trained as it is, and gets its trained weights back. If the types of its inputs
    cannot be told from the data, example gives a batch of them by name. outputs names its results.
    """
    labels = label.split(",") if isinstance(label, str) else list(() if label is None else label)
    run = Run(os.fspath(out) if out is not None else tempfile.mkdtemp(prefix="gradbeam-"))
    is_module = "torch" in _tables.package_of(model)
    with tempfile.TemporaryDirectory() as scratch:
        settings |= {"data": path_of(data, scratch), "label": labels or None, "model": model, "out": run.path}
        if _tables.is_frame(settings.get("validation")):
            settings["validation"] = path_of(settings["validation"], scratch)
        if not is_module:
            _command.run("train", settings)
            return run
        if "://" in run.path:
            raise UsageError("a module gets its weights back from out, which must be a local folder")
        from gradbeam import _torch

        path = os.path.join(scratch, f"{type(model).__name__}.onnx")
        example = example or _torch.example_of(model, labels, settings)
        _torch.export(model, example, outputs or _torch.output_names(model, example, labels, settings), path)
        _command.run("train", settings | {"model": path, "model.head": "keep"})
    if not settings.get("dry_run"):
        _torch.restore(model, os.path.join(run.path, "weights.safetensors"))
    return run


def predict(data: Path | Table, model: Path, out: Path | None = None, **settings: object) -> Table:
    """Scores the rows in a pipeline, as `gradbeam predict` does, whose flags and keys are the settings.

    With out, it writes there, and returns the counts. Without, it returns the scored rows, which leave out
    any rejects: as a table of the kind that data is, or as Arrow's if that is a path.
    """
    with tempfile.TemporaryDirectory() as scratch:
        scores = os.path.join(scratch, "scores.parquet")
        settings |= {"data": path_of(data, scratch), "model": model, "out": out or scores}
        counts = json.loads(_command.run("predict", settings | {"json": True}, captured=True))
        return counts if out is not None else _tables.like(data, pq.read_table(scores))


def evaluate(
    data: Path | Table, model: Path, label: str | Sequence[str] | None = None, **settings: object
) -> dict[str, Any]:
    """Measures a model on labelled rows. It returns what `gradbeam evaluate --json` prints."""
    with tempfile.TemporaryDirectory() as scratch:
        settings |= {"data": path_of(data, scratch), "model": model, "label": label, "json": True}
        report: dict[str, Any] = json.loads(_command.run("evaluate", settings, captured=True))
        return report


def path_of(data: Path | Table, scratch: str) -> str:
    """Writes a table as a file. Its name and time follow from its content, so that a run on it can be resumed."""
    if isinstance(data, str | os.PathLike):
        return str(os.fspath(data))
    written = pathlib.Path(scratch, "table")
    pq.write_table(_tables.to_arrow(data), written, row_group_size=1 << 17)
    with written.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    path = written.rename(written.with_name(f"table-{digest}.parquet"))
    os.utime(path, (0, 0))
    return str(path)
