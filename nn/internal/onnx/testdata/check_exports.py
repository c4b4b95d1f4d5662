"""Checks each case under a folder with onnx.checker and ONNX Runtime.

A case is a folder laid out like those of ONNX's own tests. Run by the Go tests.
"""

import os
import sys
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads

import numpy as np
import onnx
import onnxruntime


def tensors(folder: Path, prefix: str) -> list[np.ndarray]:
    count = len(list(folder.glob(f"{prefix}_*.pb")))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(folder / f"{prefix}_{i}.pb")) for i in range(count)]


def check(case: Path) -> None:
    onnx.checker.check_model(case / "model.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(case / "model.onnx", options, providers=["CPUExecutionProvider"])
    for data in sorted(case.glob("test_data_set_*")):
        feed = {info.name: x for info, x in zip(session.get_inputs(), tensors(data, "input"), strict=True)}
        for got, want in zip(session.run(None, feed), tensors(data, "output"), strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, strict=True)


def main(folder: Path) -> int:
    onnxruntime.set_default_logger_severity(4)
    failures = 0
    for case in sorted(folder.iterdir()):
        try:
            check(case)
        except Exception as error:  # noqa: BLE001 - the libraries' errors share no other base
            print(f"{case.name}: {' '.join(str(error).split())[:400]}")
            failures += 1
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
