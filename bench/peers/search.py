"""Exact searches for the k nearest units. Each job returns the very nearest.

A job builds its index and then queries it, as the Go side does.
"""

from typing import cast

import faiss
import numpy as np
import scipy
import sklearn
from job import THREADS, Array, Job, Query, unless_hopeless
from scipy.spatial import cKDTree
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

try:
    import daal4py

    daal4py.daalinit(THREADS)
except ImportError:  # oneDAL is for x86 only.
    daal4py = None


def versions() -> str:
    onedal = daal4py._get__daal_run_version__()[:4] if daal4py else "absent"
    return (
        f"faiss {faiss.__version__} ({faiss.get_compile_options().strip()}), "
        f"SciPy {scipy.__version__}, scikit-learn {sklearn.__version__}, "
        f"oneDAL {onedal}"
    )


def with_faiss(x: Array, units: Array, k: int, to_beat: float) -> Job | None:
    def build() -> Query:
        index = faiss.IndexFlatL2(units.shape[1])
        index.add(units)
        return lambda rows: cast("Array", index.search(rows, k)[1])

    return unless_hopeless(build, x, to_beat)


def with_scipy_tree(x: Array, units: Array, k: int, to_beat: float) -> Job | None:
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


def with_predict(x: Array, units: Array, k: int, to_beat: float) -> Job | None:
    if k > 1:
        return None
    # A model is fitted only to be given other centres, and not on the clock.
    model = KMeans(1, n_init=1, max_iter=1).fit(units[:1])
    model.n_clusters, model.cluster_centers_ = len(units), units
    return unless_hopeless(lambda: model.predict, x, to_beat)


def with_onedal(x: Array, units: Array, k: int, to_beat: float) -> Job | None:
    """A k-means of no steps, without scikit-learn-intelex's checks of the rows."""
    if k > 1 or daal4py is None:
        return None

    def query(rows: Array) -> Array:
        kmeans = daal4py.kmeans(
            len(units), 0, fptype="float", resultsToEvaluate="computeAssignments"
        )
        return cast("Array", kmeans.compute(rows, units).assignments)

    return unless_hopeless(lambda: query, x, to_beat)
