"""Sparse codes by orthogonal matching pursuit."""

import warnings
from typing import cast

from job import Array, Job
from sklearn.decomposition import sparse_encode


def with_sklearn(x: Array, units: Array, nonzero: int, processes: int = 1) -> Job:
    def job() -> Array:
        with warnings.catch_warnings():
            # The pursuit warns of each row that it finishes early.
            warnings.simplefilter("ignore", RuntimeWarning)
            codes = sparse_encode(
                x, units, algorithm="omp", n_nonzero_coefs=nonzero, n_jobs=processes
            )
        return cast("Array", codes)

    if processes > 1:
        job()  # Starting the processes is not timed.
    return job
