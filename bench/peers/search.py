"""Exact searches for the k nearest units. Each job returns the very nearest.

A job builds its index and then queries it, as the Go side does.
"""

import time
from collections.abc import Callable
from typing import cast

import faiss
import numpy as np
from job import THREADS, Array, Job
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

Query = Callable[[Array], Array]


def with_faiss(x: Array, units: Array, k: int, to_beat: float) -> Job | None:
    def build() -> Query:
        index = faiss.IndexFlatL2(units.shape[1])
        index.add(units)
        return lambda rows: cast("Array", index.search(rows, k)[1])

    return unless_hopeless(build, x, to_beat)


def with_scipy(x: Array, units: Array, k: int, to_beat: float) -> Job | None:
    def build() -> Query:
        tree = cKDTree(units)
        return lambda rows: cast("Array", tree.query(rows, k, workers=THREADS)[1])

    # The tree works in float64, and is not charged for the conversion.
    return unless_hopeless(build, x.astype(np.float64), to_beat)


def with_sklearn(x: Array, units: Array, k: int, to_beat: float) -> Job | None:
    def build() -> Query:
        index = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(units)
        return lambda rows: cast("Array", index.kneighbors(rows)[1])

    return unless_hopeless(build, x, to_beat)


def unless_hopeless(build: Callable[[], Query], x: Array, to_beat: float) -> Job | None:
    """Gives up if a part of the rows takes longer than another peer took for all."""
    if to_beat > 0:
        query = build()
        query(x[:1])
        rows = 32
        while rows < len(x):
            start = time.perf_counter()
            query(x[:rows])
            if time.perf_counter() - start > 1.2 * to_beat + 0.005:
                return None
            rows *= 4
    return lambda: build()(x).reshape(len(x), -1)[:, 0]
