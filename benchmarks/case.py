"""What a benchmark case is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# A contender's name starts with its library, which decides the process that it runs in. Given the
# case's inputs, it returns the call to time and a function from that call's result to the answer,
# or None if it does not take this case.
Contender = Callable[..., tuple[Callable[[], Any], Callable[[Any], Any]] | None]


@dataclass(frozen=True)
class Operation:
    contenders: dict[str, Contender]
    agree: Callable[[np.ndarray, np.ndarray], bool]


@dataclass(frozen=True)
class Case:
    name: str
    operation: Operation
    inputs: Callable[[], tuple]
    # The ratio to reach, by contender; "libraries" stands for the fastest exact library.
    targets: dict[str, float | None] = field(default_factory=dict)


def library_of(contender):
    return contender.split()[0]


def as_is(result):
    return result


def mostly_equal(share):
    return lambda ours, theirs: bool(np.mean(ours == theirs) >= share)


def close(tolerance):
    """Within `tolerance` of the largest value."""
    return lambda ours, theirs: bool(np.abs(ours - theirs).max() <= tolerance * np.abs(ours).max())
