from collections.abc import Callable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

THREAD_LIMIT: int

def parallel_map(
    function: Callable[[_Item], _Result], items: Iterable[_Item], *, uses_blas: bool = True
) -> list[_Result]: ...
def get_thread_count() -> int: ...
def set_thread_count(count: int) -> None: ...
