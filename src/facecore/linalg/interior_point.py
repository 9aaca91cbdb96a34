"""A start for SMO with the linear kernel, by an interior-point method (Ferris and Munson, 2002).

_kernels/svm/smo.pyx states the problem. Where classes overlap, SMO takes many iterations a sample,
and more as C grows. Newton's method takes a few dozen in all. With the slacks s = w - low and
high - w, their multipliers z, and the intercept b, it solves

    K w - y + b - z[0] + z[1] = 0,    sum(w) = 0,    s z = μ,

while μ falls to 0 by Mehrotra's (1992) predictor and corrector. Each step dw solves

    (K + D) dw + db = r,    sum(dw) = -sum(w),    where  D = z[0] / s[0] + z[1] / s[1].

K = X Xᵀ has only rank d. So with Z = [X 1] and u = (Xᵀ dw, db), that is dw = (r - Z u) / D and

    (Zᵀ D⁻¹ Z + diag(1, ..., 1, 0)) u = Zᵀ D⁻¹ r + (0, ..., 0, sum(w)),

which has d + 1 unknowns. SMO goes on from the result, so its own test still decides when to stop.
"""

from contextlib import suppress

import numpy as np

from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore.core.validation import Array
from facecore.linalg.cholesky import Cholesky

_MOST_STEPS = 100
_TO_BOUNDARY = 0.99  # of the longest step that keeps s and z positive
_LEAST_GAP = 1e-9  # μ times a typical K[i, i]: about what rounding the weights does to a margin
_SIDES = np.array([[1.0], [-1.0]])  # ds = ±dw


def near_optimum(rows: Array, signed_bounds: Array) -> Array | None:
    """Feasible weights, nearly all at a bound. `signed_bounds` is each sample's y C.

    None if most are free, as where the best plane ignores the features. There are then many optima,
    and this one would make every sample a support vector.
    """
    path = _CentralPath(rows, signed_bounds)
    with np.errstate(all="ignore"), suppress(ValueError):  # rounding may end the path early
        for _ in range(_MOST_STEPS):
            if path.gap * path.scale < _LEAST_GAP:
                break
            path.advance()
    weights = path.rounded()
    is_free = (path.low < weights) & (weights < path.high)
    return weights if 2 * np.count_nonzero(is_free) < len(weights) else None


class _CentralPath:
    def __init__(self, rows: Array, signed_bounds: Array) -> None:
        self.columns = np.ones((rows.shape[1] + 1, len(rows)))  # Zᵀ
        np.subtract(rows.T, rows.mean(axis=0)[:, None], out=self.columns[:-1])  # as sum(w) = 0
        self.scaled = np.empty_like(self.columns)
        self.scale = np.vecdot(self.columns[:-1], self.columns[:-1]).sum() / len(rows)
        self.labels, self.widths = np.sign(signed_bounds), np.abs(signed_bounds)
        self.low, self.high = np.minimum(signed_bounds, 0), np.maximum(signed_bounds, 0)
        self.slacks, self.multipliers = np.tile(self.widths / 2, (2, 1)), np.ones((2, len(rows)))
        self.intercept = 0.0

    @property
    def gap(self) -> float:
        """μ"""
        return float((self.slacks * self.multipliers).mean())

    def advance(self) -> None:
        s, z, columns = self.slacks, self.multipliers, self.columns
        ratios = z / s
        roots = 1 / np.sqrt(ratios[0] + ratios[1])  # of D⁻¹
        scaled = np.multiply(columns, roots, out=self.scaled)
        normal = np.diag(np.append(np.ones(len(columns) - 1), 0))
        add_float_product(normal, scaled, np.float64)
        factor = Cholesky.of(normal, "")
        sums = _times(columns, self.low + s[0])
        gradient = self.labels - _times(columns.T, np.append(sums[:-1], self.intercept))

        def newton(pulls: Array) -> tuple[Array, Array, float]:
            """ds, dz and db, towards s z = s pulls."""
            right = (gradient + pulls[0] - pulls[1]) * roots
            known = _times(scaled, right)
            known[-1] += sums[-1]
            u = factor.solve(factor.solve(known, transposed=True))
            ds = _SIDES * ((right - _times(scaled.T, u)) * roots)
            return ds, pulls - z - ratios * ds, u[-1]

        def longest(ds: Array, dz: Array) -> float:
            return float(-1 / min((ds / s).min(), (dz / z).min(), -1))

        ds, dz, _ = newton(np.zeros((2, 1)))
        length, gap = longest(ds, dz), self.gap
        target = gap * (((s + length * ds) * (z + length * dz)).mean() / gap) ** 3
        ds, dz, db = newton((target - ds * dz) / s)
        length = _TO_BOUNDARY * longest(ds, dz)
        if not length > 0:
            raise ValueError("The step is lost in rounding.")
        s += length * ds
        z += length * dz
        self.intercept += length * db

    def rounded(self) -> Array:
        """A weight belongs at a bound where its slack has fallen further than its multiplier."""
        at_low, at_high = self.slacks * self.scale < self.multipliers
        inside = np.clip(self.low + self.slacks[0], self.low, self.high)
        weights = np.where(at_low, self.low, np.where(at_high, self.high, inside))
        # The free weights take up what that did to the sum, or else all the weights.
        excess = weights.sum()
        room = weights - self.low if excess > 0 else self.high - weights
        if (free_room := room * ~(at_low | at_high)).sum() > abs(excess):
            room = free_room
        return np.clip(weights - excess * room / room.sum(), self.low, self.high)


def _times(matrix: Array, vector: Array) -> Array:
    return matmul(vector[None], matrix.T)[0]
