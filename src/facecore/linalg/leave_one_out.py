"""The principal axes of all the rows but one, from those of all the rows (Bunch et al., 1978).

On the axes of all n rows the scatter matrix is the diagonal Λ. Without the row at z, it is

    Λ - n / (n - 1) z zᵀ.

Each eigenvalue μ of that is a root of the secular equation, which LAPACK's dlasd4 finds in O(n),
and its vector lies along (Λ - μ)⁻¹ z. So k axes cost O(n k), where solving afresh costs O(n³).
"""

from dataclasses import dataclass

import numpy as np

from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.blas_threads import limit_blas
from facecore._kernels.runtime.matrix import Centered
from facecore.core.validation import Array
from facecore.linalg.principal_axes import from_rows
from facecore.linalg.spectrum import Request, Spectrum

_ORTHOGONAL = 1e-9
_WEAKEST = 1e-9  # of the largest eigenvalue, to whose rounding the roots are exact


@dataclass(frozen=True)
class AllRows:
    values: Array  # the diagonal of Λ
    points: Array  # the rows on those axes

    @classmethod
    def of(cls, rows: Array) -> "AllRows":
        rows = rows.astype(np.float64, copy=False)
        request = Request(None, "auto", np.float64, min(len(rows) - 1, rows.shape[1]))
        axes = from_rows(rows, request)
        return cls(axes.spectrum.values, matmul(Centered(rows, axes.mean), axes.spectrum.vectors.T))

    def without(self, index: int, request: Request) -> Spectrum | None:
        """In the coordinates of `points`. None where repeated or tiny eigenvalues need a refit."""
        # dlasd4 adds to a rising diagonal of squares, so it is given λ[0] - Λ.
        poles, point = np.sqrt(self.values[0] - self.values), self.points[index]
        if len(poles) < 3 or not (np.diff(poles).all() and point.all()):
            return None
        square = float(np.square(point).sum())
        loss, direction = square * len(self.points) / (len(self.points) - 1), point / square**0.5
        trace, values, gaps = self.values.sum() - loss, np.empty(0), []
        with limit_blas(1):
            from scipy.linalg.lapack import dlasd4  # loaded with BLAS, at first use

            while (count := request.count(values, trace, len(poles))) > len(values):
                roots = [
                    dlasd4(each, poles, direction, loss)
                    for each in range(len(values), min(count, len(poles)))
                ]
                if not roots or any(root[3] for root in roots):
                    return None
                values = np.append(values, [self.values[0] - root[1] ** 2 for root in roots])
                gaps += [root[0] * root[2] for root in roots]  # μ - Λ, without cancellation
        if count <= request.dropped or not values[count - 1] > _WEAKEST * self.values[0]:
            return None
        vectors = direction / np.array(gaps[:count])
        vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None]
        is_orthogonal = np.abs(np.vecdot(vectors, vectors.sum(axis=0)) - 1).max() < _ORTHOGONAL
        return Spectrum(values[:count], vectors, trace) if is_orthogonal else None

    def project(self, index: int, axes: Array) -> Array:
        """Every row on `axes`, about the mean of all but one."""
        scores = matmul(self.points, axes.T)
        scores += scores[index] / (len(scores) - 1)
        return scores
