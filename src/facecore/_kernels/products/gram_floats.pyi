from typing import Any

from numpy.typing import NDArray

from facecore._kernels.runtime.matrix import Centered

def add_float_product(
    out: NDArray[Any], rows: NDArray[Any] | Centered, dtype: Any, deepest: int = 4096
) -> None: ...
