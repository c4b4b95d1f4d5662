"""Trains or runs 100 trees of 255 leaves: boosters.py lightgbm|xgboost train|predict|auc DATA.parquet

The model is NAME.model in the working folder. auc prints that figure.
"""

import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def main() -> None:
    name, action, data = sys.argv[1:]
    library, threads, path = importlib.import_module(name), int(os.environ["PEER_THREADS"]), Path(f"{name}.model")
    table = pq.read_table(data)
    y, names = table["y"].to_numpy(), table.column_names[:-1]
    x = np.asarray(table.drop_columns("y").combine_chunks().to_batches()[0].to_tensor())
    if action == "train" and name == "lightgbm":
        settings = {"objective": "binary", "num_leaves": 255, "num_threads": threads, "verbose": -1}
        library.train(settings, library.Dataset(x, y, feature_name=names), 100).save_model(path)
    elif action == "train":
        settings = {"objective": "binary:logistic", "eta": 0.1, "nthread": threads}
        settings |= {"max_leaves": 255, "max_depth": 0, "grow_policy": "lossguide"}
        model = library.train(settings, library.QuantileDMatrix(x, y, feature_names=names), 100)
        path.write_bytes(model.save_raw("ubj"))
    elif name == "lightgbm":
        finish(action, y, library.Booster(model_file=path).predict(x, num_threads=threads))
    else:
        model = library.Booster({"nthread": threads}, model_file=bytearray(path.read_bytes()))
        finish(action, y, model.inplace_predict(x, validate_features=False))


def finish(action: str, y: np.ndarray, probability: np.ndarray) -> None:
    if action == "auc":
        print(importlib.import_module("sklearn.metrics").roc_auc_score(y, probability))
    else:
        pq.write_table(pa.table({"y": y, "prediction": probability >= 0.5, "probability": probability}), "peer.parquet")


if __name__ == "__main__":
    main()
