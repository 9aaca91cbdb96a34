from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

def tridiagonal_eigenpairs(
    diagonal: NDArray[Any], beside: NDArray[Any], wanted: Callable[[NDArray[Any]], int], dtype: Any
) -> tuple[NDArray[Any], NDArray[Any]]: ...
