from typing import Any

from numpy.typing import NDArray

from facecore._kernels.runtime.matrix import Centered

def copy_rows(
    source: NDArray[Any] | Centered, out: NDArray[Any], factors: NDArray[Any] | None = None
) -> NDArray[Any]: ...
def as_bytes(rows: NDArray[Any]) -> NDArray[Any] | None: ...
