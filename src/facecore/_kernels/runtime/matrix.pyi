from typing import Any

from numpy.typing import NDArray

class Centered:
    def __init__(self, array: NDArray[Any], mean: NDArray[Any]) -> None: ...
    @property
    def T(self) -> Centered: ...
    @property
    def shape(self) -> tuple[int, int]: ...
