from typing import Any

from numpy.typing import NDArray

class Filter:
    def __init__(self, first: NDArray[Any], weights: NDArray[Any], inputs: int) -> None: ...

def filter_images(images: NDArray[Any], down: Filter, across: Filter) -> NDArray[Any]: ...
