"""Times jobs for the Go side: a line of JSON in, a line of JSON out.

The one argument is a folder for results. See peers.go for the other side.
"""

import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import scipy
import sklearn
import threadpoolctl
from job import Array, Job


def load(path: str) -> Array:
    rows, cols = np.fromfile(path, "<u4", count=2)
    return np.fromfile(path, "<f4", offset=8).reshape(rows, cols)


def save(path: Path, values: Array) -> None:
    table = values.astype("<f4").reshape(len(values), -1)
    path.write_bytes(np.array(table.shape, "<u4").tobytes() + table.tobytes())


def fastest(job: Job, repeats: int, patience: float) -> tuple[float, Array | None]:
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        if len(times) >= repeats or sum(times) >= patience:
            return min(times), result


def settle() -> None:
    """Waits until worker threads stop spinning, which would slow the Go side."""
    pause = 0.01
    for _ in range(100):
        used = time.process_time()
        time.sleep(pause)
        if time.process_time() - used < pause / 10:
            return


def answer(request: dict[str, Any], result_path: Path) -> dict[str, Any]:
    module, name = request["function"].split(".")
    tables = {key: load(path) for key, path in request["tables"].items()}
    prepare = getattr(importlib.import_module(module), name)
    job: Job | None = prepare(**request["args"], **tables)
    if job is None:
        return {}
    seconds, result = fastest(job, request["repeats"], request["patience"])
    if result is None:
        return {"seconds": seconds}
    save(result_path, result)
    return {"seconds": seconds, "result": str(result_path)}


def versions() -> str:
    blas = {
        f"{pool['internal_api']} {pool['version']} for {pool.get('architecture')}"
        for pool in threadpoolctl.threadpool_info()
        if pool["user_api"] == "blas"
    }
    return (
        f"faiss {faiss.__version__} ({faiss.get_compile_options().strip()}), "
        f"SciPy {scipy.__version__}, scikit-learn {sklearn.__version__}, "
        + ", ".join(sorted(blas))
    )


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    print(json.dumps(versions()), file=replies, flush=True)
    for line in sys.stdin:
        reply = answer(json.loads(line), Path(sys.argv[1], "result"))
        settle()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
