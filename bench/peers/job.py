"""What the peers have in common."""

import os
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

# A peer is a function that takes a race's arguments, does the work that is not
# to be timed, and returns the rest as a Job, or None to give up. The Job's
# result goes back to Go as a float32 table.
Job = Callable[[], Array | None]

THREADS = int(os.environ["OMP_NUM_THREADS"])
