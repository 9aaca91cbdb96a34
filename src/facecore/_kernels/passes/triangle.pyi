from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

def add_outer_products(
    out: NDArray[Any], left: Sequence[NDArray[Any]], right: Sequence[NDArray[Any]]
) -> None: ...
def mirror(matrix: NDArray[Any]) -> None: ...
