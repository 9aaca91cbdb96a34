from typing import Any

from numpy.typing import NDArray

def fix_signs(axes: NDArray[Any]) -> NDArray[Any]: ...
