"""Writes plain.orc: uncompressed, so that a fuzzer reaches its decoders, and in several stripes."""

import datetime
import decimal

import pyarrow as pa
from pyarrow import orc

ids = range(48)
columns = {
    "id": list(ids),
    "word": [None if i % 5 == 0 else f"w{i % 3}" for i in ids],
    "at": [datetime.datetime(9999 if i == 47 else 1960, 1, 1) + datetime.timedelta(seconds=i * 1.25) for i in ids],
    "price": [decimal.Decimal(i - 9) / 4 for i in ids],
    "pair": [{"x": i / 2, "flags": [i % 2 == 0] * (i % 3)} if i % 4 else None for i in ids],
}
orc.write_table(pa.table(columns), "plain.orc", batch_size=16, stripe_size=1, dictionary_key_size_threshold=1)
