"""Keeps BLAS from running its own threads beside ours.

MKL, and an OpenBLAS built on OpenMP, keep a limit for each thread, which each user sets and
restores. Other libraries have one for the whole process, so concurrent users are counted: the
smallest request holds, and the last user to leave restores what it found.
"""

import os
import threading
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.RLock()
_users: set["limit_blas"] = set()
_original: dict[Any, int] = {}


@cache
def blas_libraries() -> list[Any]:
    """Loads BLAS, and finds threadpoolctl's controllers."""
    with _lock:
        import facecore._kernels.runtime.scipy_blas  # noqa: F401

        return ThreadpoolController().select(user_api="blas").lib_controllers


class limit_blas:
    """Within this context BLAS uses at most `threads` threads."""

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def __enter__(self) -> None:
        with _lock:
            if not _original:
                _original.update({each: each.num_threads for each in _libraries(per_thread=False)})
            before = _limit()
            _users.add(self)
            _apply(before)
        self.own_limits = limit_this_thread(self.threads)

    def __exit__(self, *exception: object) -> None:
        for library, threads in self.own_limits.items():
            _exchange(library, threads)
        with _lock:
            before = _limit()
            _users.discard(self)
            _apply(before)


def limit_this_thread(threads: int) -> dict[Any, int]:
    """Lowers the limits that belong to the calling thread, and returns what they were."""
    return {
        library: _exchange(library, min(threads, library.num_threads))
        for library in _libraries(per_thread=True)
    }


@cache
def _libraries(*, per_thread: bool) -> list[Any]:
    def is_per_thread(library: Any) -> bool:
        name = library.internal_api
        return name == "mkl" or (name == "openblas" and library.threading_layer == "openmp")

    return [library for library in blas_libraries() if is_per_thread(library) == per_thread]


def _exchange(library: Any, threads: int) -> int:
    if library.internal_api == "mkl":
        # It answers 0 for a thread that follows the process's limit, and takes 0 to do so again.
        return library.dynlib.MKL_Set_Num_Threads_Local(threads)
    before = library.num_threads
    library.set_num_threads(threads)
    return before


def _limit() -> int | None:
    return min([user.threads for user in _users]) if _users else None


def _apply(before: int | None) -> None:
    limit = _limit()
    if limit != before:
        for library, original in _original.items():
            library.set_num_threads(min(limit or original, original))
            # threadpoolctl lets only the first thread that limits OpenBLAS do so, until told.
            if hasattr(library, "clear_controlling_thread"):
                library.clear_controlling_thread()
    if limit is None:
        _original.clear()


def _forget_users() -> None:
    global _lock
    _lock = threading.RLock()
    before = _limit()
    _users.clear()
    _apply(before)


if hasattr(os, "register_at_fork"):
    # A child would inherit the locks of an import that is under way, and wait on them for ever.
    # That import needs logging's lock, which a fork also takes. Later hooks run first, so
    # logging's has to be registered before this one.
    import logging  # noqa: F401

    os.register_at_fork(
        before=lambda: _lock.acquire(),
        after_in_parent=lambda: _lock.release(),
        after_in_child=_forget_users,
    )
