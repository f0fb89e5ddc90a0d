"""Open the tests' meshes of a torus in Open3D and in VTK.

The far ones are 20,000 from the origin along each axis, which makes their STL text.
"""

import sys
from pathlib import Path

import numpy as np
import open3d
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkFeatureEdges, vtkMassProperties
from vtkmodules.vtkIOGeometry import vtkOBJReader, vtkSTLReader
from vtkmodules.vtkIOPLY import vtkPLYReader

VOLUME = 4 * np.pi**2
COLOUR = [200, 100, 1]
READERS = {".obj": vtkOBJReader, ".ply": vtkPLYReader, ".stl": vtkSTLReader}


def with_open3d(path: Path, centre: int) -> None:
    mesh = open3d.io.read_triangle_mesh(str(path)).remove_duplicated_vertices()
    assert len(mesh.triangles) == 1000, path
    assert mesh.euler_poincare_characteristic() == 0, path
    assert mesh.is_watertight() and mesh.is_orientable(), path
    x, y, z = (np.asarray(mesh.vertices) - centre).T
    assert np.abs(np.hypot(np.hypot(x, y) - 2, z) - 1).max() < 0.1, path
    corners = np.asarray(mesh.vertices)[np.asarray(mesh.triangles)] - centre
    assert abs(np.linalg.det(corners).sum() / 6 / VOLUME - 1) < 0.01, path
    if path.suffix != ".stl":
        assert (np.rint(255 * np.asarray(mesh.vertex_colors)) == COLOUR).all(), path


def with_vtk(path: Path) -> None:
    reader = READERS[path.suffix]()
    reader.SetFileName(str(path))
    reader.Update()
    mesh = reader.GetOutput()
    assert (mesh.GetNumberOfPoints(), mesh.GetNumberOfPolys()) == (500, 1000), path
    faults = vtkFeatureEdges()  # rims, and edges with three faces
    faults.SetInputData(mesh)
    faults.FeatureEdgesOff()
    faults.Update()
    assert faults.GetOutput().GetNumberOfLines() == 0, path
    mass = vtkMassProperties()
    mass.SetInputData(mesh)
    assert abs(mass.GetVolume() / VOLUME - 1) < 0.01, path
    if path.suffix == ".ply":
        assert (vtk_to_numpy(mesh.GetPointData().GetScalars()) == COLOUR).all(), path


for name, offset in [("near", 0), ("far", 20_000)]:
    for suffix in READERS:
        with_open3d(Path(sys.argv[1], name + suffix), offset)
        with_vtk(Path(sys.argv[1], name + suffix))
