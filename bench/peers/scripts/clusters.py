"""Fits scikit-learn's and faiss's models, and prints the seconds and their quality.

clusters.py kmeans|faiss FASHION PREDICTIONS   a pass, and the inertia of gradbeam's 100 clusters and of its own
clusters.py forest TRAIN TEST                  the fit, and the accuracy
clusters.py bisecting|gmm PREDICTIONS          the fit, and the fault in gradbeam's 20 clusters and in its own
"""

import os
import sys
import time
from collections.abc import Callable

import faiss
import fashion
import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn import cluster, ensemble, mixture


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def k_means(peer: str, folder: str, predictions: str) -> tuple[float, ...]:
    x, _ = fashion.read(folder, "train")
    ours = pd.read_parquet(predictions)["prediction"].to_numpy()
    if peer == "faiss":
        model = faiss.Kmeans(784, 100, niter=20, max_points_per_centroid=len(x))
        seconds = timed(lambda: model.train(x)) / 20
        return seconds, *faults(inertia, x, ours, model.index.search(x, 1)[1].ravel())
    # The seeding is left out of the time, and what any fit costs is taken off.
    centres, _ = cluster.kmeans_plusplus(x[:10_000], 100, random_state=0)
    one, model = (cluster.KMeans(100, init=centres, n_init=1, max_iter=passes, tol=0) for passes in [1, 20])
    seconds = (timed(lambda: model.fit(x)) - timed(lambda: one.fit(x))) / 19
    return seconds, *faults(inertia, x, ours, model.labels_)


def forest(train: str, test: str) -> tuple[float, float]:
    model = ensemble.RandomForestClassifier(n_jobs=int(os.environ["PEER_THREADS"]), random_state=0)
    rows, held = pd.read_parquet(train), pd.read_parquet(test)
    return timed(lambda: model.fit(rows.drop(columns="y"), rows["y"])), model.score(held.drop(columns="y"), held["y"])


def inertia(parts: list[np.ndarray], _: np.ndarray) -> float:
    return sum(((part - part.mean(0)) ** 2).sum(dtype=np.float64) for part in parts)


def negative_log_density(parts: list[np.ndarray], x: np.ndarray) -> float:
    """That of the Gaussians which fit the parts."""
    logs = [np.log(len(p) / len(x)) + stats.multivariate_normal(p.mean(0), np.cov(p.T)).logpdf(x) for p in parts]
    return -special.logsumexp(logs, 0).mean()


def clusters(kind: str, predictions: str) -> tuple[float, ...]:
    rows = pd.read_parquet(predictions)
    x, model, fault = rows.filter(regex="^x").to_numpy(), cluster.BisectingKMeans(20, random_state=0), inertia
    if kind == "gmm":
        model, fault = mixture.GaussianMixture(20, random_state=0), negative_log_density
    seconds = timed(lambda: model.fit(x))
    return seconds, *faults(fault, x, rows["prediction"].to_numpy(), model.predict(x))


def faults(fault: Callable[..., float], x: np.ndarray, *clusterings: np.ndarray) -> list[float]:
    return [fault([x[found == k] for k in np.unique(found)], x) for found in clusterings]


if __name__ == "__main__":
    kind, *paths = sys.argv[1:]
    work = {"kmeans": k_means, "faiss": k_means, "forest": lambda _, *files: forest(*files)}.get(kind, clusters)
    print(*work(kind, *paths))
