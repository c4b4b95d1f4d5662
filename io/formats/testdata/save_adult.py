"""save_adult.py ADULT.csv.gz FOLDER: saves Adult in each format, and in each way that people save it."""

import bz2
import csv
import gzip
import io
import json
import struct
import sys
from pathlib import Path

import fastavro
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

out = Path(sys.argv[2])
with gzip.open(sys.argv[1], "rt") as source:
    header, *rows = filter(None, csv.reader(source, skipinitialspace=True))
numeric = {name for name, cell in zip(header, rows[0], strict=True) if cell.isdigit()}
header, rows = ["row", *header], [[f"{i:05}", *row] for i, row in enumerate(rows)]
records = [
    {name: int(c) if name in numeric else None if c == "?" else c for name, c in zip(header, row, strict=True)}
    for row in rows
]
table = pa.Table.from_pylist(records)


def save(name: str, data: bytes | str) -> None:
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_bytes(data.encode() if isinstance(data, str) else data)


def text(lines: list[list[str]], separator: str = ",", end: str = "\n") -> str:
    return "".join(separator.join(line) + end for line in lines)


def respelt(spell: str) -> list[list[str]]:
    """Formats each number, and then trades _ and . for the grouping and decimal marks of German."""
    german = str.maketrans("_.", ".,") if "_" in spell else {}
    return [header] + [
        [spell.format(int(c)).translate(german) if name in numeric else c for name, c in zip(header, row, strict=True)]
        for row in rows
    ]


def delimited() -> None:
    lines = [header, *rows]
    clean = text(lines)
    save("clean.csv", clean)
    for name, separator in {"semicolon": ";", "tab": "\t", "bar": "|", "spaced": ", "}.items():
        save(f"{name}.csv", text(lines, separator))
    save("bom-crlf.csv", "\ufeff" + text(lines, end="\r\n"))
    save("cr.csv", text(lines, end="\r"))
    save("utf16.csv", text(lines, "\t").encode("utf-16"))
    save("windows-1252.csv", text([[*header, "é"]] + [[*row, "café"] for row in rows]).encode("cp1252"))
    save("title-blanks.csv", "Census of 1994\n\n" + text(lines, end="\n\n"))
    save("declared-trailing.csv", "sep=;\n" + text(lines, ";", ";\n"))
    save("decimal-commas.csv", text(respelt("{:_.2f}"), ";"))
    save("grouped.csv", text(respelt('"{:,.1f}"')))
    save("quoted.csv", text([[f'"{c}"' for c in [*line, f"a,\n{line[0]}"]] for line in lines]))
    save("reordered-upper.csv", text([[f" {c.upper()} " for c in header[-2::-1]]] + [row[-2::-1] for row in rows]))
    words = ["NA", "N/A", "null", "NaN", "\\N", ""]
    save("missing.csv", text([[words[i % 6] if c == "?" else c for c in line] for i, line in enumerate(lines)]))
    save("gzip-members.csv", gzip.compress(clean[:999].encode()) + gzip.compress(clean[999:].encode()))
    save("adult.csv.bz2", bz2.compress(clean.encode()))
    save("adult.csv.zst", pa.compress(clean.encode(), "zstd", asbytes=True))


def varint(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def field(number: int, data: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(data)) + data


def crc_step(n: int) -> int:
    for _ in range(8):
        n = n >> 1 ^ 0x82F63B78 * (n & 1)
    return n


CRC_STEPS = [crc_step(n) for n in range(256)]


def checked(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CRC_STEPS[(crc ^ byte) & 255] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def example(record: dict) -> bytes:
    def feature(value: int | str) -> bytes:
        return field(3, field(1, varint(value))) if isinstance(value, int) else field(1, field(1, value.encode()))

    entries = [field(1, k.encode()) + field(2, feature(v)) for k, v in record.items() if v is not None]
    data = field(1, b"".join(field(1, entry) for entry in entries))
    return checked(struct.pack("<Q", len(data))) + checked(data)


def typed() -> None:
    save("adult.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    save("adult.tfrecord.gz", gzip.compress(b"".join(map(example, records))))
    pq.write_table(table, out / "adult.parquet", row_group_size=3000)
    pq.write_to_dataset(table, out / "partitioned", partition_cols=["workclass", "sex"])
    save("partitioned/_SUCCESS", "")
    save("partitioned/part-empty.parquet", "")
    feather.write_feather(table, out / "adult.feather")
    fields = [{"name": name, "type": ["null", "long" if name in numeric else "string"]} for name in header]
    avro = io.BytesIO()
    fastavro.writer(avro, {"type": "record", "name": "Adult", "fields": fields}, records, "deflate")
    save("adult.avro", avro.getvalue())
    columns = {
        n: np.array(c, int if n in numeric else str) for n, c in zip(header, zip(*rows, strict=True), strict=True)
    }
    np.savez_compressed(out / "adult.npz", **columns)
    np.save(out / "adult.npy", np.rec.fromarrays(list(columns.values()), names=header))


def numbers() -> None:
    """Formats that hold only a vector get the numeric columns, as one."""
    vectors = [[record[name] for name in header if name in numeric] for record in records]
    labels = [int(record["income"].startswith(">")) for record in records]
    (out / "_vectors").mkdir()
    pq.write_table(pa.table({"label": labels, "features": vectors}), out / "_vectors" / "clean.parquet")
    np.save(out / "_vectors" / "adult.npy", np.array(vectors, np.float32))
    pairs = [[f"{i + 1}:{x}" for i, x in enumerate(vector) if x] for vector in vectors]
    save("_vectors/adult.libsvm", text([[str(y), *p] for y, p in zip(labels, pairs, strict=True)], " "))


delimited()
typed()
numbers()
