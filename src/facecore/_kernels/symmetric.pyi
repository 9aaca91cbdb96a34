from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from facecore._kernels.matrix import Centered

def add_float_product(
    out: NDArray[Any], rows: NDArray[Any] | Centered, dtype: Any, deepest: int = 2048
) -> None: ...
def has_byte_product() -> bool: ...
def add_byte_product(out: NDArray[Any], rows: NDArray[Any]) -> None: ...
def add_outer_products(
    out: NDArray[Any],
    left: Sequence[NDArray[Any]],
    right: Sequence[NDArray[Any]],
    mirror: bool = False,
) -> None: ...
