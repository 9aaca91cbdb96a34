from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

def dense_eigenpairs(
    matrix: NDArray[Any], wanted: Callable[[NDArray[Any]], int]
) -> tuple[NDArray[Any], NDArray[Any]]: ...
