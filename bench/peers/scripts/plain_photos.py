"""Classifies a folder of photographs with ONNX Runtime: plain_photos.py MODEL FOLDER OUT"""

import sys
from pathlib import Path

import numpy as np
from photos import prepared
from session import open_session


def main() -> None:
    model, folder, out = sys.argv[1:]
    session, paths = open_session(model), sorted(map(str, Path(folder).iterdir()))
    with open(out, "w") as file:
        print("path,prediction", file=file)
        for first in range(0, len(paths), 16):
            batch = paths[first : first + 16]
            (logits,) = session.run(None, {"image": np.stack([prepared(path) for path in batch])})
            file.writelines(f"{path},{best}\n" for path, best in zip(batch, logits.argmax(1), strict=True))


if __name__ == "__main__":
    main()
