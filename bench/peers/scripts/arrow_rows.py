"""Scores a CSV file with pyarrow and ONNX Runtime, from its raw columns: arrow_rows.py MODEL IN OUT"""

import os
import sys

import pyarrow as pa
from pyarrow import csv
from session import open_session


def main() -> None:
    model, source, out = sys.argv[1:]
    pa.set_cpu_count(int(os.environ["PEER_THREADS"]))
    session = open_session(model)
    types = {i.name: pa.string() if i.type == "tensor(string)" else pa.float32() for i in session.get_inputs()}
    options = csv.ConvertOptions(column_types=types, include_columns=["id", *types])
    schema = pa.schema({"id": pa.int64(), "prediction": pa.string(), "probability": pa.float32()})
    with csv.CSVWriter(out, schema) as writer:
        for batch in csv.open_csv(source, convert_options=options):
            feed = {name: batch[name].to_numpy(zero_copy_only=False) for name in types}
            writer.write(pa.record_batch([batch["id"], *session.run(["prediction", "probability"], feed)], schema))


if __name__ == "__main__":
    main()
