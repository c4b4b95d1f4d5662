"""Measures scoring from each kind of table beside plain Parquet, the memory of planning, and start-up.

    python bench/lake/main.py GRADBEAM [--before OLDER_GRADBEAM]

It needs the packages of .ci/requirements.txt, and prints Markdown tables.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import deltalake
import numpy as np
import pyarrow as pa
from pyarrow import orc, parquet
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.table import Table
from pyiceberg.typedef import Record

FILES = 8
PLANS = np.array(["free", "basic", "pro", "team"])


def run(*command: str | Path) -> float:
    """Returns the seconds that a command takes."""
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def plan(gradbeam: str, model: Path, data: Path, files: int) -> tuple[float, float]:
    """Returns the seconds and the peak megabytes of a command that lists a table, and then stops for want of a column."""
    command = [gradbeam, "evaluate", "--model", model, "--data", data, "--label", "absent"]
    # A child of this process would start out with its peak, so GNU time measures.
    done = subprocess.run(["/usr/bin/time", "--format=%e %M", *command], check=False, capture_output=True, text=True)
    assert f"Data: {files:,} " in done.stderr, done.stderr
    seconds, kilobytes = done.stderr.split()[-2:]
    return float(seconds), int(kilobytes) * 1024 / 1e6


def rows(first: int, count: int) -> pa.Table:
    random = np.random.default_rng(first)
    columns = {"id": np.arange(first, first + count), "plan": PLANS[random.integers(4, size=count)]}
    columns |= {f"x{i}": random.normal(size=count).round(3) for i in range(10)}
    columns |= {f"n{i}": random.integers(1000, size=count) for i in range(6)}
    return pa.table(columns | {"churned": columns["x0"] + columns["x1"] > 0})


def iceberg_table(folder: Path) -> Table:
    catalogue = SqlCatalog("bench", uri=f"sqlite:///{folder}.db")
    catalogue.create_namespace("bench")
    return catalogue.create_table("bench.rows", rows(0, 1).schema, location=str(folder))


def write_tables(work: Path, count: int) -> dict[str, Path]:
    """Delta and Iceberg get the very files that plain Parquet has."""
    sources = {name: work / name for name in ("Parquet", "Delta", "Iceberg", "ORC-snappy", "ORC-zstd", "ORC-zlib")}
    for folder in sources.values():
        folder.mkdir()
    for i in range(FILES):
        part = rows(i * (count // FILES), count // FILES)
        parquet.write_table(part, work / "Parquet" / f"{i}.parquet")
        for name in ("Delta", "Iceberg"):
            shutil.copy(work / "Parquet" / f"{i}.parquet", work / name)
        for codec in ("snappy", "zstd", "zlib"):
            orc.write_table(part, work / f"ORC-{codec}" / f"{i}.orc", compression=codec)
    deltalake.convert_to_deltalake(work / "Delta")
    iceberg_table(work / "Iceberg").add_files([str(path) for path in (work / "Iceberg").glob("*.parquet")])
    return sources


def scoring(gradbeam: str, work: Path, count: int, repeats: int) -> None:
    sources, model, out = write_tables(work, count), work / "model", work / "scores"
    learn = ["--label", "churned", "--ignore", "id", "--model", "mlp", "--epochs", "1", "--where", "id < 20000"]
    run(gradbeam, "train", "--data", sources["Parquet"], "--out", model, *learn)
    times: dict[str, list[float]] = {name: [] for name in sources}
    for _ in range(repeats):
        for name, data in sources.items():
            write = ["--keep", "id", "--format", "parquet", "--out", out]
            times[name].append(run(gradbeam, "predict", "--model", model, "--data", data, *write))
            assert json.loads((out / "_SUCCESS").read_text())["rows"] == count // FILES * FILES
            shutil.rmtree(out)
    print(f"| scoring {count:,} rows from | seconds | beside Parquet |\n|---|---|---|")
    for name, seconds in times.items():
        print(f"| {name} | {min(seconds):.2f} | {min(seconds) / min(times['Parquet']):.2f}× |")


def write_logs(work: Path, files: int) -> dict[str, Path]:
    """Planning opens no data file but the first, so the logs name files that do not exist."""
    delta, iceberg = work / f"delta-{files}", work / f"iceberg-{files}"
    names = [f"day={i // 100}/part-{i:05d}-6f1d3c1e-58a4-4c0e-9d55-0a1b2c3d4e5f.parquet" for i in range(files)]
    deltalake.DeltaTable.create(delta, rows(0, 1).schema)
    stats = json.dumps({"numRecords": 1, "minValues": {"id": 0}, "maxValues": {"id": 0}})
    add = {"size": 1, "partitionValues": {}, "modificationTime": 0, "dataChange": True, "stats": stats}
    actions = (json.dumps({"add": add | {"path": name}}) for name in names)
    (delta / "_delta_log" / f"{1:020d}.json").write_text("\n".join(actions))
    deltalake.DeltaTable(delta).create_checkpoint()

    about = {"content": DataFileContent.DATA, "file_format": FileFormat.PARQUET, "partition": Record()}
    with iceberg_table(iceberg).transaction() as change, change.update_snapshot().fast_append() as append:
        for name in names:
            file = DataFile.from_args(file_path=f"{iceberg}/{name}", record_count=1, file_size_in_bytes=1, **about)
            append.append_data_file(file)
    return {"Delta": delta, "Iceberg": iceberg}


def planning(gradbeam: str, work: Path, files: int) -> None:
    print("\n| planning | files | seconds | peak MB |\n|---|---|---|---|")
    for count in (files // 10, files):
        for name, data in write_logs(work, count).items():
            seconds, megabytes = plan(gradbeam, work / "model", data, count)
            print(f"| {name} | {count:,} | {seconds:.2f} | {megabytes:.0f} |")


def starting(commands: dict[str, str]) -> None:
    print("\n| binary | MB | milliseconds to print its help |\n|---|---|---|")
    for name, command in commands.items():
        seconds = min(run(command, "--help") for _ in range(30))
        print(f"| {name} | {Path(command).stat().st_size / 1e6:.0f} | {seconds * 1000:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gradbeam")
    parser.add_argument("--before", help="an older build, whose start-up is measured too")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        scoring(args.gradbeam, Path(work), args.rows, args.repeats)
        planning(args.gradbeam, Path(work), args.files)
    starting({"this": args.gradbeam} | ({"older": args.before} if args.before else {}))


if __name__ == "__main__":
    main()
