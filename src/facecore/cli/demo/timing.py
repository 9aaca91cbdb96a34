"""Timing a piece of work."""

from collections.abc import Callable
from time import perf_counter
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def timed(
    work: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> tuple[_Result, float]:
    """The result, and the seconds that it took."""
    start = perf_counter()
    return work(*args, **kwargs), perf_counter() - start


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
