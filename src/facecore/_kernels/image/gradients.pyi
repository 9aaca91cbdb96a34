from typing import Any

from numpy.typing import NDArray

from facecore._kernels.image.filters import Filter

def gradient_histograms(
    images: NDArray[Any], directions: int, down: Filter, across: Filter
) -> NDArray[Any]: ...
