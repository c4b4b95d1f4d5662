"""Prints the PR-AUC of scikit-learn's MLP on the tables of rare_test.go.

go test ./pipelines -run 'TestARareClass$' -write-rare-rows /tmp
python pipelines/testdata/rare_reference.py /tmp > pipelines/testdata/rare_reference.txt
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def main(folder: Path) -> None:
    train, test = (np.loadtxt(folder / name, delimiter=",", skiprows=1) for name in ("train.csv", "test.csv"))
    model = make_pipeline(StandardScaler(), MLPClassifier(random_state=0)).fit(train[:, :-1], train[:, -1])
    print(f"{average_precision_score(test[:, -1], model.predict_proba(test[:, :-1])[:, 1]):.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
