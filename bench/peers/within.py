"""Searches by radius. Each job builds its index, and counts each row's matches."""

from typing import cast

import faiss
import numpy as np
from job import THREADS, Array, Job
from scipy.spatial import cKDTree


def with_faiss(x: Array, units: Array, radius: float) -> Job:
    def job() -> Array:
        index = faiss.IndexFlatL2(units.shape[1])
        index.add(units)
        return cast("Array", np.diff(index.range_search(x, radius * radius)[0]))

    return job


def with_scipy(x: Array, units: Array, radius: float) -> Job:
    """Only counts, which spares it the making of Python lists."""
    rows = x.astype(np.float64)
    return lambda: cKDTree(units).query_ball_point(
        rows, radius, workers=THREADS, return_length=True
    )
