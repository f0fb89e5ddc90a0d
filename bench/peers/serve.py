"""Times jobs for the Go side: a line of JSON in, a line of JSON out.

The one argument is a folder for results. README.md describes the protocol, and
peers.go is the other side.
"""

import functools
import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import threadpoolctl
from job import Array, Job

Peer = Callable[..., Job | None]


@functools.lru_cache(maxsize=3)
def load(path: str, _modified: int) -> Array:
    rows, cols = np.fromfile(path, "<u4", count=2)
    return np.fromfile(path, "<f4", offset=8).reshape(rows, cols)


def save(path: Path, values: Array) -> None:
    table = values.astype("<f4").reshape(len(values), -1)
    path.write_bytes(np.array(table.shape, "<u4").tobytes() + table.tobytes())


def fastest(job: Job, request: dict[str, Any]) -> tuple[float, Array | None]:
    to_beat = request["args"].get("to_beat") or float("inf")
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        beaten = len(times) >= 2 and min(times) > 1.3 * to_beat
        enough = len(times) >= request["repeats"] or sum(times) >= request["patience"]
        if beaten or enough:
            return min(times), result


def wait_until_idle() -> None:
    """Waits until worker threads stop spinning, which would slow the Go side."""
    pause = 0.01
    for _ in range(100):
        used = time.process_time()
        time.sleep(pause)
        if time.process_time() - used < pause / 10:
            return


def answer(prepare: Peer, request: dict[str, Any], result_path: Path) -> dict[str, Any]:
    tables = {
        key: load(path, os.stat(path).st_mtime_ns)
        for key, path in request["tables"].items()
    }
    job = prepare(**request["args"], **tables)
    if job is None:
        return {}
    seconds, result = fastest(job, request)
    if result is None:
        return {"seconds": seconds}
    save(result_path, result)
    return {"seconds": seconds, "result": str(result_path)}


def blas() -> str:
    pools = {
        f"{pool['internal_api']} {pool['version']} for {pool.get('architecture')}"
        for pool in threadpoolctl.threadpool_info()
        if pool["user_api"] == "blas"
    }
    return ", ".join(sorted(pools))


def serve(about: str, functions: list[str], find: Callable[[str], Peer]) -> None:
    """Answers requests until standard input ends. An outside program can call it."""
    replies, sys.stdout = sys.stdout, sys.stderr
    greeting = {"about": f"{about}, {blas()}", "functions": functions}
    print(json.dumps(greeting), file=replies, flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        reply = answer(find(request["function"]), request, Path(sys.argv[1], "result"))
        wait_until_idle()
        print(json.dumps(reply), file=replies, flush=True)


def find(function: str) -> Peer:
    module, name = function.split(".")
    peer: Peer = getattr(importlib.import_module(module), name)
    return peer


def main() -> None:
    search = importlib.import_module("search")
    searches = [f"search.{name}" for name in vars(search)]
    serve(search.versions(), [name for name in searches if ".with_" in name], find)


if __name__ == "__main__":
    main()
