from typing import Any

from numpy.typing import NDArray

from facecore._kernels.runtime.matrix import Centered

def matmul(
    a: NDArray[Any] | Centered,
    b: NDArray[Any] | Centered,
    dtype: Any = ...,
    offset: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
