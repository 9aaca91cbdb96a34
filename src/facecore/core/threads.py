"""How many threads the kernels use."""

import os
from numbers import Integral

from facecore._kernels.runtime.pool import (
    THREAD_LIMIT,
    get_thread_count,
    parallel_map,
    set_thread_count,
)

__all__ = ["get_num_threads", "parallel_map", "set_num_threads"]


def get_num_threads() -> int:
    """The number of threads that facecore's kernels may use."""
    return get_thread_count()


def set_num_threads(count: int | None = None) -> None:
    """Use `count` threads, or with None the CPUs of this process, at most OMP_NUM_THREADS."""
    if count is None:
        count = _default_count()
    elif not isinstance(count, Integral):
        raise TypeError(f"The thread count must be an integer or None, not {count!r}.")
    elif not 1 <= count <= THREAD_LIMIT:
        raise ValueError(f"The thread count must be from 1 to {THREAD_LIMIT}, not {count}.")
    set_thread_count(count)


def _default_count() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # OpenMP allows a list, one entry for each level of nesting.
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(cpus, int(requested) or cpus) if requested.isdecimal() else cpus


set_num_threads()
