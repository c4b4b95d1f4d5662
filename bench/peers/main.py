"""Times gradbeam beside its peers, checks that they agree, and prints a Markdown table."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import calls
import scoring
import training
from harness import HEADER, Bench, Row

WORKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "gemm": calls.gemm,
    "mlp": training.mlp,
    "cnn": training.cnn,
    "ddp": training.all_reduce,
    "step": calls.resnet_step,
    "infer": calls.inference,
    "jpeg": scoring.jpeg_files,
    "csv": scoring.csv_rows,
    "small": scoring.small_table,
    "mllib": training.mllib,
    "dl4j": training.deeplearning4j,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("works", nargs="*", metavar="work", help=f"any of {', '.join(WORKS)}; all by default")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.works) - set(WORKS):
        parser.error(f"there is no work {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.cache, Path(scratch), args.threads, args.repeats)
        peak, tier = bench.run(args.cache / "probe", "peak").output.split()
        print(f"Kernels: {tier}. Multiply-add peak of {args.threads} threads: {float(peak):.0f} GFLOP/s.\n\n{HEADER}")
        for name in args.works or WORKS:
            for row in WORKS[name](bench):
                print(row.text(float(peak)), flush=True)


if __name__ == "__main__":
    main()
