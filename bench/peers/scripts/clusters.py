"""Judges scikit-learn's and faiss's models beside gradbeam's.

clusters.py kmeans|faiss FASHION PREDICTIONS   a pass, and the inertia of gradbeam's 100 clusters and of its own
clusters.py forest TEST                        the accuracy of the model that fits.py left
clusters.py bisecting|gmm PREDICTIONS          the fault in gradbeam's 20 clusters, and in those that fits.py left
"""

import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path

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


def fitted() -> ensemble.RandomForestClassifier | cluster.BisectingKMeans | mixture.GaussianMixture:
    return pickle.loads(Path("peer.pickle").read_bytes())


def forest(_: str, test: str) -> list[float]:
    held = pd.read_parquet(test)
    return [fitted().score(held.drop(columns="y").to_numpy(), held["y"])]


def inertia(parts: list[np.ndarray], _: np.ndarray) -> float:
    return sum(((part - part.mean(0)) ** 2).sum(dtype=np.float64) for part in parts)


def negative_log_density(parts: list[np.ndarray], x: np.ndarray) -> float:
    """That of the Gaussians which fit the parts."""
    logs = [np.log(len(p) / len(x)) + stats.multivariate_normal(p.mean(0), np.cov(p.T)).logpdf(x) for p in parts]
    return -special.logsumexp(logs, 0).mean()


def clusters(kind: str, predictions: str) -> list[float]:
    rows = pd.read_parquet(predictions)
    x, fault = rows.filter(regex="^x").to_numpy(), negative_log_density if kind == "gmm" else inertia
    return faults(fault, x, rows["prediction"].to_numpy(), fitted().predict(x))


def faults(fault: Callable[..., float], x: np.ndarray, *clusterings: np.ndarray) -> list[float]:
    return [fault([x[found == k] for k in np.unique(found)], x) for found in clusterings]


if __name__ == "__main__":
    kind, *paths = sys.argv[1:]
    work = {"kmeans": k_means, "faiss": k_means, "forest": forest}.get(kind, clusters)
    print(*work(kind, *paths))
