from typing import Any

from numpy.typing import NDArray

class Reduction:
    diagonal: NDArray[Any]
    off_diagonal: NDArray[Any]
    def __init__(self, source: NDArray[Any]) -> None: ...
    def transform_back(self, vectors: NDArray[Any]) -> NDArray[Any]: ...
