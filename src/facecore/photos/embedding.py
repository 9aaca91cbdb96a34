"""A face as a short vector: descriptors at its landmarks, reduced twice by PLDA.

This follows the high-dimensional features of Chen, Cao, Wen and Sun (2013), with two changes. Each
patch is stretched as the landmarks round it are, which undoes much of a turn of the head. And the
two halves of the face are averaged, the nearer one counting for more.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.products.matmul import matmul
from facecore.core.labels import as_labels
from facecore.core.model_file import check_fields
from facecore.core.transformer import Transformer
from facecore.core.validation import Array, check_integer, check_number
from facecore.features.base import ImageStep
from facecore.features.frozen import thawed
from facecore.features.gabor import Gabor
from facecore.features.hog import HOG
from facecore.photos.halves import HALF, Halves
from facecore.photos.landmarks import Landmarks
from facecore.photos.metric import digests, learn_metric, reduce_patches
from facecore.photos.packing import unpack
from facecore.photos.patches import as_crops, in_batches
from facecore.photos.strangers import least_cosines

# A descriptor, the crop pixels to a pixel of its patch, the patch's side, and the axes kept.
View = tuple[ImageStep, float, int, int]


def default_views() -> list[View]:
    return [(HOG(4), 1.0, 18, 40), (HOG(4), 2.2, 18, 24), (Gabor((4, 8), grid=4), 1.0, 32, 32)]


class FaceEmbedding(Transformer):
    """Turns aligned faces into unit vectors that lie close together for one person.

    It needs hundreds of people to learn from, so the photo recipe uses a fitted one, which
    `pretrained_embedding` returns. The images are grey crops, framed as `Face.image`.

    Parameters
    ----------
    n_components
        At most this many numbers a face.
    views
        What to describe at each landmark. A view is `(descriptor, step, side, axes)`: an image
        step such as `HOG(4)`, applied to a patch of `side` pixels that are `step` pixels of the
        112 x 112 crop apart, and reduced to `axes` numbers. By default, HOG at two scales and
        Gabor magnitudes.
    landmarks
        `Frozen` of a fitted `Landmarks`; by default the one that comes with facecore.

    Attributes
    ----------
    landmarks_
        The fitted `Landmarks`.
    views_
        The views that were used.
    patch_codes_, patch_steps_, codes_, code_steps_, offset_
        The axes of each view's patches and of the whole, as bytes with a step for each axis.
    name_digests_
        Hashes of the training people's names, by which `evaluate_pairs` avoids testing on them.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.pretrained_embedding().transform(fc.make_faces().images[:3]).shape
    (3, 480)
    """

    _saved: ClassVar[Mapping[str, str]] = {
        "landmarks_": "",
        "views_": "",
        "patch_codes_": "",
        "patch_steps_": "",
        "codes_": "int k m",
        "code_steps_": "float k",
        "offset_": "float k",
        "name_digests_": "int people",
    }

    _least_cosines = staticmethod(least_cosines)

    landmarks_: Landmarks
    views_: list[View]
    offset_: Array
    name_digests_: Array
    _halves: Halves
    _patch_axes: list[Array]
    _axes: Array

    def __init__(
        self, n_components: int = 480, *, views: Sequence[View] | None = None, landmarks: Any = None
    ) -> None:
        self.n_components = n_components
        self.views = views
        self.landmarks = landmarks

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn a PLDA for each patch, then one for all their results together.

        Parameters
        ----------
        X : array of shape (n, height, width)
        y : array of shape (n,)
            Whom each image shows.

        Returns
        -------
        self
        """
        from facecore.photos.pretrained import pretrained_embedding

        crops, count = as_crops(X), check_integer("n_components", self.n_components)
        labels = as_labels(y, len(crops))
        views = _checked_views(default_views() if self.views is None else self.views)
        given = self.landmarks
        landmarks = pretrained_embedding().landmarks_ if given is None else thawed(given)
        if not isinstance(landmarks, Landmarks):
            raise TypeError(f"landmarks must be Frozen of a fitted Landmarks, not {given!r}.")
        landmarks._check_fitted()
        learned = learn_metric(
            _describe_all(crops, landmarks, views), labels, _kept_axes(views), count
        )
        return self._adopt(crops.shape[1:], landmarks_=landmarks, views_=views, **learned)

    def transform(self, X: ArrayLike) -> Array:
        """Embed each face.

        Parameters
        ----------
        X : array of shape (n, height, width)

        Returns
        -------
        ndarray of shape (n, n_components), float32
            Rows of unit length.
        """
        self._check_fitted()
        return in_batches(self._embed, as_crops(X))

    def _knows_any(self, labels: Array) -> bool:
        """Whether it learned from someone of one of these names."""
        return bool(np.isin(digests(labels), self.name_digests_).any())

    def _relearned(self, X: Array, labels: Array, masks: Sequence[Array]) -> Iterator[Array]:
        """For each mask, the vectors of all the images, by a metric learned from it alone."""
        features = _describe_all(as_crops(X), self.landmarks_, self.views_)
        for mask in masks:
            chosen = [each[mask] for each in features]
            learned = learn_metric(chosen, labels[mask], _kept_axes(self.views_), self.n_components)
            yield self._fitted_copy(**learned)._project(features)

    def _embed(self, crops: Array) -> Array:
        points = self.landmarks_._locate(crops)
        return self._project([self._halves.describe(crops, points, *v[:3]) for v in self.views_])

    def _project(self, features: list[Array]) -> Array:
        reduced = reduce_patches(features, self._patch_axes)
        vectors = matmul(reduced, self._axes.T, np.float32, self.offset_)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        patch_axes = []
        for view, codes, steps in zip(
            _checked_views(fitted["views_"]),
            fitted["patch_codes_"],
            fitted["patch_steps_"],
            strict=True,
        ):
            width = view[0]._apply(np.zeros((1, view[2], view[2]), np.float32)).size
            fields = {"codes": "int half k d", "steps": "float half k"}
            check_fields({"codes": codes, "steps": steps}, fields, {"half": len(HALF), "d": width})
            patch_axes.append(unpack(codes, steps))
        if sum(axes[..., 0].size for axes in patch_axes) != fitted["codes_"].shape[1]:
            raise ValueError("codes_ does not fit the patches")
        return {
            "_halves": Halves(fitted["landmarks_"].mean_shape_),
            "_patch_axes": patch_axes,
            "_axes": unpack(fitted["codes_"], fitted["code_steps_"]),
        }


def _is_view(view: Any) -> bool:
    return isinstance(view, tuple | list) and len(view) == 4 and isinstance(view[0], ImageStep)


def _checked_views(views: Sequence[View]) -> list[View]:
    if not views or not all(map(_is_view, views)):
        raise TypeError(f"views must list (image step, step, side, axes), not {views!r}.")
    return [
        (
            descriptor,
            check_number("A view's step", step, 0.1, 10, closed=True),
            check_integer("A view's side", side, 4, 128),
            check_integer("A view's axes", kept),
        )
        for descriptor, step, side, kept in views
    ]


def _kept_axes(views: list[View]) -> list[int]:
    return [axes for *_, axes in views]


def _describe_all(crops: Array, landmarks: Landmarks, views: list[View]) -> list[Array]:
    halves, points = Halves(landmarks.mean_shape_), in_batches(landmarks._locate, crops)
    return [
        in_batches(halves.describe, crops, points, descriptor=descriptor, step=step, side=side)
        for descriptor, step, side, _ in views
    ]
