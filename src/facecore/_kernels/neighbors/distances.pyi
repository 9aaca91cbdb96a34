from typing import Any

from numpy.typing import NDArray

def all_distances(templates: NDArray[Any], probes: NDArray[Any], metric: int) -> NDArray[Any]: ...
