"""k-means with default settings. Each job returns the centres."""

from typing import cast

import faiss
import numpy as np
from job import Array, Job
from sklearn.cluster import KMeans


def with_faiss(x: Array, units: int, spherical: bool = False) -> Job:
    def job() -> Array:
        # min_points_per_centroid only decides whether faiss prints a warning.
        kmeans = faiss.Kmeans(
            x.shape[1], units, spherical=spherical, min_points_per_centroid=1
        )
        kmeans.train(x)
        return cast("Array", kmeans.centroids)

    return job


def with_sklearn(x: Array, units: int, seed: int = 0) -> Job:
    kmeans = KMeans(units, random_state=seed)
    return lambda: cast("Array", kmeans.fit(x).cluster_centers_)


def best_of_four(x: Array, units: int) -> Job:
    kmeans = KMeans(units, n_init=4, random_state=0)
    return lambda: cast("Array", kmeans.fit(x).cluster_centers_)


def load(path: str) -> Job:
    return lambda: cast("Array", np.load(path))
