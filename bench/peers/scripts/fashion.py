"""Reads Fashion-MNIST."""

import gzip
from pathlib import Path

import numpy as np


def read(folder: str, part: str) -> tuple[np.ndarray, np.ndarray]:
    """Returns the images of "train" or "t10k" as rows in 0..1, and their labels."""

    def content(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((Path(folder) / name).read_bytes()), np.uint8, offset=header)

    images = content(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784).astype(np.float32) / 255
    return images, content(f"{part}-labels-idx1-ubyte.gz", 8).astype(np.int64)
