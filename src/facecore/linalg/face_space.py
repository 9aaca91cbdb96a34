"""How well principal axes account for a sample.

With orthonormal axes V (k x d) and the mean m, a sample x has the coordinates z = V (x - m), and
lies at r = |x - m - Vᵀ z| from the space that the axes span. Probabilistic PCA (Tipping and Bishop,
1999) is a Gaussian with the variance λ[i] along axis i, and one noise variance s in the other d - k
directions:

    -2 log p(x) = sum(z[i]² / λ[i] + log(2π λ[i])) + r² / s + (d - k) log(2π s).
"""

import numpy as np

from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore.core.validation import Array, check_result, native_blocks


def distances_from(matrix: Array, mean: Array, axes: Array) -> Array:
    """r for each row, in float64."""
    distances = []
    for rows in native_blocks(matrix, 8 << 20):
        scores = matmul(Centered(rows, mean), axes.T)
        residuals = matmul(scores, axes, np.float64, mean)
        residuals -= rows
        lengths = np.sqrt(np.vecdot(residuals, residuals))
        distances.append(check_result(lengths[None], rows)[0])
    return np.concatenate(distances)


def log_likelihoods(
    matrix: Array, scores: Array, mean: Array, axes: Array, variances: Array, noise: float
) -> Array:
    """log p(x) for each row, whose z are `scores`."""
    terms = np.square(scores, dtype=np.float64) @ (1 / variances)
    terms += np.log(2 * np.pi * variances).sum()
    if others := axes.shape[1] - len(axes):
        if not noise:
            return np.full(len(matrix), -np.inf)
        terms += distances_from(matrix, mean, axes) ** 2 / noise
        terms += others * np.log(2 * np.pi * noise)
    return -terms / 2
