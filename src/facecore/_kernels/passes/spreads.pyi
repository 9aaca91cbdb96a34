from typing import Any

from numpy.typing import NDArray

from facecore._kernels.runtime.matrix import Centered

def column_spread(centered: Centered) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]: ...
def largest_magnitude(rows: NDArray[Any]) -> float: ...
