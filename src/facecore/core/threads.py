"""How many threads the kernels use."""

from numbers import Integral

import threadpoolctl

from facecore._kernels.runtime.pool import (
    THREAD_LIMIT,
    get_thread_count,
    parallel_map,
    set_thread_count,
)
from facecore.core.cpus import usable_cpus

__all__ = ["get_num_threads", "parallel_map", "set_num_threads"]


def get_num_threads() -> int:
    """The number of threads that facecore's kernels may use.

    Returns
    -------
    int

    Examples
    --------
    >>> import facecore as fc
    >>> fc.get_num_threads() >= 1
    True
    """
    return get_thread_count()


def set_num_threads(count: int | None = None) -> None:
    """Set the number of threads that facecore's kernels may use, for the whole process.

    `threadpoolctl.threadpool_limits` does the same for the length of a `with` block.

    Parameters
    ----------
    count : int, optional
        From 1 to 256. The default is the number of CPUs that this process may use, given its
        affinity and its container's quota, and at most `OMP_NUM_THREADS`.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.set_num_threads(1)
    >>> fc.get_num_threads()
    1
    >>> fc.set_num_threads()
    """
    if count is None:
        count = usable_cpus()
    elif not isinstance(count, Integral):
        raise TypeError(f"The thread count must be an integer or None, not {count!r}.")
    elif not 1 <= count <= THREAD_LIMIT:
        raise ValueError(f"The thread count must be from 1 to {THREAD_LIMIT}, not {count}.")
    set_thread_count(count)


class _PoolController(threadpoolctl.LibController):  # type: ignore[misc]
    """Puts our pool among those that threadpoolctl lists and limits."""

    user_api = internal_api = "facecore"
    filename_prefixes = ("pool.",)
    check_symbols = ("facecore_pool",)
    get_num_threads = staticmethod(get_thread_count)
    set_num_threads = staticmethod(set_thread_count)

    def get_version(self) -> None:
        return None


threadpoolctl.register(_PoolController)
set_num_threads()
