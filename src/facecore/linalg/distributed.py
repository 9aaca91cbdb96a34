"""Dask arrays. Dask schedules the same kernels block by block, and the same merges."""

import sys
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from facecore.core.validation import Array, as_numbers, result_type
from facecore.linalg import eigenpairs
from facecore.linalg.moments import Moments, Spread
from facecore.linalg.plan import past_the_limit, plan_blocks
from facecore.linalg.principal_axes import PrincipalAxes, from_moments, scatter_times
from facecore.linalg.spectrum import Request

_FAN_IN = 4


def is_dask(X: Any) -> bool:
    return "dask.array" in sys.modules and isinstance(X, sys.modules["dask.array"].Array)


def known_rows(array: Any) -> Any:
    """`array` in non-empty blocks of whole samples, whose sizes are known."""
    if np.isnan(array.shape).any():
        array = array.copy().compute_chunk_sizes()
    if not array.size:
        return array
    return array.rechunk((tuple(filter(None, array.chunks[0])), *array.shape[1:]))


def map_reduce(
    matrix: Any, function: Callable[..., Any], merge: Callable[[Any, Any], Any], *shared: Any
) -> Any:
    """Merge `function(block, index of its first row, *shared)` over the blocks, on the workers."""
    from dask.delayed import delayed

    shared = tuple(delayed(value, traverse=False) for value in shared)
    starts = np.cumsum((0, *matrix.chunks[0][:-1])).tolist()
    blocks = zip(matrix.to_delayed().ravel(), starts, strict=True)
    parts = [delayed(function)(block, start, *shared) for block, start in blocks]
    while len(parts) > 1:
        groups = range(0, len(parts), _FAN_IN)
        parts = [delayed(reduce)(merge, parts[first : first + _FAN_IN]) for first in groups]
    return parts[0].compute()


def principal_axes(matrix: Any, request: Request) -> PrincipalAxes:
    size = matrix.shape[1]
    plan = plan_blocks(size, request)
    if plan.solvers[0].method != "passes":
        moments = map_reduce(matrix, lambda block, _: Moments.of(as_numbers(block)), Moments.merge)
        return from_moments(moments.copy(), request)  # what a worker sends can be read-only
    spread = map_reduce(matrix, lambda block, _: Spread.of(as_numbers(block)), Spread.merge)

    def apply(vectors: Array) -> Array:
        return np.array(map_reduce(matrix, _scatter_times, np.add, spread, vectors))

    spectrum = eigenpairs.of_operator(apply, size, spread.trace, request, plan.solvers[0])
    if spectrum is None:
        raise past_the_limit(size, request)
    return PrincipalAxes(spread.count, spread.mean, spectrum, plan.name)


def _scatter_times(block: Array, start: int, spread: Spread, vectors: Array) -> Array:
    return scatter_times(block, spread, np.float64, vectors)


def transform(model: Any, X: Any) -> Any:
    from dask.delayed import delayed

    array = known_rows(X)
    model._check_input(array.shape)
    snapshot = model._fitted_copy()  # the result is lazy, and the model may be fitted again
    matrix, dtype = array.reshape(len(array), -1), result_type(array.dtype)
    return matrix.map_blocks(
        lambda block, model: model.transform(block),
        delayed(snapshot, traverse=False),
        chunks=(matrix.chunks[0], (model.n_components_,)),
        meta=np.empty((0, 0), dtype),
    )
