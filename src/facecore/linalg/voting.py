"""The trained machines of a one-vs-one SVM, and the vote among them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.passes.means import column_means
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore._kernels.svm.decision import decide
from facecore._kernels.svm.kernel_matrix import Kernel, SampleSet
from facecore._kernels.svm.tournament import tally_leaders
from facecore.core.validation import Array

_CHUNK_VALUES = 1 << 21  # of tallies or of float64 probes, held at a time
# With fewer classes, products decide all the pairs sooner than a tournament does a few of them.
# With 500, deciding all takes 45 times as long for one probe, and 2.5 times for many
# (benchmarks.shortcuts).
_FEWEST_FOR_TOURNAMENT = 128


def feature_samples(rows: Array, origin: Array | None) -> SampleSet:
    """The RBF kernel does not depend on the origin, and loses no digits about one near the data."""
    if origin is None:
        return SampleSet(rows.astype(np.float64, copy=False))
    return SampleSet(copy_rows(Centered(rows, origin), np.empty(rows.shape)))


class Machines:
    """Built from `SVC`'s fitted attributes, which may come from a damaged file."""

    def __init__(self, fitted: Mapping[str, Any]) -> None:
        _check_agreement(fitted)
        self.kernel, self.vectors = fitted["kernel_"], fitted["support_vectors_"]
        self.weights, self.intercepts = fitted["dual_coef_"], fitted["intercept_"]
        self.starts = np.concatenate([[0], fitted["n_support_"].cumsum()]).astype(np.intp)
        is_centred = self.kernel[0] == "rbf" and len(self.vectors)
        self.origin = column_means(self.vectors) if is_centred else None
        if self.kernel[0] == "precomputed":
            self.support = SampleSet(self.vectors, fitted["support_"])
        else:
            self.support = feature_samples(self.vectors, self.origin)

    def pair_decisions(self, rows: Array) -> Array:
        """A column a pair of classes."""
        return self._run(decide, rows, True)

    def class_scores(self, rows: Array) -> Array:
        return _scores(*self._run(decide, rows, False))

    def winners(self, rows: Array, break_ties: bool) -> Array:
        """The index of the class with the most votes."""
        classes = len(self.starts) - 1
        if classes == 2:
            return (self.pair_decisions(rows)[:, 0] >= 0).astype(np.intp)
        step = max(256, _CHUNK_VALUES // max(classes, rows.shape[1]))
        winners = []
        for start in range(0, len(rows), step):
            votes, margins = self._leaders(rows[start : start + step])
            winners.append((_scores(votes, margins) if break_ties else votes).argmax(axis=1))
        return np.concatenate(winners)

    def normals(self) -> Array:
        """Of each pair's hyperplane, for the linear kernel: its weighted support vectors' sum."""
        classes = map(slice, self.starts[:-1], self.starts[1:])
        against = np.array([matmul(self.weights[:, own], self.vectors[own]) for own in classes])
        first, second = np.triu_indices(len(against), 1)
        return against[first, second - 1] + against[second, first]

    def _leaders(self, rows: Array) -> Array:
        """Votes and margins, which are right at least for the classes with the most votes."""
        if len(self.starts) > _FEWEST_FOR_TOURNAMENT and len(self.support):
            return self._run(tally_leaders, rows)
        return self._run(decide, rows, False)

    def _run(self, method: Callable[..., Array], rows: Array, *options: bool) -> Array:
        if self.kernel[0] == "precomputed":
            probes = SampleSet(rows.astype(np.float64, copy=False), np.arange(len(rows)))
        else:
            probes = feature_samples(rows, self.origin)
        kernel = Kernel(*self.kernel)
        result = method(
            kernel, probes, self.support, self.starts, self.weights, self.intercepts, *options
        )
        if not np.isfinite(result).all():
            raise ValueError("The kernel overflows on X. Scale it as the training data was scaled.")
        return result


def _scores(votes: Array, margins: Array) -> Array:
    """Votes, plus summed margins squashed into (-1/3, 1/3), which order ties and no more."""
    return votes + margins / (3 * (np.abs(margins) + 1))


def _check_agreement(fitted: Mapping[str, Any]) -> None:
    classes, support, counts = len(fitted["classes_"]), fitted["support_"], fitted["n_support_"]
    features = fitted["n_features_in_"]
    if fitted["kernel_"][0] == "precomputed":
        support_fits = np.all((support >= 0) & (support < features))
    else:
        support_fits = fitted["support_vectors_"].shape == (len(support), features)
    if not (
        support_fits
        and len(fitted["dual_coef_"]) == classes - 1 > 0
        and len(fitted["intercept_"]) == classes * (classes - 1) // 2
        and 0 <= counts.min() <= counts.max() <= len(support) == counts.sum()
        and fitted["dual_coef_"].dtype == fitted["intercept_"].dtype == np.float64
    ):
        raise ValueError("The arrays of this SVC do not agree.")
