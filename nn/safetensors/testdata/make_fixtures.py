"""Writes python.safetensors, and checks that Python's library reads go.safetensors.

go.safetensors is what Marshal gives for the tensors in TestMarshalGivesTheFileThatPythonReads.
"""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

HERE = Path(__file__).parent


def write() -> None:
    floats = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
    signed = [torch.int8, torch.int16, torch.int32, torch.int64]
    unsigned = [torch.uint8, torch.uint16, torch.uint32, torch.uint64]
    groups = [([1.5, -0.25], floats), ([100, -3], signed), ([200, 3], unsigned), ([True, False], [torch.bool])]
    tensors = {
        str(dtype).removeprefix("torch."): torch.tensor([values], dtype=dtype)
        for values, dtypes in groups
        for dtype in dtypes
    }
    save_file(tensors, HERE / "python.safetensors", metadata={"format": "pt"})


def check() -> None:
    with safe_open(HERE / "go.safetensors", framework="pt") as file:
        assert file.metadata() == {"round": "3", "note": "<é>"}
        assert file.get_tensor("weight").tolist() == [[1, 2, 3], [4, 5, -6.5]]
        assert file.get_tensor("step").tolist() == 1 << 40
        assert file.get_tensor("mask").tolist() == [True, False, True]
        assert file.get_tensor("empty").shape == (0, 4)


if __name__ == "__main__":
    write()
    check()
