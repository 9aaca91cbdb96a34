"""Fitting a list of transforming steps, and running it with its linear neighbours folded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from facecore._kernels.products.matmul import matmul
from facecore._kernels.products.projection import Projector
from facecore.core.estimator import Estimator, clone
from facecore.core.threads import parallel_map
from facecore.core.validation import Array, as_matrix
from facecore.estimators.scaler import Scaler
from facecore.features.base import ImageStep
from facecore.linalg.projection import Projection, project

_BATCH = 64


def count_image_steps(steps: Sequence[Any]) -> int:
    """How many steps at the front learn nothing, so that every fold can share their result."""
    return len(list(takewhile(lambda step: isinstance(step, ImageStep), steps)))


def input_for(step: Any, X: Array) -> Array:
    """Other libraries' estimators take only rows."""
    return X if isinstance(step, Estimator) else as_matrix(X)


def fit_steps(steps: Sequence[Any], X: Array, y: Array | None) -> tuple[list[Any], Array]:
    """Fitted copies of the steps, and what the fitted chain makes of `X`."""
    fitted, result = [], X
    for step in map(clone, steps):
        result = step.fit_transform(input_for(step, result), y)
        fitted.append(step)
    return fitted, result


class Chain:
    """Calls fitted steps in turn. A projection takes in the linear steps that follow it."""

    def __init__(self, steps: Sequence[Any]) -> None:
        runs: list[list[Any]] = []
        for step in steps:
            if (
                runs
                and isinstance(runs[-1][0], Projection)
                and isinstance(step, (Projection, Scaler))
            ):
                runs[-1].append(step)
            else:
                runs.append([step])
        self._image_steps = count_image_steps(steps)
        self.has_folds = len(runs) < len(steps)
        self._stages: list[Callable[[Array], Array]] = [
            _fold(run) if len(run) > 1 else _Stage(run[0]) for run in runs
        ]

    def __call__(self, X: Array, start: int = 0) -> Array:
        """Skips the first `start` steps, which must be image steps."""
        if start >= self._image_steps or len(X) <= 2 * _BATCH:
            return self._run(X, start)
        # Image steps make several arrays larger than their input; batches keep those small.
        first = self._run(X[:1], start)
        result = np.empty((len(X), *first.shape[1:]), first.dtype)

        def fill(at: int) -> None:
            result[at : at + _BATCH] = self._run(X[at : at + _BATCH], start)

        parallel_map(fill, range(0, len(X), _BATCH))
        return result

    def _run(self, X: Array, start: int) -> Array:
        for stage in self._stages[start:]:
            X = stage(X)
        return X


@dataclass(frozen=True)
class _Stage:
    step: Any

    def __call__(self, X: Array) -> Array:
        return self.step.transform(input_for(self.step, X))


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
