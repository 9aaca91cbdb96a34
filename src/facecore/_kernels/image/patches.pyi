from typing import Any

from numpy.typing import NDArray

def sample_patches(images: NDArray[Any], frames: NDArray[Any], side: int) -> NDArray[Any]: ...
