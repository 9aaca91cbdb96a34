"""Exact nearest-template search."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from facecore.core.classifier import Classifier
from facecore.core.labels import as_labels, common_type, encode, same
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import (
    Array,
    as_numbers,
    check_choice,
    check_integer,
    check_shape,
    native,
)
from facecore.linalg import ballots, distributed
from facecore.linalg.gallery import (
    METRICS,
    AnyGallery,
    GrowingArray,
    check_vectors,
    gallery_of,
)
from facecore.linalg.graphs import nearest_others


class NearestTemplate(Classifier):
    """Labels each probe after its nearest template, or by a vote of the nearest few.

    A template is a stored, labelled vector, the gallery is all of them, and a probe is a vector to
    be named. The neighbours are those that float64 brute force finds, with ties to the lowest
    index, whatever the batch size, thread count or instruction set.

    Parameters
    ----------
    metric : str, default "euclidean"
        "euclidean", "cosine" (one minus the cosine; 1 for a zero vector), "manhattan" or
        "chi2" (the sum of (a - b)² / (a + b), for non-negative vectors). "auto" is cosine,
        or Euclidean for a single feature, where the cosine could only be 1 or -1.
        "mahalanobis" is Euclidean in units of the templates' own spread, within their span;
        `add`, `remove` and loading measure that spread again.
    n_neighbors : int, default 1
        How many of the nearest templates vote; all of them, if there are fewer.
    weights : {"uniform", "distance"}, default "uniform"
        A vote counts 1, or 1 over its distance.
    break_ties : bool, default False
        Give a tied vote to the class with the nearer template, not to the first class.

    Attributes
    ----------
    templates_ : ndarray of shape (m, d)
        The gallery, read-only.
    labels_ : ndarray of shape (m,)
        Each template's label.
    classes_ : ndarray
        The distinct labels, sorted.
    metric_ : str
        The metric in use.
    input_shape_ : tuple of int
        The shape of one sample.
    n_features_in_ : int
        Its number of values, d.

    References
    ----------
    .. [1] T. Cover and P. Hart, "Nearest neighbor pattern classification", IEEE Transactions on
       Information Theory 13(1), 1967.

    Examples
    --------
    >>> import facecore as fc
    >>> gallery = fc.NearestTemplate().fit([[0, 0], [6, 8]], ["anna", "bo"])
    >>> gallery.predict([[1, 0], [5, 5]]).tolist()
    ['anna', 'bo']
    """

    _saved: ClassVar[Mapping[str, str]] = {
        "templates_": "float n d",
        "labels_": "label n",
        "metric_": "",
    }

    metric_: str
    _gallery: AnyGallery
    _labels: GrowingArray

    def __init__(
        self,
        metric: str = "euclidean",
        *,
        n_neighbors: int = 1,
        weights: str = "uniform",
        break_ties: bool = False,
    ) -> None:
        self.metric = metric
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.break_ties = break_ties

    @property
    def templates_(self) -> Array:
        """The gallery, one template a row."""
        return self._gallery.rows

    @property
    def labels_(self) -> Array:
        """Each template's label."""
        return self._labels.array

    @property
    def classes_(self) -> Array:
        """The distinct labels, sorted."""
        return encode(self.labels_)[0]

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Keep a copy of the templates.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The templates. A Dask array stays where it is.
        y : array of shape (n,), optional
            Each sample's label: integers or strings. By default, its index in the gallery.

        Returns
        -------
        self
            The fitted model.
        """
        array = distributed.known_rows(X) if distributed.is_dask(X) else as_numbers(X)
        check_shape(array.shape)
        templates, metric = array.reshape(len(array), -1), self.metric
        if metric == "auto":
            metric = "cosine" if templates.shape[1] > 1 else "euclidean"
        labels = np.arange(len(array)) if y is None else as_labels(y, len(array))
        self._voters()
        return self._adopt(array.shape[1:], templates_=templates, labels_=labels, metric_=metric)

    @overload
    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: Literal[True] = True,
    ) -> tuple[Array, Array]: ...
    @overload
    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        *,
        return_distance: Literal[False],
    ) -> Array: ...
    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Any:
        """Find each probe's nearest templates, the nearest first.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width), optional
            The probes. By default the templates, none of which is its own neighbour.
        n_neighbors : int, optional
            How many to find; the model's `n_neighbors` by default.
        return_distance : bool, default True
            False gives the indices alone.

        Returns
        -------
        distances : ndarray of shape (n, n_neighbors)
            In float64.
        indices : ndarray of shape (n, n_neighbors)
            Into `templates_` and `labels_`.

        Examples
        --------
        >>> import facecore as fc
        >>> gallery = fc.NearestTemplate().fit([[0, 0], [6, 8]], ["anna", "bo"])
        >>> gallery.kneighbors([[6, 0]], 2)
        (array([[6., 8.]]), array([[0, 1]]))
        """
        self._check_fitted()
        probes = np.asarray(self.templates_) if X is None else self._vectors(X)
        count = self._voters() if n_neighbors is None else check_integer("n_neighbors", n_neighbors)
        if count + (X is None) > len(self.labels_):
            raise ValueError(
                f"n_neighbors is {count}, but the gallery holds {len(self.labels_)} "
                "templates. Ask for fewer, or add more."
            )
        check_matrix_fits(len(probes), 2 * count, "kneighbors", "Pass fewer probes at once.")
        if X is None:
            found = nearest_others(self._gallery, probes, count)
        else:
            found = self._gallery.nearest(probes, count)
        return found if return_distance else found[1]

    def distances(self, X: ArrayLike) -> Array:
        """Measure every probe against every template of a gallery in memory.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The probes.

        Returns
        -------
        ndarray of shape (n, m)
            The distances, in float64.

        Examples
        --------
        >>> import facecore as fc
        >>> gallery = fc.NearestTemplate().fit([[0, 0], [6, 8]], ["anna", "bo"])
        >>> gallery.distances([[6, 0]])
        array([[6., 8.]])
        """
        probes = self._vectors(X)
        return self._gallery.distances(probes)

    def predict(self, X: ArrayLike) -> Array:
        """Name each probe.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The probes.

        Returns
        -------
        ndarray of shape (n,)
            The labels of the nearest templates, or those that win their vote.
        """
        if self._voters() == 1:
            indices = self.kneighbors(X, 1)[1]
            return self.labels_[indices[:, 0]]
        indices, weights = self._ballots(X)
        classes, codes = encode(self.labels_[indices.ravel()])
        codes = codes.reshape(indices.shape)
        won = ballots.winners(codes, weights, len(classes), nearest_wins_ties=self.break_ties)
        return classes[won]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Give each class's share of the vote.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The probes.

        Returns
        -------
        ndarray of shape (n, c)
            In the order of `classes_`.

        Examples
        --------
        >>> import facecore as fc
        >>> gallery = fc.NearestTemplate(n_neighbors=4).fit([[0], [1], [2], [3]], [7, 7, 7, 9])
        >>> gallery.predict_proba([[3]])
        array([[0.75, 0.25]])
        """
        indices, weights = self._ballots(X)
        classes, codes = encode(self.labels_)
        check_matrix_fits(len(indices), len(classes), "predict_proba", "Pass fewer probes at once.")
        return ballots.shares(codes[indices], weights, len(classes))

    def add(self, X: ArrayLike, y: Any = None) -> Self:
        """Add templates, at a cost that does not grow with the gallery.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The new templates.
        y : array of shape (n,), optional
            Each sample's label: integers or strings. By default, the next numbers.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import facecore as fc
        >>> gallery = fc.NearestTemplate().fit([[0, 0], [6, 8]], ["anna", "bo"])
        >>> gallery.add([[9, 0]], ["cy"]).predict([[8, 0]]).tolist()
        ['cy']
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y)
        rows = self._vectors(X)
        labels = self._new_numbers(len(rows)) if y is None else as_labels(y, len(rows))
        vars(self).update(
            _gallery=self._gallery.extended(rows),
            _labels=self._labels.appended(labels, common_type(self.labels_, labels)),
        )
        return self

    def remove(self, label: Any) -> Self:
        """Drop every template of one label. Later templates move up to fill their indices.

        Parameters
        ----------
        label : int or str
            A label that the gallery has.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import facecore as fc
        >>> gallery = fc.NearestTemplate().fit([[0, 0], [6, 8]], ["anna", "bo"])
        >>> gallery.remove("anna").labels_.tolist()
        ['bo']
        """
        owned = self.owned_by(label)
        vars(self).update(
            _gallery=self._gallery.without(np.flatnonzero(owned)),
            _labels=GrowingArray(self.labels_[~owned], dtype=self.labels_.dtype),
        )
        return self

    def owned_by(self, label: Any) -> Array:
        """Mark the templates of one label.

        Parameters
        ----------
        label : int or str
            A label that the gallery has.

        Returns
        -------
        ndarray of bool, of shape (m,)
            True for that label's templates.

        Examples
        --------
        >>> import facecore as fc
        >>> gallery = fc.NearestTemplate().fit([[0, 0], [6, 8]], ["anna", "bo"])
        >>> gallery.owned_by("bo")
        array([False,  True])
        """
        self._check_fitted()
        owned = same(self.labels_, as_labels([label], 1))
        if not owned.any():
            known = ", ".join(map(repr, self.classes_[:5].tolist()))
            raise ValueError(f"Nobody is enrolled as {label!r}. The labels begin: {known}.")
        return owned

    def _voters(self) -> int:
        check_choice("weights", self.weights, ("uniform", "distance"))
        return check_integer("n_neighbors", self.n_neighbors)

    def _ballots(self, X: ArrayLike) -> tuple[Array, Array]:
        """The templates that vote on each probe, the nearest first, and what their votes count."""
        self._check_fitted()
        distances, indices = self.kneighbors(X, min(self._voters(), len(self.labels_) or 1))
        if self.weights == "uniform":
            return indices, np.ones(indices.shape)
        return indices, ballots.weights_by_distance(distances)

    def _new_numbers(self, count: int) -> Array:
        """Labels that go on from the gallery's own numbering."""
        if self.labels_.dtype.kind not in "iu":
            raise ValueError("These templates have names, so add needs y for the new ones.")
        return np.arange(count) + (int(self.labels_.max()) + 1 if len(self.labels_) else 0)

    def _vectors(self, X: ArrayLike) -> Array:
        return check_vectors(native(self._matrix(X)), self.metric_)

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        check_choice("metric", fitted["metric_"], METRICS)
        labels = fitted.pop("labels_")
        return {
            "_gallery": gallery_of(fitted.pop("templates_"), fitted["metric_"]),
            "_labels": GrowingArray(labels, dtype=labels.dtype),
        }
