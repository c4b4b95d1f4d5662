"""Scores one network with the Python package and with ONNX Runtime: on an array, and on a Spark DataFrame."""

import argparse
import itertools
import os
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial

import gradbeam
import gradbeam.spark
import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.functions import predict_batch_udf
from pyspark.sql import SparkSession
from pyspark.sql.types import FloatType

WIDTHS = [64, 256, 128, 1]
CORES = len(os.sched_getaffinity(0))


def write_network(path: str) -> None:
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 20]>
        mlp (float[N, {WIDTHS[0]}] x) => (float[N, 1] y) {{
            z0 = Gemm(x, w0, b0)  a0 = Relu(z0)  z1 = Gemm(a0, w1, b1)  a1 = Relu(z1)  y = Gemm(a1, w2, b2)
        }}""")
    random = np.random.default_rng(0)
    for i, shape in enumerate(itertools.pairwise(WIDTHS)):
        for name, values in (
            (f"w{i}", random.normal(size=shape) / shape[0] ** 0.5),
            (f"b{i}", random.normal(size=shape[1])),
        ):
            model.graph.initializer.append(onnx.numpy_helper.from_array(values.astype(np.float32), name))
    onnx.save(model, path)


def runtime(path: str, threads: int) -> Callable[[np.ndarray], np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options)
    return lambda x: session.run(None, {"x": x.astype(np.float32, copy=False)})[0][:, 0]


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def on_array(path: str, gigabytes: float, repeats: int) -> None:
    x = np.random.default_rng(1).standard_normal((int(gigabytes * 2**28) // WIDTHS[0], WIDTHS[0]), np.float32)
    model, theirs = gradbeam.load(path), runtime(path, CORES)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    y = model.predict(x)["y"]
    added = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 - y.nbytes

    def in_batches(rows: int) -> np.ndarray:
        return np.concatenate([theirs(x[first : first + rows]) for first in range(0, len(x), rows)])

    ours = best_seconds(lambda: model.predict(x), repeats)
    # ONNX Runtime gets its best size of batch.
    peer = min(best_seconds(partial(in_batches, rows), repeats) for rows in (512, 4096, 65536))
    print(f"array of {x.nbytes / 1e9:.2f} GB: gradbeam {ours:.2f} s, ONNX Runtime {peer:.2f} s, {peer / ours:.2f}x")
    print(f"  {added / 1e6:.0f} MB beyond the result; answers differ by {np.abs(y - in_batches(4096)).max():.1e}")


def on_spark(path: str, rows: int, repeats: int, folder: str) -> None:
    for part in range(CORES):
        values = np.random.default_rng(part).standard_normal(rows // CORES * WIDTHS[0], np.float32)
        lists = pa.FixedSizeListArray.from_arrays(values, WIDTHS[0])
        table = pa.table({"id": np.arange(len(lists)), "x": lists})
        pq.write_table(table, f"{folder}/{part}.parquet", use_dictionary=False, row_group_size=1 << 16)
    builder = SparkSession.builder.master(f"local[{CORES}]").config("spark.driver.memory", "4g")
    with (
        builder.config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate() as spark
    ):
        frame = spark.read.parquet(f"{folder}/*.parquet")
        udf = predict_batch_udf(
            partial(runtime, path, 1), return_type=FloatType(), batch_size=4096, input_tensor_shapes=[[WIDTHS[0]]]
        )
        scored = [gradbeam.spark.predict(frame, path, keep=["id"]), frame.select("id", udf("x").alias("y"))]
        ours, peer = (best_seconds(s.write.format("noop").mode("overwrite").save, repeats) for s in scored)
        means = [s.selectExpr("avg(y)").first()[0] for s in scored]
    print(f"Spark, {rows} rows: gradbeam {ours:.2f} s, predict_batch_udf {peer:.2f} s, {peer / ours:.2f}x")
    print(f"  the mean answers differ by {abs(means[0] - means[1]):.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--spark-rows", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/mlp.onnx"
        write_network(path)
        on_array(path, arguments.gigabytes, arguments.repeats)
        if arguments.spark_rows:
            on_spark(path, arguments.spark_rows, arguments.repeats, folder)


if __name__ == "__main__":
    main()
