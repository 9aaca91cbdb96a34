"""Exact nearest-template search."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from facecore._kernels.neighbors.gallery import METRICS
from facecore.core.estimator import Classifier
from facecore.core.labels import as_labels, common_type, encode, same
from facecore.core.validation import (
    Array,
    as_numbers,
    check_choice,
    check_integer,
    check_shape,
    native,
)
from facecore.linalg import distributed
from facecore.linalg.gallery import (
    GrowingArray,
    LocalGallery,
    ShardedGallery,
    check_vectors,
    gallery_of,
)


class NearestTemplate(Classifier):
    """Labels each probe after its nearest template.

    A template is a stored, labelled vector, the gallery is all of them, and a probe is a vector to
    be named. The neighbours are those that float64 brute force finds, with ties to the lowest
    index, whatever the batch size, thread count or instruction set.

    Parameters
    ----------
    metric : str, default "euclidean"
        "euclidean", "cosine" (one minus the cosine; 1 for a zero vector), "manhattan" or
        "chi2" (the sum of (a - b)² / (a + b), for non-negative vectors). "auto" is cosine,
        or Euclidean for a single feature, where the cosine could only be 1 or -1.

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
    _gallery: LocalGallery | ShardedGallery
    _labels: GrowingArray

    def __init__(self, metric: str = "euclidean") -> None:
        self.metric = metric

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

    def fit(self, X: ArrayLike, y: Any) -> Self:
        """Keep a copy of the templates.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The templates. A Dask array stays where it is.
        y : array of shape (n,)
            Each sample's label: integers or strings.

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
        labels = as_labels(y, len(array))
        return self._adopt(array.shape[1:], templates_=templates, labels_=labels, metric_=metric)

    def kneighbors(self, X: ArrayLike, n_neighbors: int = 1) -> tuple[Array, Array]:
        """Find each probe's nearest templates, the nearest first.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The probes.
        n_neighbors : int, default 1
            How many to find.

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
        probes = self._vectors(X)
        if check_integer("n_neighbors", n_neighbors) > len(self.labels_):
            raise ValueError(
                f"n_neighbors is {n_neighbors}, but the gallery holds {len(self.labels_)} "
                "templates. Ask for fewer, or add more."
            )
        return self._gallery.nearest(probes, n_neighbors)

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
        if not isinstance(self._gallery, LocalGallery):
            raise ValueError("A Dask gallery gives only its nearest templates; use kneighbors.")
        return self._gallery.kernel.distances(probes)

    def predict(self, X: ArrayLike) -> Array:
        """Name each probe.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The probes.

        Returns
        -------
        ndarray of shape (n,)
            The labels of the nearest templates.
        """
        nearest = self.kneighbors(X)[1][:, 0]
        return self.labels_[nearest]

    def add(self, X: ArrayLike, y: Any) -> Self:
        """Add templates, at a cost that does not grow with the gallery.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The new templates.
        y : array of shape (n,)
            Each sample's label: integers or strings.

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
        labels = as_labels(y, len(rows))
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
        kept = ~self.owned_by(label)
        vars(self).update(_stored(self.templates_[kept], self.labels_[kept], self.metric_))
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

    def _vectors(self, X: ArrayLike) -> Array:
        return check_vectors(native(self._matrix(X)), self.metric_)

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        check_choice("metric", fitted["metric_"], METRICS)
        return _stored(fitted.pop("templates_"), fitted.pop("labels_"), fitted["metric_"])


def _stored(templates: Array, labels: Array, metric: str) -> dict[str, Any]:
    return {
        "_gallery": gallery_of(templates, metric),
        "_labels": GrowingArray(labels, dtype=labels.dtype),
    }
