"""Clustering. Each job returns the group of each row, from 0."""

import random
from typing import cast

import igraph
import numpy as np
from job import THREADS, Array, Job
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.neighbors import kneighbors_graph


def kmeans_for_k(x: Array, k: int) -> Job:
    kmeans = KMeans(k, n_init=10, random_state=0)
    return lambda: cast("Array", kmeans.fit_predict(x))


def neighbour_graph(x: Array) -> igraph.Graph:
    """Joins each row to its 15 nearest, the number that scanpy takes."""
    near = kneighbors_graph(x, 15, n_jobs=THREADS).tocoo()
    return igraph.Graph(len(x), np.column_stack([near.row, near.col])).simplify()


def communities(graph: igraph.Graph, resolution: float) -> Array:
    random.seed(0)
    found = graph.community_leiden("modularity", resolution=resolution)
    return np.array(found.membership)


def leiden(x: Array, k: int) -> Job:
    return lambda: communities(neighbour_graph(x), 1)


def leiden_for_k(x: Array, k: int) -> Job:
    """Bisects the resolution, and keeps the result that is nearest to k groups."""

    def job() -> Array:
        graph, low, high = neighbour_graph(x), -12.0, 4.0
        tried: list[Array] = []
        while len(tried) < 14 and (not tried or tried[-1].max() + 1 != k):
            middle = (low + high) / 2
            tried.append(communities(graph, np.exp(middle)))
            low, high = (middle, high) if tried[-1].max() + 1 < k else (low, middle)
        return min(tried, key=lambda groups: abs(groups.max() + 1 - k))

    return job


def hdbscan(x: Array, k: int) -> Job:
    """The rows that it calls noise count as one more group."""
    model = HDBSCAN(min_cluster_size=15, n_jobs=THREADS, copy=True)
    return lambda: cast("Array", model.fit_predict(x) + 1)
