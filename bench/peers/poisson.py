"""Screened Poisson reconstruction, as Open3D's tutorial has it."""

import numpy as np
import open3d
from job import Array, Job


def mesh(x: Array, faces: int, threads: int) -> Job:
    """Finds normals, reconstructs, and decimates to some number of faces.

    The job returns a row for each face, with its three corners.
    """
    points = open3d.utility.Vector3dVector(x.astype(np.float64))

    def job() -> Array:
        cloud = open3d.geometry.PointCloud(points)
        cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(16))
        cloud.orient_normals_consistent_tangent_plane(10)
        fine, _ = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(
            cloud, depth=8, n_threads=threads
        )
        coarse = fine.simplify_quadric_decimation(faces)
        return np.asarray(np.asarray(coarse.vertices)[np.asarray(coarse.triangles)])

    return job
