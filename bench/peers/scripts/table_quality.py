"""Scores LightGBM's and XGBoost's defaults on real tables: table_quality.py FOLDER [SHARED_DATA]

Writes each table to FOLDER as NAME-FIFTH-train.csv and NAME-FIFTH-test.csv, with every fifth row held out and the
label called "target". Prints a line of JSON for each, with the peers' log loss or RMSE for each fifth that is used.
"""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import datasets, metrics

# The file, its label, and whether that is a class.
SHARED = [
    ("adult-train.csv.gz", "income", True),
    ("credit.csv", "default", True),
    ("letters.csv.gz", "letter", True),
    ("penguins.csv", "species", True),
    ("winequality-red.csv", "quality", False),
    ("diamonds.csv.gz", "price", False),
    ("concrete.csv", "strength", False),
]
# A fifth of fewer rows than this says little, so each of the five is held out in turn.
FEW_ROWS = 5000
BUNDLED = [("iris", True), ("wine", True), ("breast_cancer", True), ("digits", True), ("diabetes", False)]


def tables(shared: list[str]) -> Iterator[tuple[str, pd.DataFrame, bool]]:
    for folder in shared:
        for file, label, classes in SHARED:
            frame = pd.read_csv(Path(folder) / file, sep=";" if "wine" in file else ",", na_values=["?"])
            yield file.split(".")[0].split("-")[0], frame.rename(columns={label: "target"}), classes
    for name, classes in BUNDLED:
        yield name, getattr(datasets, f"load_{name}")(as_frame=True).frame, classes


def peers(frame: pd.DataFrame, held: np.ndarray, classes: bool) -> list[float]:
    x = frame.drop(columns="target")
    x = x.astype({name: "category" for name in x if not pd.api.types.is_numeric_dtype(x[name])})
    y = pd.factorize(frame["target"], sort=True)[0] if classes else frame["target"].to_numpy()
    threads, kind = int(os.environ.get("PEER_THREADS", "1")), "Classifier" if classes else "Regressor"
    figures = []
    for model in [
        getattr(lightgbm, f"LGBM{kind}")(verbose=-1, n_jobs=threads),
        getattr(xgboost, f"XGB{kind}")(enable_categorical=True, n_jobs=threads),
    ]:
        model.fit(x[~held], y[~held])
        if classes:
            figures.append(metrics.log_loss(y[held], model.predict_proba(x[held]), labels=np.unique(y)))
        else:
            figures.append(metrics.root_mean_squared_error(y[held], model.predict(x[held])))
    return figures


def main() -> None:
    out = Path(sys.argv[1])
    for name, frame, classes in tables(sys.argv[2:]):
        fifths = {}
        for fifth in range(5) if len(frame) < FEW_ROWS else [4]:
            held = np.arange(len(frame)) % 5 == fifth
            frame[~held].to_csv(out / f"{name}-{fifth}-train.csv", index=False)
            frame[held].to_csv(out / f"{name}-{fifth}-test.csv", index=False)
            fifths[fifth] = dict(zip(["LightGBM", "XGBoost"], peers(frame, held, classes), strict=True))
        print(json.dumps({"name": name, "classes": classes, "fifths": fifths}))


if __name__ == "__main__":
    main()
