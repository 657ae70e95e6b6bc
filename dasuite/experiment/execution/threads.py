"""How many cores there are, and how many of them one run takes."""

import os

from dasuite.methods.contract import Size

LARGE_ROWS = 6000
LARGE_GRAM = 5e9  # multiplications in the smaller of X'X and XX'


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads_for(size: Size) -> int:
    """Small matrices are faster on one thread. The size alone decides, so --jobs changes no bit."""
    gram = size.rows * size.width * min(size.rows, size.width)
    return cores() if size.rows > LARGE_ROWS or gram > LARGE_GRAM else 1
