"""Trees and clustering: whole commands beside LightGBM, XGBoost, scikit-learn, faiss and Spark MLlib."""

import json
import os
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Argument, Bench, Finished, Row, agree
from training import FASHION

ROWS = int(os.environ.get("TREE_ROWS", "1000000"))
TREES = ["--label", "y", "--trees", 100, "--set", "model.leaves=255"]
PEERS = {"lightgbm": "LightGBM", "xgboost": "XGBoost"}


def generated(bench: Bench, rows: int, seed: int = 0) -> Path:
    """Returns a Parquet file of 28 numbers and a label that depends on 22 of them."""
    path = bench.cache / f"trees-{rows}-{seed}.parquet"
    if path.exists():
        return path
    random, names = np.random.default_rng(seed), [f"x{i}" for i in range(28)]
    schema = pa.schema([(name, pa.float32()) for name in names] + [("y", pa.int32())])
    with pq.ParquetWriter(bench.fresh("part.parquet"), schema, use_dictionary=False) as file:
        for first in range(0, rows, 250_000):
            x = random.standard_normal((28, min(250_000, rows - first)), dtype=np.float32)
            z = x[0] * x[1] + np.sin(2 * x[2]) + x[3] ** 2 + 0.2 * x[4:20].sum(0) + np.abs(x[20] - x[21]) - 2
            file.write_table(pa.table([*x, (z + random.logistic(size=len(z)) > 0).astype(np.int32)], schema=schema))
    shutil.move(bench.scratch / "part.parquet", path)
    return path


def train(bench: Bench, data: Argument, *flags: Argument) -> Finished:
    return bench.gradbeam("train", "--data", data, "--out", bench.fresh("run"), *flags)


def evaluate(bench: Bench, data: Argument) -> dict[str, Any]:
    return json.loads(bench.gradbeam("evaluate", "--model", "run", "--data", data, "--json").output)


def trees(bench: Bench) -> Iterator[Row]:
    data, test = generated(bench, ROWS), generated(bench, min(ROWS, 200_000), 1)
    everything = ["--set", "data.validation=none"]  # as the peers train
    fits = [lambda peer=peer: bench.script("boosters.py", peer, "train", data).seconds for peer in PEERS]
    ours, *theirs = bench.in_turn(lambda: train(bench, data, *TREES, *everything).seconds, *fits)
    auc = evaluate(bench, test)["auc"]
    for (peer, name), seconds in zip(PEERS.items(), theirs, strict=True):
        (want,) = bench.script("boosters.py", peer, "auc", test).figures()
        agree(auc > want - 0.002 or ROWS < 1_000_000, f"AUC {auc} and {want}")
        yield Row(f"100 trees of 255 leaves, {ROWS:,} rows", ours, name, seconds, note=f"AUC {auc:.4f} and {want:.4f}")

    def predict(model: str) -> float:
        flags = ["--data", data, "--keep", "y", "--out", bench.fresh("scores.parquet")]
        return bench.gradbeam("predict", "--model", model, *flags).seconds

    scorings = [lambda peer=peer: bench.script("boosters.py", peer, "predict", data).seconds for peer in PEERS]
    ours, *theirs = bench.in_turn(lambda: predict("run"), *scorings)
    for (peer, name), seconds in zip(PEERS.items(), theirs, strict=True):
        note = f"its own model in gradbeam: {predict(peer + '.model'):.2f} s"
        yield Row("scoring those rows", ours, name, seconds, note=note)


def tenfold(bench: Bench) -> Iterator[Row]:
    small, large = (train(bench, generated(bench, rows), *TREES) for rows in [ROWS, 10 * ROWS])
    note = f"{large.seconds / small.seconds:.1f} times as long as a tenth of them, in {large.megabytes:.0f} MB"
    yield Row(f"100 trees of 255 leaves, {10 * ROWS:,} rows", large.seconds, note=note)


def on_spark(bench: Bench) -> Iterator[Row]:
    rows = int(os.environ.get("MLLIB_ROWS", ROWS))
    data, test = generated(bench, rows), generated(bench, min(ROWS, 200_000), 1)
    flags = [*TREES, "--set", "data.validation=none", "--runner", "spark", "--workers", 2]
    # A first command fetches Spark and archives its classes, as pip has installed the peer's.
    train(bench, data, *flags)
    ours = train(bench, data, *flags).seconds
    seconds, auc = bench.script("mllib_trees.py", data, test, environment="engines").figures()
    note = f"AUC {evaluate(bench, test)['auc']:.4f} and {auc:.4f}"
    yield Row(f"100 trees, {rows:,} rows, 2 workers on local Spark", ours, "Spark MLlib", seconds, note=note)


def k_means(bench: Bench) -> Iterator[Row]:
    """A pass is the time of the second round's, which neither reads nor seeds."""
    data, flags = f"{FASHION}/train-images-idx3-ubyte.gz", ["--clusters", 100, "--epochs", 20, "--set=train.rounds=2"]
    train(bench, data, *flags)
    last = json.loads((bench.scratch / "run/metrics.jsonl").read_text().splitlines()[-1])
    ours = last["seconds"] / (last["epoch"] - 10)
    bench.gradbeam("predict", "--model", "run", "--data", data, "--out", bench.fresh("clusters.parquet"))
    for peer, name in [("kmeans", "scikit-learn"), ("faiss", "faiss")]:
        seconds, inertia, want = bench.script("clusters.py", peer, FASHION, "clusters.parquet").figures()
        agree(inertia < 1.01 * want, f"inertia {inertia} and {want}")
        note = f"inertia {inertia / want:.4f} of theirs"
        yield Row("a pass of k-means, 100 centres, Fashion-MNIST", ours, name, seconds, 2 * 60000 * 784 * 100, note)


def others(bench: Bench) -> Iterator[Row]:
    """Times whole commands, with their reading. A second script then judges our answers and the peer's alike."""
    data, test = generated(bench, ROWS // 20), generated(bench, ROWS // 20, 1)
    ours = train(bench, data, "--label", "y", "--model", "forest", "--set", "data.validation=none").seconds
    seconds = bench.script("fits.py", "forest", data).seconds
    (want,) = bench.script("clusters.py", "forest", test).figures()
    note = f"accuracy {evaluate(bench, test)['accuracy']:.4f} and {want:.4f}"
    yield Row(f"a forest, {ROWS // 20:,} rows", ours, "scikit-learn", seconds, note=note)

    random, clouds = np.random.default_rng(2), bench.fresh("clouds.parquet")
    x = [
        random.normal(size=(ROWS // 100, 16)) @ random.normal(size=(16, 16)) + 3 * random.normal(size=16)
        for _ in range(20)
    ]
    x = random.permutation(np.concatenate(x))
    pq.write_table(pa.table({f"x{i}": column / column.std() for i, column in enumerate(x.T)}), clouds)
    for model, figure in [("bisecting", "inertia"), ("gmm", "negative log density")]:
        ours = train(bench, clouds, "--model", model, "--clusters", 20).seconds
        seconds = bench.script("fits.py", model, clouds).seconds
        bench.gradbeam("predict", "--model", "run", "--data", clouds, "--out", bench.fresh("clusters.parquet"))
        got, want = bench.script("clusters.py", model, "clusters.parquet").figures()
        note = f"{figure} {got:.5g} and {want:.5g}"
        yield Row(f"{model}, 20 clusters, {len(x):,} rows", ours, "scikit-learn", seconds, note=note)


def judge(bench: Bench, files: str, classes: bool) -> tuple[float, dict[str, float]]:
    """Returns the seconds that the default takes, and the log loss or RMSE of that and of the mlp."""
    task, figure = ("classify", "loss") if classes else ("regress", "rmse")
    figures = {}
    for model, flags in [("mlp", ["--model", "mlp"]), ("default", [])]:
        seconds = train(bench, f"{files}-train.csv", "--label=target", "--task", task, *flags).seconds
        figures[model] = evaluate(bench, f"{files}-test.csv")[figure]
    return seconds, figures


def quality(bench: Bench) -> Iterator[Row]:
    """Notes each table's log loss or RMSE over the better peer's, and the mlp's over LightGBM's."""
    shared = [Path(os.environ["GRADBEAM_SHARED"]) / "data"] if "GRADBEAM_SHARED" in os.environ else []
    ratios, total = [], 0.0
    for table in map(json.loads, bench.script("table_quality.py", bench.scratch, *shared).output.splitlines()):
        fifths = []
        for fifth, theirs in table["fifths"].items():
            seconds, ours = judge(bench, f"{table['name']}-{fifth}", table["classes"])
            fifths.append(ours | theirs)
        mean = {name: statistics.mean(figures[name] for figures in fifths) for name in fifths[0]}
        each = [f["default"] / min(f["LightGBM"], f["XGBoost"]) for f in fifths]
        ratios.append((mean["default"] / min(mean["LightGBM"], mean["XGBoost"]), mean["mlp"] / mean["LightGBM"]))
        total += seconds
        note = ", ".join(f"{name} {figure:.4g}" for name, figure in mean.items())
        note += f"; {ratios[-1][0]:.3f} of the better peer's, and on one fifth {min(each):.2f} to {max(each):.2f}"
        yield Row(f"defaults on {table['name']}", seconds, note=note)
    default, mlp = map(statistics.geometric_mean, zip(*ratios, strict=True))
    yield Row(
        "defaults, in geometric mean", total, note=f"{default:.3f} of the better peer's; mlp {mlp:.3f} of LightGBM's"
    )
