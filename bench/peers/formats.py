"""Binary files, written and read by the libraries that their users have.

Each reader returns the last row, so that the Go side can check its own.
"""

import os
from typing import Any, TypeVar

import numpy as np
from job import THREADS, Array, Job

MARKERS, DIMENSIONS = 30, 768
T = TypeVar("T")

# What was read last. It is freed between jobs, so that freeing it is not timed.
held: list[Any] = []


def hold(value: T) -> T:
    held.append(value)
    return value


def write(kind: str, path: str, rows: int) -> Job:
    """Make a file of random rows, unless it is there."""
    if not os.path.exists(path):
        partial = os.path.join(os.path.dirname(path), "new-" + os.path.basename(path))
        WRITERS[kind](partial, rows, np.random.default_rng(1))
        os.rename(partial, path)
    return lambda: None


def write_cloud(path: str, rows: int, rng: np.random.Generator) -> None:
    """Coloured points along a random walk, to the millimetre, as a scan compresses."""
    import open3d

    walk = np.cumsum(rng.integers(-3, 4, (rows, 3), np.int32), axis=0) / 1000
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(walk))
    cloud.colors = open3d.utility.Vector3dVector(rng.random((rows, 3)))
    open3d.io.write_point_cloud(path, cloud, compressed="compressed" in path)


def write_las(path: str, rows: int, rng: np.random.Generator) -> None:
    import laspy

    las = laspy.create(point_format=3, file_version="1.2")
    las.header.offsets = [500_000, 5_000_000, 0]
    las.X, las.Y, las.Z = rng.integers(0, 100_000, (3, rows), np.int32)
    las.write(path)


def write_fcs(path: str, rows: int, rng: np.random.Generator) -> None:
    """Big-endian floats and a full spillover matrix, as BD's instruments write."""
    names = [f"M{c}-A" for c in range(MARKERS)]
    spillover = np.eye(MARKERS) + 0.01 * rng.random((MARKERS, MARKERS))
    start, size = 65536, rows * MARKERS * 4
    keywords: dict[str, Any] = {
        "$BEGINDATA": start,
        "$ENDDATA": start + size - 1,
        "$NEXTDATA": 0,
        "$BYTEORD": "4,3,2,1",
        "$DATATYPE": "F",
        "$MODE": "L",
        "$PAR": MARKERS,
        "$TOT": rows,
        "$SPILLOVER": ",".join(map(str, [MARKERS, *names, *spillover.flat])),
    }
    for c, name in enumerate(names, 1):
        keywords |= {f"$P{c}N": name, f"$P{c}B": 32, f"$P{c}R": 262144}
    text = "|" + "".join(f"{key}|{value}|" for key, value in keywords.items())
    data = (start, start + size - 1) if start + size < 1e8 else (0, 0)
    offsets = "".join(f"{n:8}" for n in (58, 57 + len(text), *data, 0, 0))
    with open(path, "wb") as file:
        file.write(f"FCS3.1    {offsets}{text}".ljust(start).encode())
        (1000 * rng.random((rows, MARKERS), np.float32)).astype(">f4").tofile(file)


def write_table(path: str, rows: int, rng: np.random.Generator) -> None:
    import pyarrow.parquet

    columns = {f"m{c}": rng.random(rows) for c in range(MARKERS)}
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def write_lists(path: str, rows: int, rng: np.random.Generator) -> None:
    import pyarrow.parquet

    values = rng.random(rows * DIMENSIONS, np.float32)
    lists = pyarrow.FixedSizeListArray.from_arrays(values, DIMENSIONS)
    pyarrow.parquet.write_table(pyarrow.table({"embedding": lists}), path)


WRITERS = {
    "cloud": write_cloud,
    "las": write_las,
    "fcs": write_fcs,
    "table": write_table,
    "lists": write_lists,
}


def with_open3d(path: str) -> Job:
    import open3d

    held.clear()
    return lambda: np.array(hold(open3d.io.read_point_cloud(path)).points[-1])


def with_laspy(path: str) -> Job:
    import laspy

    held.clear()

    def run() -> Array:
        las = hold(laspy.read(path))
        return np.array([hold(np.asarray(axis))[-1] for axis in (las.x, las.y, las.z)])

    return run


def with_flowio(path: str) -> Job:
    """FlowIO does not compensate, and here does not scale or widen the values."""
    import flowio

    held.clear()
    return lambda: np.array(hold(flowio.FlowData(path)).events[-MARKERS:])


def with_flowio_and_numpy(path: str) -> Job:
    """Compensate too, in float32."""
    import flowio

    held.clear()

    def run() -> Array:
        file = hold(flowio.FlowData(path))
        matrix = np.array(file.text["spillover"].split(",")[1 + MARKERS :], float)
        inverse = np.linalg.inv(matrix.reshape(MARKERS, -1)).astype(np.float32)
        events = np.frombuffer(file.events, np.float32).reshape(-1, MARKERS)
        return np.array(hold(events @ inverse)[-1])

    return run


def with_pyarrow(path: str) -> Job:
    """The columns stay in Arrow's form, and are not made into one matrix."""
    import pyarrow.parquet

    held.clear()
    pyarrow.default_memory_pool().release_unused()
    pyarrow.set_cpu_count(THREADS)

    def run() -> Array:
        table = hold(pyarrow.parquet.read_table(path))
        return np.hstack([column[-1].as_py() for column in table.columns])

    return run


def with_pyarrow_and_numpy(path: str) -> Job:
    """Make one matrix of them, in NumPy's quicker order: column after column."""
    read = with_pyarrow(path)

    def run() -> Array:
        read()
        columns = [column.chunks for column in held[0].columns]
        matrix = hold(np.empty((len(columns), held[0].num_rows)))
        for row, chunks in zip(matrix, columns, strict=True):
            np.concatenate([chunk.to_numpy() for chunk in chunks], out=row)
        return np.array(matrix[:, -1])

    return run
