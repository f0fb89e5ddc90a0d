"""Witness complexes and Delaunay graphs."""

import gudhi
import numpy as np
from job import THREADS, Array, Job
from scipy.spatial import Delaunay, cKDTree


def with_gudhi(x: Array, landmarks: Array) -> Job:
    """The strong witness complex, which is the faster of GUDHI's two.

    The job returns the Betti numbers at the end of the filtration.
    """
    witnesses, units = x.astype(np.float64), landmarks.astype(np.float64)
    second = cKDTree(units).query(witnesses, 2, workers=THREADS)[0][:, 1]
    # GUDHI adds its slack to a squared distance. For the median row, this much
    # is topomap's greatest slack, which doubles the distance.
    relaxation = 3 * float(np.median(second)) ** 2

    def job() -> Array:
        witness = gudhi.EuclideanStrongWitnessComplex(units, witnesses)
        tree = witness.create_simplex_tree(relaxation, limit_dimension=3)
        tree.compute_persistence(2, persistence_dim_max=tree.dimension() < 3)
        return np.array([[*tree.betti_numbers(), 0, 0][:3]])

    return job


def with_qhull(units: Array) -> Job:
    """The job returns a row for each link."""
    points = units.astype(np.float64)

    def job() -> Array:
        starts, ends = Delaunay(points).vertex_neighbor_vertices
        links = np.c_[np.repeat(np.arange(len(points)), np.diff(starts)), ends]
        return np.asarray(links[links[:, 0] < links[:, 1]])

    return job
