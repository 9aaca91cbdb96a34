"""The subspace methods. Peers get bytes as float32 for free."""

import numpy as np
import pytest

import facecore as fc
from benchmarks.case import Operation, as_is, close, mostly_equal


def _floats(X):
    return X.astype(np.float32) if X.dtype == np.uint8 else X


def _fit(model, X):
    return lambda: model.fit(X), lambda fitted: fitted.explained_variance_


def _sklearn(solver, takes):
    def contender(X, k):
        from sklearn.decomposition import PCA

        return (
            _fit(PCA(k, svd_solver=solver, random_state=0), _floats(X))
            if takes(*X.shape, k)
            else None
        )

    return contender


def _intelex(X, k):
    from sklearnex.decomposition import PCA

    return _fit(PCA(k), _floats(X)) if X.shape[1] <= min(len(X), 2000) else None


def _opencv(X, k):
    import cv2

    rows = _floats(X)
    if min(X.shape) > 300:  # its Jacobi solver takes minutes
        return None
    return lambda: cv2.PCACompute2(
        rows, None, maxComponents=k
    ), lambda fit: fit[2].ravel() * len(X) / (len(X) - 1)


def _numpy(X, k):
    def fit():
        centered = X.astype(np.float32)
        centered -= centered.mean(axis=0)
        wide = len(X) < X.shape[1]
        values, vectors = np.linalg.eigh(centered @ centered.T if wide else centered.T @ centered)
        values, vectors = values[::-1][:k], vectors[:, ::-1][:, :k]
        return values, (vectors / np.sqrt(values)).T @ centered if wide else vectors.T

    return fit, lambda found: found[0] / (len(X) - 1)


def _torch(X, k):
    """Approximate: a randomised range finder, with its default of two power iterations."""
    torch = pytest.importorskip("torch")
    if k > min(X.shape) // 2:
        return None
    rows, _ = torch.from_numpy(_floats(X)), torch.manual_seed(0)
    return (
        lambda: torch.pca_lowrank(rows, q=k + 10),
        lambda found: found[1][:k].numpy() ** 2 / (len(X) - 1),
    )


def _same_variances(ours, theirs):
    """Loose enough to admit a randomised solver wherever that is usable."""
    return bool(np.allclose(theirs[: len(ours)], ours, rtol=0.05, atol=1e-5 * ours[0]))


PCA_FIT = Operation(
    {
        "facecore": lambda X, k: _fit(fc.PCA(k), X),
        "scikit-learn": _sklearn("auto", lambda n, d, k: True),
        "scikit-learn eigh": _sklearn("covariance_eigh", lambda n, d, k: d <= min(2 * n, 5000)),
        "scikit-learn arpack": _sklearn("arpack", lambda n, d, k: k <= min(n, d, 400) // 4),
        "intelex": _intelex,
        "OpenCV": _opencv,
    },
    _same_variances,
)
PCA_FIT_WITH_NUMPY = Operation(
    PCA_FIT.contenders | {"NumPy": _numpy, "torch approximate": _torch}, _same_variances
)


def _project(X, k):
    model = fc.PCA(k).fit(X)
    return lambda: model.transform(X), as_is


def _project_sklearn(X, k):
    from sklearn.decomposition import PCA

    fitted, model, rows = fc.PCA(k).fit(X), PCA(k), _floats(X)
    for name in ("components_", "mean_", "explained_variance_"):
        setattr(model, name, getattr(fitted, name).astype(rows.dtype))
    return lambda: model.transform(rows), as_is


def _project_numpy(X, k):
    fitted = fc.PCA(k).fit(X)
    axes, offset = fitted.components_.T, (fitted.components_ @ fitted.mean_).astype(np.float32)
    return lambda: X.astype(np.float32) @ axes - offset, as_is


PROJECT = Operation({"facecore": _project, "scikit-learn": _project_sklearn}, close(1e-3))
PROJECT_WITH_NUMPY = Operation(PROJECT.contenders | {"NumPy": _project_numpy}, close(1e-3))


def _discriminant(model, X, y):
    return lambda: model.fit(X, y), lambda fitted: fitted.predict(X[:1000])


def _lda(solver):
    def contender(X, y):
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        if solver != "svd" and X.shape[1] >= len(X) - y.max():  # needs a regular scatter matrix
            return None
        return _discriminant(LinearDiscriminantAnalysis(solver), _floats(X), y)

    return contender


FLD_FIT = Operation(
    {
        "facecore": lambda X, y: _discriminant(fc.FLD(), X, y),
        "scikit-learn": _lda("svd"),
        "scikit-learn eigen": _lda("eigen"),
    },
    mostly_equal(0.9),
)
