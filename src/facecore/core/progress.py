"""Progress bars that appear only on a terminal, and only once a job proves long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5


@contextmanager
def progress(total: int, description: str, unit: str = "it") -> Iterator[Callable[[int], object]]:
    """Yields a function to call with each count of finished units."""
    if sys.stderr is None or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield lambda count: None
        return
    from tqdm import tqdm  # 20 ms to import

    with tqdm(total=total, desc=description, unit=unit, delay=_QUIET_SECONDS, leave=False) as bar:
        yield bar.update
