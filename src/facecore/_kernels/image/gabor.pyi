from typing import Any

from numpy.typing import NDArray

from facecore._kernels.image.filters import Filter

class GaborBank:
    def __init__(
        self, waves: list[Any], channels: int, pooling: tuple[Filter, ...], blur: tuple[Filter, ...]
    ) -> None: ...
    def __call__(self, images: NDArray[Any]) -> NDArray[Any]: ...
