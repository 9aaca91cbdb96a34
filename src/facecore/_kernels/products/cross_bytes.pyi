from typing import Any

from numpy.typing import NDArray

def cross_product(x: NDArray[Any], z: NDArray[Any]) -> NDArray[Any]: ...
