"""The one-vs-one support vector classifier.

linalg/one_vs_one.py trains its machines, by the SMO of src/_kernels/svm/smo.pyx, and
linalg/voting.py holds their vote.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.means import column_means
from facecore._kernels.svm.kernel_matrix import Kernel, SampleSet
from facecore.core.classifier import Classifier
from facecore.core.errors import ConvergenceWarning, warn
from facecore.core.estimator import training_rows
from facecore.core.labels import as_labels, encode_several
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import Array, as_weights, check_choice, check_integer, check_number
from facecore.linalg.kernel_functions import KernelSpec, checked_kernel, gamma_for
from facecore.linalg.one_vs_one import Trainer
from facecore.linalg.voting import Machines, feature_samples

MAX_CLASSES = 10_000


class SVC(Classifier):
    """A support vector machine for every pair of classes, trained by SMO; the most votes win.

    Each machine finds the boundary with the widest margin between its two classes. The samples that
    touch or cross the margin are its support vectors. Parameters and fitted attributes mean what
    they do in scikit-learn's `SVC`.

    Parameters
    ----------
    C : float, default 1
        The cost of a sample inside its margin.
    kernel : str, default "rbf"
        "linear" x·y, "poly" (gamma x·y + coef0)^degree, "rbf" exp(-gamma |x - y|²),
        "sigmoid" tanh(gamma x·y + coef0), or "precomputed".
    degree : int, default 3
        Of the "poly" kernel.
    gamma : float, "scale" or "auto", default "scale"
        "scale" is 1 / (d var(X)), and "auto" is 1 / d.
    coef0 : float, default 0
        Of the "poly" and "sigmoid" kernels.
    shrinking : bool, default True
        Let long runs set aside the samples that are stuck at a bound.
    tol : float, default 0.001
        The largest violation of optimality that is accepted.
    cache_size : float, default 200
        The budget for stored kernel values, in MiB.
    class_weight : dict or "balanced", optional
        Factors on C, by label. "balanced" makes them inverse to the classes' sizes.
    max_iter : int, default -1
        The limit on SMO iterations a pair; -1 chooses one from the size of the problem.
    decision_function_shape : {"ovr", "ovo"}, default "ovr"
        "ovr" for a column a class, "ovo" for a column a pair.
    break_ties : bool, default False
        Give tied votes to the class with the larger summed margin, not to the first.
    random_state : optional
        Taken so that programs for scikit-learn run as they are. Nothing here is random.

    Attributes
    ----------
    classes_ : ndarray of shape (c,)
        The labels, sorted. Their p pairs are in the order (0, 1), (0, 2), ..., (1, 2), ...
    support_ : ndarray of shape (s,)
        The support vectors' indices among the training samples, class by class.
    support_vectors_ : ndarray of shape (s, d)
        Those samples; empty for the "precomputed" kernel.
    n_support_ : ndarray of shape (c,)
        How many each class has.
    dual_coef_ : ndarray of shape (c - 1, s)
        Each support vector's signed weight against each other class.
    intercept_ : ndarray of shape (p,)
        Each pair's constant term.
    coef_ : ndarray of shape (p, d)
        Each pair's normal, for the linear kernel only.
    class_weight_ : ndarray of shape (c,)
        The factors on C.
    n_iter_ : ndarray of shape (p,)
        Each pair's SMO iterations.
    fit_status_ : int
        0, or 1 if some pair stopped short of `tol`.
    kernel_ : tuple
        The kernel's name, gamma, coef0 and degree, as fitted.
    input_shape_ : tuple of int
        The shape of one sample.
    n_features_in_ : int
        Its number of values, d.

    References
    ----------
    .. [1] C. Cortes and V. Vapnik, "Support-vector networks", Machine Learning 20(3), 1995.
    .. [2] R.-E. Fan, P.-H. Chen and C.-J. Lin, "Working set selection using second order
       information for training support vector machines", JMLR 6, 2005.

    Examples
    --------
    >>> import facecore as fc
    >>> svc = fc.SVC(kernel="linear").fit([[0], [1], [3], [4]], ["a", "a", "b", "b"])
    >>> svc.support_vectors_.ravel()
    array([1., 3.])
    >>> svc.decision_function([[0], [2.5]])
    array([-2. ,  0.5])
    >>> svc.predict([[0], [2.5]]).tolist()
    ['a', 'b']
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
    kernel_: KernelSpec
    _machines: Machines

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
        random_state: Any = None,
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
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train a machine for every pair of classes.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows or images; for the "precomputed" kernel, their square matrix of kernel values.
        y : array of shape (n,)
            Each sample's label: integers or strings.
        sample_weight : array of shape (n,), optional
            Factors on C, by sample. A sample of weight 0 is left out, and so is a class of such.

        Returns
        -------
        self
            The fitted model.
        """
        rows, shape = training_rows(X)
        labels, factors = as_labels(y, len(rows)), as_weights(sample_weight, len(rows))
        used = np.flatnonzero(factors)
        classes, codes = encode_several(labels[used], "SVC")
        check_integer("The number of classes in an SVC", len(classes), 2, MAX_CLASSES)
        check_matrix_fits(len(classes) - 1, len(rows), "SVC", "Use NearestTemplate for so many.")
        check_choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        sizes = np.bincount(codes)
        order = used[codes.argsort(kind="stable")]  # the solvers take the samples class by class
        mean = column_means(rows)
        gamma = gamma_for(self.gamma, rows, mean)
        kernel = checked_kernel(self.kernel, gamma, self.coef0, self.degree)
        weights = self._class_weights(classes, sizes)
        if self.kernel != "precomputed":
            samples = feature_samples(rows[order], mean if self.kernel == "rbf" else None)
        elif rows.shape[0] == rows.shape[1]:
            samples = SampleSet(rows.astype(np.float64, copy=False), order)
        else:
            raise ValueError(f"A precomputed kernel must be square, but X has shape {rows.shape}.")

        bounds = np.repeat(check_number("C", self.C, 0) * weights, sizes) * factors[order]
        solution = self._trainer(kernel).solve(samples, sizes, bounds)
        coefficients, intercepts, iterations, converged = solution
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
            n_support_=np.add.reduceat(is_support, sizes.cumsum() - sizes, dtype=np.int32),
            support_=support.astype(np.int32),
            support_vectors_=vectors.astype(np.float64, copy=False),
            dual_coef_=coefficients,
            intercept_=intercepts,
            n_iter_=iterations,
            fit_status_=int(not converged.all()),
            kernel_=kernel,
        )

    def predict(self, X: ArrayLike) -> Array:
        """Name each sample's class.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows or images; for the "precomputed" kernel, their kernel values with the training
            samples.

        Returns
        -------
        ndarray of shape (n,)
            The labels with the most votes.
        """
        rows = self._rows(X)
        return self.classes_[self._machines.winners(rows, self.break_ties)]

    def decision_function(self, X: ArrayLike) -> Array:
        """Score each class, or each pair of classes.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows or images; for the "precomputed" kernel, their kernel values with the training
            samples.

        Returns
        -------
        ndarray of shape (n, c) or (n, p); (n,) for two classes
            A class's score is its votes, plus less than a third for its margins. A pair's is
            positive for its first class. With two classes, the one value is positive for the
            second.
        """
        rows = self._rows(X)
        if len(self.classes_) == 2:
            return self._machines.pair_decisions(rows)[:, 0]
        if self.decision_function_shape == "ovo":
            return self._machines.pair_decisions(rows)
        return self._machines.class_scores(rows)

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing should pass weights to `fit`.

        Parameters
        ----------
        **aliases
            `sample_weight=` True, False, or the name under which the weights are given.

        Returns
        -------
        self
            The model.
        """
        return self._request_metadata("fit", aliases)

    @property
    def coef_(self) -> Array:
        """The normal of each pair's hyperplane, for the linear kernel."""
        if self.kernel_[0] != "linear":
            raise AttributeError("coef_ exists only for the linear kernel.")
        return self._machines.normals()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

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

    def _trainer(self, kernel: KernelSpec) -> Trainer:
        name, _, coef0, _ = kernel
        limit = None if self.max_iter == -1 else check_integer("max_iter", self.max_iter)
        return Trainer(
            Kernel(*kernel),
            is_convex=name in ("linear", "rbf") or (name == "poly" and coef0 >= 0),
            tolerance=check_number("tol", self.tol, 0),
            max_iterations=limit,
            cache_bytes=check_number("cache_size", self.cache_size, 0) * 2**20,
            shrinking=bool(self.shrinking),
        )

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        checked_kernel(*fitted["kernel_"])
        return {"_machines": Machines(fitted)}
