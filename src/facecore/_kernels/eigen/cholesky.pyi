from typing import Any

from numpy.typing import NDArray

def pivoted_cholesky(
    matrix: NDArray[Any], floor: float, max_rank: int
) -> tuple[NDArray[Any], NDArray[Any]]: ...
