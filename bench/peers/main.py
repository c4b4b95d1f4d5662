"""Times gradbeam beside its peers, checks that they agree, and prints a Markdown table."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import calls
import commands
import networks
import scoring
import sentences
import tables
import training
import workers
from harness import HEADER, Bench, Row

WORKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "gemm": calls.gemm,
    "mlp": training.epoch("mlp"),
    "cnn": training.epoch("cnn"),
    "mlp-bf16": training.epoch("mlp", "bf16"),
    "cnn-bf16": training.epoch("cnn", "bf16"),
    "ddp": training.all_reduce,
    "step": calls.steps("float32"),
    "step-bf16": calls.steps("bf16"),
    "infer": networks.in_precision("float32"),
    "infer-bf16": networks.in_precision("bf16"),
    "infer-int8": networks.in_precision("int8"),
    "predict": commands.whole_predict,
    "request": commands.one_request,
    "embed": sentences.embed,
    "jpeg": scoring.jpeg_files,
    "csv": scoring.csv_rows,
    "small": scoring.small_table,
    "trees": tables.trees,
    "trees-10x": tables.tenfold,
    "trees-spark": tables.on_spark,
    "kmeans": tables.k_means,
    "forest": tables.others,
    "quality": tables.quality,
    "workers": workers.fashion,
    "workers-table": workers.many,
    "recommender": workers.recommender,
    "sparse": workers.sparse,
    "wide": workers.wide,
    "fine-tune": workers.fine_tuning,
    "mllib": training.mllib,
    "dl4j": training.deeplearning4j,
}

# These hold gradbeam, OpenBLAS, PyTorch and OpenVINO to AVX2. ONNX Runtime has no such setting.
AVX2 = {
    "GRADBEAM_KERNELS": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("works", nargs="*", metavar="work", help=f"any of {', '.join(WORKS)}; all by default")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.works) - set(WORKS):
        parser.error(f"there is no work {', '.join(sorted(unknown))}")
    for name in [*AVX2, "OPENBLAS_L2_SIZE"]:  # each side finds the CPU for itself
        os.environ.pop(name, None)
    os.environ.update(AVX2 if args.avx2 else {})
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.cache, Path(scratch), args.threads, args.repeats)
        peak, tier = bench.run(args.cache / "probe", "peak").output.split()
        print(f"Kernels: {tier}. Multiply-add peak of {args.threads} threads: {float(peak):.0f} GFLOP/s.\n\n{HEADER}")
        for name in args.works or WORKS:
            for row in WORKS[name](bench):
                print(row.text(float(peak)), flush=True)


if __name__ == "__main__":
    main()
