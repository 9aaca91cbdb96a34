"""Running fitted steps in turn, with linear neighbours folded into one product."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from facecore._kernels.products.matmul import matmul
from facecore._kernels.products.projection import Projector
from facecore.core.estimator import Estimator
from facecore.core.progress import progress
from facecore.core.steps import transformed
from facecore.core.threads import parallel_map
from facecore.core.validation import Array, as_matrix
from facecore.features.frozen import thawed
from facecore.linalg.projection import project

# Steps make arrays several times the size of their input, and batches keep those small.
_BATCH_VALUES = 1 << 19  # an image step's then stay in the cache
_LEAST_PRODUCT_ROWS = 512  # with fewer, a product spends its time on packing the axes


class Chain:
    """Calls fitted steps in turn. A projection takes in the linear steps that follow it."""

    def __init__(self, steps: Sequence[Any]) -> None:
        self.steps = list(steps)
        runs: list[list[Any]] = []
        for step in map(thawed, steps):
            is_open = runs and getattr(runs[-1][0], "_is_projection", False)
            if is_open and getattr(step, "_is_affine", False):
                runs[-1].append(step)
            else:
                runs.append([step])
        self._stages: list[Callable[[Array], Array]] = [
            _fold(run) if len(run) > 1 else partial(transformed, run[0]) for run in runs
        ]
        self._has_products = any(hasattr(run[0], "components_") for run in runs)
        self._is_thread_safe = all(isinstance(run[0], Estimator) for run in runs)

    def __call__(self, X: Array) -> Array:
        batch = max(_BATCH_VALUES // X[0].size, _LEAST_PRODUCT_ROWS if self._has_products else 1)
        if len(X) <= 2 * batch or not self._stages:
            return self._run(X)
        first = self._run(X[:1])
        result = np.empty((len(X), *first.shape[1:]), first.dtype)

        def fill(at: int) -> None:
            result[at : at + batch] = self._run(X[at : at + batch])
            advance(min(batch, len(X) - at))

        with progress(len(X), "Transforming", "image") as advance:
            starts = range(0, len(X), batch)
            list(parallel_map(fill, starts) if self._is_thread_safe else map(fill, starts))
        return result

    def _run(self, X: Array) -> Array:
        for stage in self._stages:
            X = stage(X)
        return X


@dataclass(frozen=True)
class _Folded:
    projector: Projector
    offset: Array

    def __call__(self, X: Array) -> Array:
        scores = project(self.projector, as_matrix(X))
        scores += self.offset.astype(scores.dtype)
        return scores


def _fold(run: list[Any]) -> _Folded:
    """The later steps are affine, so the origin and the unit vectors are all they need map."""
    first, later = run[0], run[1:]
    count = first.n_components_
    points = np.eye(count + 1, count, -1) * (1 if first._gains is None else first._gains)
    for step in later:
        points = step.transform(points)
    axes = matmul((points[1:] - points[0]).T, first.components_, first.components_.dtype.type)
    return _Folded(Projector(axes, first.mean_), points[0])
