from typing import Any

from numpy.typing import NDArray

METRICS: dict[str, int]

class Gallery:
    def __init__(
        self,
        rows: NDArray[Any],
        metric: str,
        capacity: int = 0,
        extends: Gallery | None = None,
        *,
        once: bool = False,
    ) -> None: ...
    def nearest(self, probes: NDArray[Any], count: int) -> tuple[NDArray[Any], NDArray[Any]]: ...
    def distances(self, probes: NDArray[Any]) -> NDArray[Any]: ...
