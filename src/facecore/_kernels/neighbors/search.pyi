from typing import Any

from numpy.typing import NDArray

def find_nearest(
    templates: NDArray[Any],
    probes: NDArray[Any],
    metric: int,
    count: int,
    screen: Any,
    leading: Any,
) -> tuple[NDArray[Any], NDArray[Any]]: ...
