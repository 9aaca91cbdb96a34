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
    """Get the number of threads that facecore's kernels may use.

    Returns
    -------
    int
        What `set_num_threads` last chose.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.get_num_threads() >= 1
    True
    """
    return get_thread_count()


def set_num_threads(count: int | None = None) -> None:
    """Choose how many threads facecore's kernels may use, throughout the process.

    Parameters
    ----------
    count : int, optional
        By default, the CPUs that this process may use, and at most OMP_NUM_THREADS.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.set_num_threads(1)
    >>> fc.get_num_threads()
    1
    >>> fc.set_num_threads()
    """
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
