"""PCA on rows that arrive in chunks, against scikit-learn's approximate IncrementalPCA."""

import numpy as np

import facecore as fc
from benchmarks import workloads as data
from benchmarks.case import Case, Operation
from benchmarks.operations.subspace import PCA_FIT

_CHUNK = 2000


def _in_chunks(make, X):
    def fit():
        model = make()
        for start in range(0, len(X), _CHUNK):
            model.partial_fit(X[start : start + _CHUNK])
        return model.explained_variance_

    return fit, lambda variances: variances


def _incremental(X, k):
    from sklearn.decomposition import IncrementalPCA

    return _in_chunks(lambda: IncrementalPCA(k), X.astype(np.float32))


def cases(seed):
    contenders = {
        "facecore": lambda X, k: _in_chunks(lambda: fc.PCA(k), X),
        "scikit-learn": _incremental,
    }
    operation = Operation(contenders, PCA_FIT.agree)
    return [
        Case("partial-fit", operation, lambda: (data.crops(20_000, 64), 100), {"libraries": 10})
    ]
