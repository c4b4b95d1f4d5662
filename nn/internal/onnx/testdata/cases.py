"""What the scripts that write test cases share. A case is a folder laid out like those of ONNX's own tests."""

import os
import tarfile
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads

import numpy as np
import onnx
import onnxruntime


def save(array: np.ndarray, path: Path) -> None:
    onnx.save_tensor(onnx.numpy_helper.from_array(array), path)


def record(path: Path, feeds: list[dict[str, np.ndarray]]) -> None:
    """Saves each feed beside a model, with ONNX Runtime's outputs. Outputs of strings are left out."""
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    for number, feed in enumerate(feeds):
        outputs = [
            np.float32([list(row.values()) for row in y]) if isinstance(y, list) else y for y in session.run(None, feed)
        ]
        folder = path.parent / f"test_data_set_{number}"
        folder.mkdir()
        for role, arrays in [("input", [feed[i.name] for i in session.get_inputs()]), ("output", outputs)]:
            for i, array in enumerate(a for a in arrays if a.dtype != object):
                save(array, folder / f"{role}_{i}.pb")


def pack(folder: str, archive: Path, level: int = 9) -> None:
    with tarfile.open(archive, "w:gz", compresslevel=level) as out:
        out.add(
            folder, "foreign", filter=lambda info: info.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)
        )
