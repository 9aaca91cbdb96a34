from typing import Any

from numpy.typing import NDArray

def circular_histograms(
    images: NDArray[Any], radius: int, neighbors: int, grid: tuple[int, int]
) -> NDArray[Any]: ...
