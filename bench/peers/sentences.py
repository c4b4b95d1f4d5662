"""The whole predict command on real sentences, beside sentence-transformers."""

import csv
import gzip
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import PROJECT, Bench, Row, agree
from huggingface_hub import snapshot_download
from pyarrow import parquet
from scoring import race

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LEAST_COSINES = {"float32": 0.9999, "int8": 0.98}


def questions(path: Path, count: int) -> Path:
    """Writes Banking77's first questions."""
    shared = Path(os.environ.get("GRADBEAM_SHARED", PROJECT.parent / "shared"))
    with gzip.open(shared / "data/banking77-train.csv.gz", "rt", newline="") as source, path.open("w") as out:
        rows = itertools.islice(csv.DictReader(source), count)
        csv.writer(out).writerows([["text"], *([row["text"]] for row in rows)])
    return path


def vectors(path: Path) -> np.ndarray:
    return np.stack(parquet.read_table(path)["embedding"].to_numpy())


def embed(bench: Bench, count: int = 10_000) -> Iterator[Row]:
    # Both sides get the cache's folder, so that neither waits for the hub.
    model = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    data = questions(bench.fresh("questions.csv"), count)
    flags = ["predict", "--model", model, "--data", data, "--text", "text", "--precision"]
    times, megabytes = race(
        bench,
        lambda: bench.script("embed.py", model, data, bench.fresh("peer.parquet")),
        *(lambda p=p: bench.gradbeam(*flags, p, "--out", bench.fresh(f"{p}.parquet")) for p in LEAST_COSINES),
    )
    theirs = vectors(bench.scratch / "peer.parquet")
    for i, (precision, least) in enumerate(LEAST_COSINES.items(), start=1):
        cosine = (vectors(bench.scratch / f"{precision}.parquet") * theirs).sum(axis=1).min()
        note = f"{megabytes[i]:.0f} and {megabytes[0]:.0f} MB; the least cosine is {cosine:.5f}"
        agree(cosine >= least, note)
        work = f"{count:,} sentences through MiniLM, {precision}"
        yield Row(work, times[i], "sentence-transformers, float32", times[0], note=note)
