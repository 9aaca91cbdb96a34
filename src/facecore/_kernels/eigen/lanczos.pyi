from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

def first_check(count: int, width: int) -> int: ...
def lanczos_eigenpairs(
    apply: Callable[[NDArray[Any]], NDArray[Any]],
    dimension: int,
    wanted: Callable[[NDArray[Any]], int],
    tolerance: float,
    budget: int,
    width: int,
    optional: bool = False,
) -> tuple[NDArray[Any], NDArray[Any]] | None: ...
