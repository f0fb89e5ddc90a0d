"""What the peers have in common."""

import os
import time
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

# A peer is a function that takes a race's arguments, does the work that is not
# to be timed, and returns the rest as a Job, or None to give up. The Job's
# result goes back to Go as a float32 table.
Job = Callable[[], Array | None]

THREADS = int(os.environ["OMP_NUM_THREADS"])

# A Query returns the nearest units of some rows.
Query = Callable[[Array], Array]


def unless_hopeless(build: Callable[[], Query], x: Array, to_beat: float) -> Job | None:
    """Returns a job that builds an index and queries it, unless that is sure to lose.

    Growing parts of the rows are timed. The peer gives up if the last two show
    that all the rows would take over twice as long as another peer took.
    """
    if to_beat > 0:
        query = build()
        query(x[:1])
        rows, before = 32, 0.0
        while rows <= len(x) // 2:
            start = time.perf_counter()
            query(x[:rows])
            took = time.perf_counter() - start
            if took > to_beat / 4 + 0.002:
                if (took - before) / (0.75 * rows) * len(x) > 2 * to_beat:
                    return None
                break
            rows, before = 4 * rows, took
    return lambda: build()(x).reshape(len(x), -1)[:, 0]
