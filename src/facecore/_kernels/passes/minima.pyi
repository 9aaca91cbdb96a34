from typing import Any

from numpy.typing import NDArray

def group_minima(matrix: NDArray[Any], groups: NDArray[Any], count: int) -> NDArray[Any]: ...
