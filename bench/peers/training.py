"""Whole training commands on Fashion-MNIST."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from harness import PROJECT, SCRIPTS, Argument, Bench, Row, agree
from scripts import fashion

FASHION = os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist")
JAVA_OPENS = "java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.util sun.nio.ch"

Trial = Callable[[], tuple[float, float]]  # gives seconds and test accuracy


def ours(bench: Bench, kind: str, epochs: int, *flags: Argument, evaluating: bool = False) -> Trial:
    """Times all of `train`, on all 60,000 images, and with evaluating also `evaluate`."""

    def trial() -> tuple[float, float]:
        out, job = bench.fresh("run"), PROJECT / f"examples/fashion-{kind}.yaml"
        data = ["--data", f"{FASHION}/train-images-idx3-ubyte.gz", "--set", "data.validation=none"]
        train = bench.gradbeam("train", job, *data, "--out", out, "--epochs", epochs, *flags)
        test = bench.gradbeam("evaluate", "--model", out, "--data", f"{FASHION}/t10k-images-idx3-ubyte.gz", "--json")
        return train.seconds + (test.seconds if evaluating else 0), json.loads(test.output)["accuracy"]

    return trial


def race(bench: Bench, *trials: Trial, slow: bool = False) -> tuple[list[float], list[float], str]:
    """Returns the seconds, the accuracies, and a note of those."""
    accuracies = [0.0] * len(trials)

    def timed(i: int) -> float:
        seconds, accuracies[i] = trials[i]()
        return seconds

    times = bench.in_turn(*(lambda i=i: timed(i) for i in range(len(trials))), slow=slow)
    return times, accuracies, "accuracy " + " and ".join(f"{a:.3f}" for a in accuracies)


# The epochs that are timed, and the arithmetic of one example.
EXAMPLES = {
    "mlp": (10, 2 * (2 * 784 * 256 + 3 * 256 * 128 + 3 * 128 * 10)),
    "cnn": (2, 2 * (2 * 784 * 9 * 32 + 3 * 196 * 288 * 64 + 3 * 3136 * 128 + 3 * 128 * 10)),
}


def epoch(kind: str, precision: str = "float32") -> Callable[[Bench], Iterator[Row]]:
    (epochs, flops), autocast = EXAMPLES[kind], precision == "bf16"

    def rows(bench: Bench) -> Iterator[Row]:
        def pytorch() -> tuple[float, float]:
            seconds, accuracy = bench.script("torch_fashion.py", FASHION, kind + "-bf16" * autocast, epochs).figures()
            return seconds, accuracy

        (whole, theirs), (got, want), note = race(bench, ours(bench, kind, epochs, "--precision", precision), pytorch)
        agree(abs(got - want) < 0.015, note)
        work, peer = f"Fashion-MNIST {kind.upper()} epoch, {precision}", "PyTorch" + "'s autocast" * autocast
        yield Row(work, whole / epochs, peer, theirs, 60000 * flops, note)

    return rows


def shared_step(bench: Bench, kind: str, epochs: int) -> Row:
    """Two processes of one thread take 64 examples each. Our time is that of whole rounds, on Flink."""
    steps = -(-60000 // 128)
    settings = ["train.sync=allreduce", "train.batch_size=64", "train.rounds=2"]
    settings += ["platform.engine.workers=process", "platform.engine.sdk_worker_parallelism=2"]
    flags = ["--runner", "flink", "--parallelism", 2, "--workers", 2, "--threads", 1, *(f"--set={s}" for s in settings)]

    def gradbeam() -> tuple[float, float]:
        _, accuracy = ours(bench, kind, epochs, *flags)()
        rounds, spans = (read_lines(bench.scratch / "run" / name) for name in ["metrics.jsonl", "trace/spans.jsonl"])
        places = {(span["round"], span["process"]) for span in spans if span["stage"] == "train" and span["rows"]}
        if len(places) != 2 * len(rounds) or any("fallback" in line for line in rounds):
            sys.exit(f"The workers did not all-reduce between two processes in each round: {places}")
        return sum(line["seconds"] for line in rounds) / epochs, accuracy

    def pytorch() -> tuple[float, float]:
        seconds, accuracy = bench.script("torch_fashion.py", FASHION, kind, epochs, 2).figures()
        return seconds, accuracy

    (mine, theirs), (got, want), note = race(bench, gradbeam, pytorch)
    agree(abs(got - want) < 0.015, note)
    work = f"Fashion-MNIST {kind.upper()} step, all-reduce between 2 processes"
    return Row(work, mine / steps, "PyTorch DistributedDataParallel", theirs / steps, note=note)


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def all_reduce(bench: Bench) -> Iterator[Row]:
    yield shared_step(bench, "mlp", 10)
    yield shared_step(bench, "cnn", 2)


def mllib(bench: Bench) -> Iterator[Row]:
    for part in ["train", "t10k"]:
        images, labels = fashion.read(FASHION, part)
        pixels = pa.FixedSizeListArray.from_arrays(images.ravel(), 784)
        pq.write_table(pa.table({"pixels": pixels, "label": labels}), bench.fresh(f"{part}.parquet"), 1000)

    def spark() -> tuple[float, float]:
        finished = bench.script("mllib.py", bench.scratch, 100, environment="engines")
        return finished.seconds, finished.figures()[0]

    (mine, theirs), (got, want), note = race(bench, ours(bench, "mlp", 2, evaluating=True), spark, slow=True)
    agree(got >= 0.85 and want >= 0.84, note)
    yield Row("whole command to 0.85 accuracy", mine, "Spark MLlib", theirs, note=note)


def deeplearning4j(bench: Bench) -> Iterator[Row]:
    jars, source = bench.cache / "dl4j", SCRIPTS / "dl4j"
    if not jars.exists():
        platform = f"-Djavacpp.platform=linux-{os.uname().machine.replace('aarch64', 'arm64')}"
        bench.run("mvn", "-qBf", source, platform, "dependency:copy-dependencies", f"-DoutputDirectory={jars}")
    (spark,) = (bench.cache / "engines").glob("lib/*/site-packages/pyspark/jars")
    path = f"{spark}/*:{jars}/*:{bench.scratch}"
    bench.run("javac", "-proc:none", "-cp", path, "-d", bench.scratch, source / "Perceptron.java")

    def dl4j() -> tuple[float, float]:
        opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in JAVA_OPENS.split()]
        settings = ["env", "OMP_NUM_THREADS=1", "SPARK_LOCAL_IP=127.0.0.1"]
        finished = bench.run(*settings, "java", "-Xmx6g", *opens, "-cp", path, "Perceptron", FASHION, 10)
        return finished.seconds, finished.figures()[0]

    on_spark = ours(bench, "mlp", 10, "--runner", "spark", "--workers", 2, evaluating=True)
    (mine, theirs), (got, want), note = race(bench, on_spark, dl4j, slow=True)
    agree(got >= want - 0.005, note)
    yield Row("MLP, 10 epochs, 2 workers on local Spark", mine, "Deeplearning4j", theirs, note=note)
