"""What makes refitting on many folds cheap. Calibration and search both use it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from facecore.core.estimator import Estimator
from facecore.core.limits import fits_in_memory
from facecore.core.threads import get_num_threads, parallel_map
from facecore.core.validation import Array, as_matrix, check_finite, native, result_type
from facecore.linalg.span import Span

_Result = TypeVar("_Result")

# Folds run side by side only while several copies of the data are cheap.
_PARALLEL_BYTES = 64 << 20


def ignores_rotation(steps: Sequence[Any]) -> bool:
    """Whether these steps, classifier included, answer the same for rotated and shifted rows."""
    first, *later = steps
    if getattr(first, "_turns_with_input", False):
        return len(later) == 1 and getattr(later[0], "metric", None) in ("cosine", "euclidean")
    # A rotation can flip an axis, which min-max scaling before gamma="scale" would show.
    return getattr(first, "_is_projection", False) and all(
        isinstance(step, Estimator) and getattr(step, "method", None) != "minmax" for step in later
    )


def without_rotation(steps: Sequence[Any], X: Array) -> list[Any]:
    """Without a first step that only rotates the rows for one that ignores that, as in Fisherfaces.

    On float32 rows a PCA also drops their rounding, so there it stays.
    """
    is_exact = X.dtype == np.uint8 or result_type(X.dtype) == np.float64
    is_idle = is_exact and len(steps) > 2 and getattr(steps[0], "_only_rotates", False)
    return list(steps[1:] if is_idle and ignores_rotation(steps[1:]) else steps)


def in_own_span(X: Array) -> Array:
    """Wide rows as their coordinates in their own span; any others as they are.

    That is a rotation and a shift, so steps that ignore those learn nothing from the test rows.
    """
    if X[0].size <= 2 * len(X) or not fits_in_memory(len(X), len(X)):
        return X
    return Span.of(check_finite(native(as_matrix(X)))).coordinates()


def repays_rotation(X: Array, training_sizes: Iterable[int]) -> bool:
    """Whether the folds' own Gram matrices would cost more than one of all the rows."""
    return sum(size * size for size in training_sizes) >= len(X) ** 2


def map_folds(run: Callable[[int], _Result], count: int, data: Array) -> list[_Result]:
    """`run` for each fold: side by side, unless the threads do better sharing each one."""
    if data.nbytes <= _PARALLEL_BYTES and (count >= get_num_threads() or len(data) < 1000):
        return parallel_map(run, range(count))
    return [run(fold) for fold in range(count)]
