from typing import Any

from numpy.typing import NDArray

RING: tuple[tuple[int, int], ...]

def lbp_histograms(
    images: NDArray[Any], radius: int, grid: tuple[int, int], bin_of: NDArray[Any]
) -> NDArray[Any]: ...
