from typing import Any

from numpy.typing import NDArray

class Projector:
    axes: NDArray[Any]
    mean: NDArray[Any]
    def __init__(self, axes: NDArray[Any], mean: NDArray[Any], variance: float = 0) -> None: ...
    def __call__(self, rows: NDArray[Any], dtype: Any) -> NDArray[Any]: ...

def combine_rows(
    weights: NDArray[Any], rows: NDArray[Any], mean: NDArray[Any], dtype: Any, variance: float = 0
) -> NDArray[Any]: ...
