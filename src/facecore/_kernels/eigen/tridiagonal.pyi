from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

def tridiagonal_eigenpairs(
    diagonal: NDArray[Any], off_diagonal: NDArray[Any], wanted: Callable[[NDArray[Any]], int]
) -> tuple[NDArray[Any], NDArray[Any]]: ...
