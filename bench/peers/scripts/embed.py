"""Embeds a table's texts with sentence-transformers, as its own documentation does: MODEL DATA.csv OUT.parquet"""

import os
import sys

import pyarrow as pa
import torch
from pyarrow import csv, parquet
from sentence_transformers import SentenceTransformer

model, data, out = sys.argv[1:]
torch.set_num_threads(int(os.environ["PEER_THREADS"]))
texts = csv.read_csv(data, parse_options=csv.ParseOptions(newlines_in_values=True))["text"]
vectors = SentenceTransformer(model, device="cpu").encode(texts.to_pylist())
embeddings = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
parquet.write_table(pa.table({"text": texts, "embedding": embeddings}), out)
