"""KernelPCA, TwoDPCA, LPP, PLDA and CRC. Where no library has a method, its peer is NumPy."""

from functools import partial

import numpy as np
import scipy.linalg

import facecore as fc
from benchmarks.case import Operation, as_is, close, mostly_equal


def _kernel_pca(X, k):
    model = fc.KernelPCA(k)
    return lambda: model.fit(X), lambda fitted: fitted.eigenvalues_


def _sklearn_kernel_pca(solver):
    def contender(X, k):
        from sklearn.decomposition import KernelPCA

        rows, gamma = X.astype(np.float32), 1 / (X.shape[1] * X.var(dtype=float))
        model = KernelPCA(k, kernel="rbf", gamma=gamma, eigen_solver=solver, random_state=0)
        return lambda: model.fit(rows), lambda fitted: fitted.eigenvalues_

    return contender


KERNEL_PCA = Operation(
    {
        "facecore": _kernel_pca,
        "scikit-learn": _sklearn_kernel_pca("auto"),
        "scikit-learn arpack": _sklearn_kernel_pca("arpack"),
    },
    close(1e-3),
)


def _kernel_projection(X, k):
    model = fc.KernelPCA(k).fit(X[::2])
    return partial(model.transform, np.ascontiguousarray(X[1::2])), np.abs


def _sklearn_kernel_projection(X, k):
    model = _sklearn_kernel_pca("auto")(X[::2], k)[0]()
    return partial(model.transform, X[1::2].astype(np.float32)), np.abs


KERNEL_PROJECT = Operation(
    {"facecore": _kernel_projection, "scikit-learn": _sklearn_kernel_projection}, close(1e-2)
)


def _two_d_pca(images, k):
    return lambda: fc.TwoDPCA(k).fit_transform(images), np.abs


def _numpy_two_d_pca(images, k):
    def fit_transform():
        centered = images.astype(np.float32)
        centered -= centered.mean(axis=0)
        lines = centered.reshape(-1, images.shape[2])
        axes = np.linalg.eigh(lines.T @ lines)[1][:, ::-1][:, :k]
        return (lines @ np.ascontiguousarray(axes)).reshape(len(images), -1)

    return fit_transform, np.abs


TWO_D_PCA = Operation({"facecore": _two_d_pca, "NumPy": _numpy_two_d_pca}, close(1e-2))


def _lpp(X, y):
    model = fc.LPP(heat=None, shrinkage=0.02)
    return lambda: model.fit(X, y), lambda fitted: fitted.eigenvalues_


def _numpy_lpp(X, y):
    def fit():
        centered = X - X.mean(axis=0)
        points, basis = centered, None
        if X.shape[1] >= len(X):
            values, vectors = (each[..., 1:] for each in np.linalg.eigh(centered @ centered.T))
            points, basis = vectors * np.sqrt(values), vectors / np.sqrt(values)
        weights = (y[:, None] == y) - np.eye(len(y))
        degrees, size = weights.sum(axis=1), points.shape[1]
        points = points - degrees @ points / degrees.sum()
        spread = points.T * degrees @ points
        local = spread - points.T @ (weights @ points)
        local = 0.98 * local + 0.02 * np.trace(local) / size * np.eye(size)
        values, axes = scipy.linalg.eigh(spread, local, subset_by_index=(size - y.max(), size - 1))
        return 1 / values[::-1], axes.T if basis is None else (basis @ axes).T @ centered

    return fit, lambda found: found[0]


LPP_FIT = Operation({"facecore": _lpp, "NumPy": _numpy_lpp}, close(1e-6))


def _plda(X, y):
    model = fc.PLDA(shrinkage=0)
    return lambda: model.fit(X, y), lambda fitted: fitted.between_variance_[:30]


def _numpy_plda(X, y):
    """For classes of one size, whose rows are together."""

    def fit():
        people = X.reshape(y.max() + 1, -1, X.shape[1])
        means, shots = people.mean(axis=1), people.shape[1]
        residuals = (people - means[:, None]).reshape(X.shape)
        within = residuals.T @ residuals / (len(X) - len(means))
        values, axes = scipy.linalg.eigh(np.cov(means.T), within)
        return values[::-1] - 1 / shots, axes

    return fit, lambda found: found[0][:30]


PLDA_FIT = Operation({"facecore": _plda, "NumPy": _numpy_plda}, close(1e-4))


def _crc(X, y, probes):
    return lambda: fc.CRC(0.001).fit(X, y).predict(probes), as_is


def _numpy_crc(X, y, probes):
    def fit_predict():
        T, P = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (X, probes))
        if len(T) <= T.shape[1]:
            codes = np.linalg.solve(T @ T.T + 0.001 * np.eye(len(T)), T @ P.T).T
        else:
            codes = np.linalg.solve(T.T @ T + 0.001 * np.eye(T.shape[1]), P.T).T @ T.T
        parts = [(codes[:, y == label], T[y == label]) for label in range(y.max() + 1)]
        norm = partial(np.linalg.norm, axis=1)
        return np.argmin([norm(P - code @ own) / norm(code) for code, own in parts], axis=0)

    return fit_predict, as_is


CRC_FIT_PREDICT = Operation({"facecore": _crc, "NumPy": _numpy_crc}, mostly_equal(0.999))
