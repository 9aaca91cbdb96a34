"""The one-vs-one support vector classifier."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.passes.means import column_means
from facecore._kernels.passes.spreads import column_spread
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore._kernels.svm.decision import decide
from facecore._kernels.svm.kernel_matrix import KERNELS, Kernel, SampleSet
from facecore.core.errors import ConvergenceWarning, warn
from facecore.core.estimator import Classifier, training_rows
from facecore.core.labels import as_labels, encode_several
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import Array, check_choice, check_integer, check_number
from facecore.linalg.one_vs_one import Trainer

MAX_CLASSES = 10_000
_CHUNK_VALUES = 1 << 21


class SVC(Classifier):
    """A support vector machine for every pair of classes, trained by SMO; the most votes win.

    Parameters and fitted attributes mean what they do in scikit-learn's `SVC`.

    Parameters
    ----------
    C
        The cost of a sample inside its margin.
    kernel, degree, gamma, coef0
        "linear" x·y, "poly" (gamma x·y + coef0)^degree, "rbf" exp(-gamma |x - y|²), "sigmoid"
        tanh(gamma x·y + coef0), or "precomputed". `gamma` may be "scale", 1 / (d var(X)), or
        "auto", 1 / d.
    shrinking
        Let long runs set aside the samples that are stuck at a bound.
    tol
        The largest violation of optimality that is accepted.
    cache_size
        The budget for stored kernel values, in MiB.
    class_weight
        Factors on C: a dict by label, or "balanced".
    max_iter
        The limit on SMO iterations a pair; -1 chooses one from the size of the problem.
    decision_function_shape
        "ovr" for a column a class, "ovo" for a column a pair.
    break_ties
        Give tied votes to the class with the larger summed margin, not to the first.
    """

    _saved: ClassVar[Mapping[str, str]] = {
        "classes_": "label c",
        "class_weight_": "float c",
        "n_support_": "int c",
        "support_": "int s",
        "support_vectors_": "float v w",
        "dual_coef_": "float r s",
        "intercept_": "float p",
        "n_iter_": "int p",
        "fit_status_": "",
        "kernel_": "",
    }

    classes_: Array
    class_weight_: Array
    n_support_: Array
    support_: Array
    support_vectors_: Array
    dual_coef_: Array
    intercept_: Array
    n_iter_: Array
    fit_status_: int
    kernel_: tuple[str, float, float, int]  # name, gamma, coef0 and degree, as fitted
    _origin: Array | None
    _support: SampleSet
    _starts: Array

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Mapping[Any, float] | str | None = None,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties

    def fit(self, X: ArrayLike, y: Any) -> Self:
        """Train on rows or images, or on their square matrix of kernel values."""
        rows, shape = training_rows(X)
        classes, codes = encode_several(as_labels(y, len(rows)), "SVC")
        check_integer("The number of classes in an SVC", len(classes), 2, MAX_CLASSES)
        check_matrix_fits(len(classes) - 1, len(rows), "SVC", "Use NearestTemplate for so many.")
        check_choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        sizes, order = np.bincount(codes), codes.argsort(kind="stable")
        mean = column_means(rows)
        kernel, weights = self._kernel_for(rows, mean), self._class_weights(classes, sizes)
        if self.kernel != "precomputed":
            samples = _feature_samples(rows[order], mean if self.kernel == "rbf" else None)
        elif rows.shape[0] == rows.shape[1]:
            samples = SampleSet(rows.astype(np.float64, copy=False), order)
        else:
            raise ValueError(f"A precomputed kernel must be square, but X has shape {rows.shape}.")

        bounds = np.repeat(check_number("C", self.C, 0) * weights, sizes)
        coefficients, intercepts, iterations, converged = self._trainer(kernel).solve(
            samples, sizes, bounds
        )
        if not np.isfinite(intercepts).all():
            raise ValueError("The kernel overflows. Scale X, or lower gamma or degree.")
        if not converged.all():
            warn(
                f"SMO stopped short of tol={self.tol:g} on {np.count_nonzero(converged == 0)} of "
                f"{len(converged)} class pairs. Scale X (fc.Scaler), or lower C or gamma.",
                ConvergenceWarning,
            )
        is_support = coefficients.any(axis=0)
        support = order[is_support]
        if len(support) < len(order):
            coefficients = coefficients.compress(is_support, axis=1)
        if len(classes) == 2:  # scikit-learn's two-class decision is positive for the second
            coefficients, intercepts = -coefficients, -intercepts
        vectors = np.empty((0, 0)) if self.kernel == "precomputed" else rows[support]
        return self._adopt(
            shape,
            classes_=classes,
            class_weight_=weights,
            n_support_=np.bincount(codes[support], minlength=len(classes)).astype(np.int32),
            support_=support.astype(np.int32),
            support_vectors_=vectors.astype(np.float64, copy=False),
            dual_coef_=coefficients,
            intercept_=intercepts,
            n_iter_=iterations,
            fit_status_=int(not converged.all()),
            kernel_=kernel,
        )

    def predict(self, X: ArrayLike) -> Array:
        """The class with the most votes."""
        rows = self._rows(X)
        if len(self.classes_) == 2:
            return self.classes_[(self._decide(rows, True)[:, 0] >= 0).astype(np.intp)]
        step = max(256, _CHUNK_VALUES // max(len(self.classes_), rows.shape[1]))
        tallies = (self._decide(rows[at : at + step], False) for at in range(0, len(rows), step))
        scores = (_class_scores(*tally) if self.break_ties else tally[0] for tally in tallies)
        return self.classes_[np.concatenate([score.argmax(axis=1) for score in scores])]

    def decision_function(self, X: ArrayLike) -> Array:
        """A score a class or a pair; for two classes one value, positive for the second."""
        rows = self._rows(X)
        if len(self.classes_) == 2:
            return self._decide(rows, True)[:, 0]
        if self.decision_function_shape == "ovo":
            return self._decide(rows, True)
        return _class_scores(*self._decide(rows, False))

    @property
    def coef_(self) -> Array:
        """The normal of each pair's hyperplane, for the linear kernel."""
        if self.kernel_[0] != "linear":
            raise AttributeError("coef_ exists only for the linear kernel.")
        classes = map(slice, self._starts[:-1], self._starts[1:])
        against = np.array(
            [matmul(self.dual_coef_[:, own], self.support_vectors_[own]) for own in classes]
        )
        first, second = np.triu_indices(len(self.classes_), 1)
        return against[first, second - 1] + against[second, first]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _kernel_for(self, rows: Array, mean: Array) -> tuple[str, float, float, int]:
        gamma = self.gamma
        if isinstance(gamma, str):
            check_choice("gamma, unless a number,", gamma, ("scale", "auto"))
            variance = 1.0
            if gamma == "scale":
                variance = column_spread(Centered(rows, mean))[0].mean() / len(rows) + mean.var()
            gamma = 1 / (rows.shape[1] * variance) if variance else 1.0
        return _checked_kernel(self.kernel, gamma, self.coef0, self.degree)

    def _class_weights(self, classes: Array, sizes: Array) -> Array:
        if self.class_weight is None:
            return np.ones(len(classes))
        if not isinstance(self.class_weight, Mapping):
            check_choice("class_weight, unless a dict or None,", self.class_weight, ("balanced",))
            return sizes.sum() / (len(classes) * sizes)
        labels = classes.tolist()
        # A fold may lack a weighted class, but then every class that it has must be named.
        unknown = self.class_weight.keys() - set(labels)
        if unknown and not self.class_weight.keys() >= set(labels):
            raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a label in y.")
        weights = [self.class_weight.get(label, 1) for label in labels]
        return np.array([check_number("A class weight", weight, 0) for weight in weights])

    def _trainer(self, kernel: tuple[str, float, float, int]) -> Trainer:
        name, _, coef0, _ = kernel
        return Trainer(
            Kernel(*kernel),
            is_convex=name in ("linear", "rbf") or (name == "poly" and coef0 >= 0),
            tolerance=check_number("tol", self.tol, 0),
            max_iterations=None
            if self.max_iter == -1
            else check_integer("max_iter", self.max_iter),
            cache_bytes=check_number("cache_size", self.cache_size, 0) * 2**20,
            shrinking=bool(self.shrinking),
        )

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        name = _checked_kernel(*fitted["kernel_"])[0]
        classes, support, counts = len(fitted["classes_"]), fitted["support_"], fitted["n_support_"]
        vectors, features = fitted["support_vectors_"], fitted["n_features_in_"]
        if not (
            len(fitted["dual_coef_"]) == classes - 1 > 0
            and len(fitted["intercept_"]) == classes * (classes - 1) // 2
            and 0 <= counts.min() <= counts.max() <= len(support) == counts.sum()
            and fitted["dual_coef_"].dtype == fitted["intercept_"].dtype == np.float64
            and (
                np.all((support >= 0) & (support < features))
                if name == "precomputed"
                else vectors.shape == (len(support), features)
            )
        ):
            raise ValueError("The arrays of this SVC do not agree.")
        origin = column_means(vectors) if name == "rbf" and len(vectors) else None
        samples = (
            SampleSet(vectors, support)
            if name == "precomputed"
            else _feature_samples(vectors, origin)
        )
        starts = np.concatenate([[0], counts.cumsum()]).astype(np.intp)
        return {"_origin": origin, "_support": samples, "_starts": starts}

    def _decide(self, rows: Array, by_pair: bool) -> Array:
        if self.kernel_[0] == "precomputed":
            probes = SampleSet(rows.astype(np.float64, copy=False), np.arange(len(rows)))
        else:
            probes = _feature_samples(rows, self._origin)
        kernel = Kernel(*self.kernel_)
        result = decide(
            kernel, probes, self._support, self._starts, self.dual_coef_, self.intercept_, by_pair
        )
        if not np.isfinite(result).all():
            raise ValueError("The kernel overflows on X. Scale it as the training data was scaled.")
        return result


def _checked_kernel(
    name: str, gamma: Any, coef0: Any, degree: Any
) -> tuple[str, float, float, int]:
    check_choice("kernel", name, KERNELS)
    return (
        name,
        check_number("gamma", gamma, 0, closed=True),
        check_number("coef0", coef0),
        check_integer("degree", degree, 0, 1000),
    )


def _feature_samples(rows: Array, origin: Array | None) -> SampleSet:
    """The RBF kernel does not depend on the origin, and loses no digits about one near the data."""
    if origin is None:
        return SampleSet(rows.astype(np.float64, copy=False))
    return SampleSet(copy_rows(Centered(rows, origin), np.empty(rows.shape)))


def _class_scores(votes: Array, margins: Array) -> Array:
    """Margins are squashed into (-1/3, 1/3), so that they order ties and nothing else."""
    return votes + margins / (3 * (np.abs(margins) + 1))
