"""Many workers, large embeddings, and sparse or wide data: quality, CPU time and memory beside a smaller run's."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Argument, Bench, Finished, Row
from tables import evaluate, train
from training import FASHION


def stored(bench: Bench, name: str, columns: dict[str, np.ndarray]) -> Path:
    path = bench.fresh(f"{name}.parquet")
    pq.write_table(pa.table(columns), path, row_group_size=250_000)
    return path


def outcome(bench: Bench) -> dict[str, Any]:
    return json.loads((bench.scratch / "run/run.json").read_text())["outcome"]


def fashion(bench: Bench) -> Iterator[Row]:
    for flags in [[], ["--parallelism", "16"], ["--parallelism", "64"], ["--workers", "16"]]:
        run = train(bench, f"{FASHION}/train-images-idx3-ubyte.gz", "--model", "mlp", *flags)
        accuracy, epochs = evaluate(bench, f"{FASHION}/t10k-images-idx3-ubyte.gz")["accuracy"], outcome(bench)["epochs"]
        note = f"accuracy {accuracy:.4f}; {epochs:g} epochs of {run.cpu / epochs:.2f} s of CPU; {run.megabytes:.0f} MB"
        yield Row(f"Fashion-MNIST MLP {' '.join(flags)}", run.seconds, note=note)


def curved(bench: Bench, rows: int, seed: int) -> Path:
    """Returns a table of 16 numbers, and a class that is far from linear in 12 of them."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((16, rows), dtype=np.float32)
    z = x[0] * x[1] + np.sin(2 * x[2] + x[3]) + 0.7 * x[4] ** 2 + np.abs(x[5] - x[6])
    z += np.tanh(2 * x[7] * x[8]) * x[9] + 0.3 * (x[10] + x[11]) - 1.8
    label = 3 * z + random.logistic(size=rows) > 0
    return stored(bench, f"curved-{seed}", {f"x{i}": column for i, column in enumerate(x)} | {"y": label})


def many(bench: Bench) -> Iterator[Row]:
    data, test = curved(bench, 4_000_000, 0), curved(bench, 200_000, 1)
    for workers, sync in [(1, "rounds"), (16, "rounds"), (64, "rounds"), (16, "periodic"), (64, "periodic")]:
        run = train(bench, data, "--label", "y", "--model", "mlp", "--workers", workers, f"--set=train.sync={sync}")
        note = f"loss {evaluate(bench, test)['loss']:.4f}; {outcome(bench)['epochs']:g} epochs; {run.cpu:.0f} s of CPU"
        yield Row(f"an MLP on 4 million rows, {workers} workers, {sync}", run.seconds, note=note)


def ratings(bench: Bench, users: int, each: int) -> Path:
    """Returns ratings of 2,000 items, which follow from a bias and four tastes of each user and item."""
    random = np.random.default_rng(users)
    user, item = np.repeat(np.arange(users), each), random.integers(2000, size=users * each)
    people, things = random.normal(size=(users, 5)), random.normal(size=(2000, 5))
    taste = 0.3 * (people[user, 1:] * things[item, 1:]).sum(axis=1)
    rating = 0.7 * people[user, 0] + 0.5 * things[item, 0] + taste + 0.3 * random.normal(size=len(user))
    order = random.permutation(len(user))
    return stored(bench, "ratings", {"user": user[order], "item": item[order], "rating": rating[order]})


def recommender(bench: Bench) -> Iterator[Row]:
    for users, each, workers in [(100_000, 10, 1), (100_000, 10, 32), (1_000_000, 3, 1)]:
        run = train(bench, ratings(bench, users, each), "--label", "rating", "--workers", workers)
        known = next(line for line in run.output.splitlines() if "embeddings" in line).split(":")[-1].strip()
        note = f"RMSE {outcome(bench)['validation']['rmse']:.4f}; {run.megabytes:.0f} MB; embeddings for {known}"
        yield Row(f"a recommender of {users:,} users, {workers} workers", run.seconds, note=note)


def libsvm(bench: Bench, name: str, rows: int, filled: int, seed: int) -> Path:
    """Returns rows of a million features, of which the first are the commonest, as words are."""
    features, random = 1_000_000, np.random.default_rng(seed)
    weights = np.random.default_rng(0).normal(size=features + 1)
    with bench.fresh(name).open("w") as file:
        for drawn in (features ** random.random((rows, 2 * filled))).astype(int):
            indices = np.sort(random.permutation(np.unique(drawn))[:filled])
            label = 4 * weights[indices].sum() / filled**0.5 + random.logistic() > 0
            print(int(label), *(f"{i}:1" for i in indices), file=file)
    return bench.scratch / name


def sparse(bench: Bench) -> Iterator[Row]:
    for filled in [32, 128]:
        data, test = libsvm(bench, "train.svm", 200_000, filled, 1), libsvm(bench, "test.svm", 50_000, filled, 2)
        run = train(bench, data, "--label", "label", "--model", "linear")
        peer = bench.script("sparse_logistic.py", data, test)
        note = f"accuracy {evaluate(bench, test)['accuracy']:.4f} and {peer.figures()[0]:.4f}; {run.megabytes:.0f} MB"
        yield Row(f"a million features, {filled} in a row", run.seconds, "scikit-learn", peer.seconds, note=note)


def wide(bench: Bench) -> Iterator[Row]:
    def both(columns: int) -> list[Finished]:
        x = np.random.default_rng(0).standard_normal((columns, 2000), dtype=np.float32)
        data = stored(bench, "wide", {f"x{i}": column for i, column in enumerate(x)} | {"y": x[:5].sum(axis=0) > 0})
        scoring: list[Argument] = ["predict", "--model", "run", "--data", data, "--out", bench.fresh("scores.parquet")]
        return [train(bench, data, "--label", "y", "--model", "mlp", "--epochs", 2), bench.gradbeam(*scoring)]

    for command, few, more in zip(["train", "predict"], both(2000), both(20_000), strict=True):
        note = (
            f"{more.seconds / few.seconds:.1f}× the time and {more.megabytes / few.megabytes:.1f}× the memory of 2,000"
        )
        yield Row(f"{command} on 20,000 columns", more.seconds, note=note)


def fine_tuning(bench: Bench) -> Iterator[Row]:
    texts = np.array([f"order {i} was {['late', 'lost', 'fine', 'early'][i % 4]}" for i in range(80)])
    data = stored(bench, "texts", {"text": texts, "y": np.arange(80) % 4 < 2})
    for model in ["sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"]:
        flags: list[Argument] = ["--label", "y", "--model", f"hf://{model}", "--set", "data.columns.text=text"]
        run = train(bench, data, *flags, "--epochs", 3)
        weights = (bench.scratch / "run/model.onnx").stat().st_size / 2**20
        left = sum(file.stat().st_size for file in (bench.scratch / "run").rglob("*")) / 2**20
        note = f"{weights:.0f} MB of weights; a peak of {run.megabytes:.0f} MB; {left:.0f} MB left on disk"
        yield Row(f"fine-tuning {model}", run.seconds, note=note)
