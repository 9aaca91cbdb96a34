"""The leading eigenpairs of a product, and how many of them a fit keeps."""

from dataclasses import dataclass
from math import ceil
from numbers import Integral
from typing import Any

import numpy as np

from facecore.core.validation import LARGEST_VALUE, Array, check_integer, check_number

_EPSILON = float(np.finfo(np.float64).eps)
_FIRST_GUESS = 16  # eigenvalues, for a share of the variance


class TooLargeError(ValueError):
    """The squares of the data overflow."""


def rank_floor(size: int, largest: float) -> float:
    """Eigenvalues of a product up to this are rounding error."""
    return max(size, 128) * _EPSILON * largest


def check_count_or_share(n_components: Any) -> int | float | None:
    """As `Request` takes it."""
    if isinstance(n_components, Integral):
        return check_integer("n_components", n_components)
    if n_components is None or n_components == 1:
        return None
    return check_number("n_components, unless an integer or None,", n_components, 0, 1)


def check_variance(trace: float) -> float:
    if not np.isfinite(trace):
        raise TooLargeError(f"X is too large; rescale it to within {LARGEST_VALUE:g}.")
    if trace <= 0:
        raise ValueError("X has no variance: all its samples are equal. Pass some that differ.")
    return trace


@dataclass(frozen=True)
class Spectrum:
    """The leading eigenvalues of a Gram or scatter matrix, with their vectors as rows."""

    values: Array
    vectors: Array
    trace: float  # the sum of all the eigenvalues
    method: str = "dense"  # of the `plan.Solver` that found them


@dataclass(frozen=True)
class Request:
    """What a caller asks of an eigenproblem."""

    n_components: int | float | None  # a count, a share of the trace, or all
    solver: str  # "auto", "dense" or "lanczos"
    dtype: Any  # of the results
    max_rank: int
    dropped: int = 0  # leading pairs to find as well, which count towards neither number nor share

    @property
    def first_guess(self) -> int:
        """How many to look for before any eigenvalue is known."""
        if isinstance(self.n_components, float):
            return min(self.dropped + _FIRST_GUESS, self.max_rank)
        return min(self.dropped + (self.n_components or self.max_rank), self.max_rank)

    def count(self, values: Array, trace: float, size: int) -> int:
        """How many to keep, given the top of the spectrum; more than `len(values)` is a guess."""
        if not len(values):
            return self.first_guess
        limit, floor = self.max_rank, rank_floor(size, values[0])
        if values[-1] <= floor:
            limit = min(limit, int(np.count_nonzero(values > floor)))
        if not isinstance(self.n_components, float):
            return min(self.first_guess, limit)
        if len(values) <= self.dropped:
            return min(self.first_guess, limit)
        dropped = values[: self.dropped].sum()
        shortfalls = dropped + self.n_components * (trace - dropped) - np.cumsum(values)
        count = int(np.count_nonzero(shortfalls >= 0)) + 1
        if count > len(values) and limit > len(values):
            count += ceil(shortfalls[-1] / values[-1])  # no later value is larger than the last
        return min(count, limit)
