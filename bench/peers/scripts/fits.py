"""Reads a table and fits one of scikit-learn's models: fits.py forest|bisecting|gmm DATA.parquet

The model is peer.pickle in the working folder.
"""

import importlib
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq


def main() -> None:
    kind, data = sys.argv[1:]
    table = pq.read_table(data)
    x = np.column_stack([table[name].to_numpy() for name in table.column_names if name != "y"])
    # Only the module that is needed is imported, since that is timed too.
    if kind == "forest":
        forest = importlib.import_module("sklearn.ensemble").RandomForestClassifier
        model = forest(n_jobs=int(os.environ["PEER_THREADS"]), random_state=0).fit(x, table["y"].to_numpy())
    elif kind == "gmm":
        model = importlib.import_module("sklearn.mixture").GaussianMixture(20, random_state=0).fit(x)
    else:
        model = importlib.import_module("sklearn.cluster").BisectingKMeans(20, random_state=0).fit(x)
    Path("peer.pickle").write_bytes(pickle.dumps(model))


if __name__ == "__main__":
    main()
