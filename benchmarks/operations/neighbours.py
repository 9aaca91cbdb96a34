"""Exact nearest-template search, and adding to a gallery."""

from itertools import count

import numpy as np

import facecore as fc
from benchmarks.case import Operation, mostly_equal


def _indices(found):
    return found[1]


def _search(X, Q, metric, k):
    model = fc.NearestTemplate(metric).fit(X, np.arange(len(X)))
    model.kneighbors(Q, k)  # builds the index
    return lambda: model.kneighbors(Q, k), _indices


def _faiss(X, Q, metric, k):
    import faiss

    kinds = {
        "euclidean": faiss.METRIC_L2,
        "cosine": faiss.METRIC_INNER_PRODUCT,
        "manhattan": faiss.METRIC_L1,
    }
    if metric not in kinds:
        return None
    index = faiss.IndexFlat(X.shape[1], kinds[metric])
    index.add(X / np.linalg.norm(X, axis=1, keepdims=True) if metric == "cosine" else X)
    return lambda: index.search(Q, k), _indices


def _panorama(levels):
    def contender(X, Q, metric, k):
        import faiss

        if metric != "euclidean" or len(Q) > 100:
            return None
        index = faiss.IndexFlatL2Panorama(X.shape[1], levels, 1024)
        index.add(X)
        return lambda: index.search(Q, k), _indices

    return contender


def _brute(finder, X, Q, metric, k):
    model = finder(n_neighbors=k, algorithm="brute", metric=metric).fit(X)
    return lambda: model.kneighbors(Q), _indices


def _sklearn(X, Q, metric, k):
    from sklearn.metrics.pairwise import additive_chi2_kernel
    from sklearn.neighbors import NearestNeighbors

    if metric != "chi2":
        return _brute(NearestNeighbors, X, Q, metric, k)
    return (
        lambda: np.argpartition(-additive_chi2_kernel(Q, X), k - 1)[:, :k],
        lambda found: found,
    )


def _intelex(X, Q, metric, k):
    from sklearnex.neighbors import NearestNeighbors

    return None if metric == "chi2" else _brute(NearestNeighbors, X, Q, metric, k)


SEARCH = Operation(
    {
        "facecore": _search,
        "FAISS flat": _faiss,
        "FAISS Panorama 4": _panorama(4),
        "FAISS Panorama 8": _panorama(8),
        "scikit-learn": _sklearn,
        "intelex": _intelex,
    },
    lambda ours, theirs: mostly_equal(0.9)(np.sort(ours), np.sort(theirs)),
)


def _build(X, Q):
    labels = np.arange(len(X))
    return lambda: fc.NearestTemplate().fit(X, labels), lambda model: model.kneighbors(Q)[1]


def _build_faiss(X, Q):
    import faiss

    def build():
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(X)
        return index

    return build, lambda index: index.search(Q, 1)[1]


def _add(X, Q):
    model, labels = _build(X, Q)[0](), (np.full(len(Q), label) for label in count())
    return lambda: model.add(Q, next(labels)), lambda _: model.kneighbors(Q)[1]


def _add_faiss(X, Q):
    index = _build_faiss(X, Q)[0]()
    return lambda: index.add(Q), lambda _: index.search(Q, 1)[1]


def _remove(X, Q):
    """One template at each call, and then a search, which would pay for any work put off."""
    model, labels = _build(X, Q)[0](), count(1000, 1000)
    return lambda: model.remove(next(labels)).kneighbors(Q[:1]), _indices


def _remove_faiss(X, Q):
    index, places = _build_faiss(X, Q)[0](), count(1000, 999)

    def remove():
        index.remove_ids(np.array([next(places)]))
        return index.search(Q[:1], 1)

    return remove, _indices


def _build_and_search(X, Q):
    build = _build(X, Q)[0]
    return lambda: build().kneighbors(Q), _indices


def _build_and_search_faiss(X, Q):
    build = _build_faiss(X, Q)[0]
    return lambda: build().search(Q, 1), _indices


# facecore encodes a small gallery at its first search, a cost that neither BUILD nor SEARCH shows.
FIRST_SEARCH = Operation(
    {"facecore": _build_and_search, "FAISS flat": _build_and_search_faiss}, mostly_equal(0.99)
)
BUILD = Operation({"facecore": _build, "FAISS flat": _build_faiss}, mostly_equal(0.99))
ADD = Operation({"facecore": _add, "FAISS flat": _add_faiss}, mostly_equal(0.99))
REMOVE = Operation({"facecore": _remove, "FAISS flat": _remove_faiss}, mostly_equal(1))
