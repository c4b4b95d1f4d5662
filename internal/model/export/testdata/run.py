"""Checks each FOLDER/model.onnx, and runs it in ONNX Runtime on FOLDER/cells.json.

It prepares the inputs as their metadata says, and writes FOLDER/outputs.json.
"""

import io
import json
import os
import re
import sys
from base64 import b64decode
from datetime import UTC, datetime
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime
from PIL import Image

NUMBERS = {"": "nan", "NA": "nan", "yes": "1", "no": "0"}


def prepare(kind: str, cell: str, shape: list[int]) -> object:
    """Returns one row of an input."""
    if kind == "date":
        return datetime.fromisoformat(cell).replace(tzinfo=UTC).timestamp() if cell else np.nan
    if kind == "vector" and len(shape) == 2:
        return list(enumerate(json.loads(cell or "[0, 0]")))
    if kind == "vector":
        return json.loads(cell or "[]") or [None] * shape[0]
    if kind == "text":
        words = re.findall(r"[a-z0-9]+|\S", cell.lower())  # enough for ASCII
        return (words + [""] * shape[0])[: shape[0]]
    if kind == "image":
        stored = Image.open(io.BytesIO(b64decode(cell))).convert("RGBA")
        white = Image.new("RGBA", stored.size, "white")
        image = Image.alpha_composite(white, stored).convert("RGB")
        resized = image.resize((shape[2], shape[1]), Image.Resampling.BILINEAR)
        return np.asarray(resized).transpose(2, 0, 1) / 255
    return cell if kind == "category" else float(NUMBERS.get(cell, cell))


def run(folder: Path) -> None:
    """Writes the outputs of one model."""
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    cells = json.loads((folder / "cells.json").read_text())
    described = json.loads(session.get_modelmeta().custom_metadata_map["gradbeam.inputs"])
    types = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}
    feeds = {}
    for about, value in zip(described, session.get_inputs(), strict=True):
        rows = [prepare(about["type"], cell, value.shape[1:]) for cell in cells[about["column"]]]
        feeds[about["name"]] = np.array(rows, dtype=types[value.type])
    names = [output.name.rstrip("_") for output in session.get_outputs()]
    outputs = [output.ravel().tolist() for output in session.run(None, feeds)]
    (folder / "outputs.json").write_text(json.dumps(dict(zip(names, outputs, strict=True))))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        run(Path(name))
