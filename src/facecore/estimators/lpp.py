"""Locality preserving projections: axes along which a graph's neighbours stay close.

With the graph's weights W, their row sums in the diagonal D, and the Laplacian L = D - W,

    vᵀ Xᵀ L X v = the sum over the edges of W[i, j] (v.x[i] - v.x[j])².

The axes minimise that relative to the spread vᵀ Xᵀ D X v, so they solve Xᵀ L X v = λ Xᵀ D X v for
the smallest λ. This is Fisher's problem with Xᵀ L X for Sw and Xᵀ D X for Sb, and it is solved as
that is. X is centred on its mean by the weights D, which removes the constant solution.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.signs import fix_signs
from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore.core.estimator import training_rows
from facecore.core.labels import as_labels, encode
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import Array, check_choice, check_integer, check_number, result_type
from facecore.linalg import graphs
from facecore.linalg.discriminants import generalised_axes, shrinkage_for, shrunk
from facecore.linalg.projection import Projection, projector
from facecore.linalg.span import Span, factorise
from facecore.linalg.spectrum import check_variance

_NEIGHBORS = 5  # without labels
_LIGHTEST = 1e-100  # the products of lighter edges could underflow


class LPP(Projection):
    """Locality preserving projections. On faces the axes are the Laplacianfaces.

    A graph joins the samples that belong together: those of one label or, without labels, those
    that are near. The axes keep joined samples close while they spread the rest.

    Parameters
    ----------
    n_components : int, optional
        At most this many axes. By default one less than the classes, or all without labels.
    n_neighbors : int, optional
        Join each sample to this many of its nearest, within its class if there are labels. By
        default to all of its class, or to 5 without labels.
    heat : float, "auto" or None, default "auto"
        An edge of length r weighs exp(-r² / heat). "auto" is the mean r² of the edges, and None
        gives every edge the weight 1.
    shrinkage : float or "auto", default "auto"
        How far, from 0 to 1, to move the scatter along the edges towards a sphere, as for `FLD`.
        It takes the place of the paper's PCA to fewer dimensions.

    Attributes
    ----------
    components_ : ndarray of shape (k, d)
        The axes as rows, the best first. Along each, joined samples have unit variance.
    mean_ : ndarray of shape (d,)
        The mean sample, each weighted by the sum of its edges.
    eigenvalues_ : ndarray of shape (k,)
        Each axis's scatter along the edges relative to its whole spread, the smallest first.
    shrinkage_ : float
        The shrinkage that was used.
    n_components_ : int
        The number of axes, k.
    input_shape_ : tuple of int
        The shape of one sample.
    n_features_in_ : int
        Its number of values, d.

    References
    ----------
    .. [1] X. He, S. Yan, Y. Hu, P. Niyogi and H.-J. Zhang, "Face recognition using
       Laplacianfaces", IEEE TPAMI 27(3), 2005.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=10, shots=4, size=(32, 24))
    >>> fc.LPP().fit_transform(faces.images, faces.labels).shape
    (40, 9)
    >>> fc.LPP(2).fit_transform(faces.images).shape
    (40, 2)
    """

    _has_nested_axes = True
    _saved: ClassVar[Mapping[str, str]] = {
        "mean_": "float d",
        "components_": "float k d",
        "eigenvalues_": "float k",
        "shrinkage_": "",
    }

    components_: Array
    eigenvalues_: Array
    shrinkage_: float
    n_components_: int

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_neighbors: int | None = None,
        heat: float | str | None = "auto",
        shrinkage: float | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.heat = heat
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Build the graph and find the axes.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.
        y : array of shape (n,), optional
            Each sample's label. Labels that are all different, or all the same, count as none.

        Returns
        -------
        self
            The fitted model.
        """
        rows, shape = training_rows(X)
        if len(rows) == 1:
            raise ValueError("X has 1 sample, and so no variance; LPP needs at least two.")
        self._check_parameters()
        check_matrix_fits(len(rows), min(rows.shape), "LPP", "Reduce X with PCA first.")
        codes = _groups(y, len(rows))
        classes = int(codes.max()) + 1
        span = Span.of(rows) if rows.shape[1] > len(rows) else None
        points = span.coordinates() if span else rows.astype(np.float64)
        points -= points.mean(axis=0)
        degrees, pulls = self._laplacian(points, codes, classes)
        shares = degrees / degrees.sum()
        local = matmul(points.T, pulls)
        del pulls  # it is as large as the data
        points -= matmul(shares[None], points)
        points *= np.sqrt(degrees)[:, None]
        spread = np.zeros_like(local)
        add_float_product(spread, points.T, np.float64)
        total = check_variance(float(np.trace(spread)))
        root = factorise(spread, len(rows) - 1)[0]
        rank = len(root)
        shrinkage = shrinkage_for(self.shrinkage, rank, len(rows) - classes)
        local = shrunk(local, shrinkage, rank, total)
        found = generalised_axes(local, root, self.n_components or classes - 1 or None, rank)

        axes = found.vectors * np.sqrt(degrees.sum())
        components = span.lift(axes) if span else axes.astype(result_type(rows.dtype))
        fix_signs(components)
        return self._adopt(
            shape,
            mean_=matmul(shares[None], rows)[0],
            components_=components,
            eigenvalues_=1 / found.values,
            shrinkage_=shrinkage,
        )

    def _check_parameters(self) -> None:
        for name in ("n_components", "n_neighbors"):
            if getattr(self, name) is not None:
                check_integer(name, getattr(self, name))
        if isinstance(self.heat, str):
            check_choice("heat, unless a number or None,", self.heat, ("auto",))
        elif self.heat is not None:
            check_number("heat", self.heat, 0)
        shrinkage_for(self.shrinkage, 1, 1)

    def _laplacian(self, points: Array, codes: Array, classes: int) -> tuple[Array, Array]:
        """The diagonal of D, and L X."""
        neighbors = self.n_neighbors or (_NEIGHBORS if classes == 1 else None)
        groups = list(graphs.within_groups(points, codes, neighbors))
        heat: Any = self.heat or np.inf
        if heat == "auto":
            heat = np.concatenate([edges.squared_lengths for edges in groups]).mean() or np.inf
        degrees, pulls = np.zeros(len(points)), np.zeros_like(points)
        for edges in groups:
            weights = edges.matrix(np.exp(-edges.squared_lengths / heat))
            own = points[edges.members]
            degrees[edges.members] = sums = weights.sum(axis=1)
            pulled = matmul(weights, own) if isinstance(weights, np.ndarray) else weights @ own
            pulls[edges.members] = sums[:, None] * own - pulled
        if not degrees.max() > _LIGHTEST:
            raise ValueError(f'heat={heat:g} leaves every edge without weight. Use heat="auto".')
        # A class of one has no edge, and would not count at all. A loop leaves L as it is.
        is_alone = np.bincount(codes)[codes] == 1
        degrees[is_alone] = degrees[~is_alone].mean()
        return degrees, pulls

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        return {
            "n_components_": len(fitted["components_"]),
            "_projector": projector(fitted["components_"], fitted["mean_"]),
            "_gains": None,
        }


def _groups(y: Any, count: int) -> Array:
    """Each sample's class, or one for all where the labels would join none."""
    codes = np.arange(count) if y is None else encode(as_labels(y, count))[1]
    return codes if codes.max() < count - 1 else np.zeros(count, np.intp)
