from typing import Any

from numpy.typing import NDArray

from facecore._kernels.image.filters import Filter

def equalize(images: NDArray[Any]) -> NDArray[Any]: ...
def tan_triggs(
    images: NDArray[Any],
    inner: tuple[Filter, Filter],
    outer: tuple[Filter, Filter],
    gamma: float,
    alpha: float,
    tau: float,
) -> NDArray[Any]: ...
