"""Plain float64 twins of the kernels, and data to try them on."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist


def random_rows(shape, dtype=np.float64, seed=0):
    """Full-range bytes, or floats whose spread falls from column to column."""
    random = np.random.default_rng(seed)
    if dtype == np.uint8:
        return random.integers(0, 256, shape, np.uint8)
    return (random.normal(size=shape) / np.sqrt(np.arange(1, shape[-1] + 1))).astype(dtype)


def blobs(classes, size, features, spread=1.0, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(np.arange(classes), size))
    centres = random.normal(size=(classes, features))
    return centres[y] + spread * random.normal(size=(len(y), features)), y


def with_spectrum(values, rows, columns, seed=0):
    """Centred rows whose scatter matrix has exactly these eigenvalues."""
    random = np.random.default_rng(seed)
    left = random.normal(size=(rows, len(values)))
    left = np.linalg.qr(left - left.mean(axis=0))[0]
    right = np.linalg.qr(random.normal(size=(columns, len(values))))[0]
    return left * np.sqrt(values) @ right.T


def centered(rows):
    rows = np.asarray(rows, np.float64).reshape(len(rows), -1)
    return rows - rows.mean(axis=0)


def pca(rows, count):
    """Variances, and axes whose largest entries are positive."""
    _, values, axes = np.linalg.svd(centered(rows), full_matrices=False)
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return values[:count] ** 2 / (len(rows) - 1), (axes * signs[:, None])[:count]


def distances(probes, templates, metric):
    probes, templates = probes.astype(np.float64), templates.astype(np.float64)
    if metric == "chi2":
        sums = probes[:, None] + templates
        return ((probes[:, None] - templates) ** 2 / np.where(sums > 0, sums, 1)).sum(axis=2)
    return np.nan_to_num(cdist(probes, templates, metric.replace("manhattan", "cityblock")), nan=1)


def nearest(probes, templates, metric, count):
    matrix = distances(probes, templates, metric)
    indices = matrix.argsort(axis=1, kind="stable")[:, :count]
    return np.take_along_axis(matrix, indices, axis=1), indices


def kernel(a, b, name, gamma=1.0, coef0=0.0, degree=3):
    if name == "rbf":
        return np.exp(-gamma * cdist(a, b, "sqeuclidean"))
    if name == "linear":
        return a @ b.T
    base = gamma * (a @ b.T) + coef0
    return np.tanh(base) if name == "sigmoid" else base**degree


def assert_close(actual, expected, tolerance):
    """Within `tolerance` of the largest expected magnitude."""
    scale = np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)


def large(*values):
    """Cases of a test that are too much arithmetic for an emulator."""
    return [pytest.param(value, marks=pytest.mark.large) for value in values]
