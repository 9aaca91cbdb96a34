"""Landmarks by a cascade of linear regressions (Xiong and De la Torre, 2013).

Each stage describes patches at the present guess by HOG, and moves the guess by a linear function
of them. The patches shrink from stage to stage, as the guess comes nearer.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.products.matmul import matmul
from facecore.core.transformer import Transformer
from facecore.core.validation import Array, check_number
from facecore.features.hog import HOG
from facecore.photos.packing import pack, unpack
from facecore.photos.patches import as_crops, cut_patches, in_batches
from facecore.photos.shapes import CROP_SIDE, NAMES, Similarity, mirrored

_PATCH_STEPS = (3.2, 2.2, 1.6, 1.2, 1.0)  # crop pixels to a patch pixel, at each stage
_PATCH_SIDE = 18
_DESCRIPTOR = HOG(3)
_FULL_WEIGHT_ERROR = 1.5  # times the median; a face further off may be wrongly labelled


class Landmarks(Transformer):
    """Finds 42 points on the brows, eyes, nose, mouth and outline of roughly aligned faces.

    The photo recipe holds a fitted one. The images are grey crops, framed as `Face.image`.

    Parameters
    ----------
    ridge
        Added to the scatter of each regression, as a share of its mean diagonal.

    Attributes
    ----------
    names
        What each point is, such as "left eye outer". Left is the picture's left.
    mean_shape_ : ndarray of shape (42, 2)
        The first guess, in a 112 x 112 crop.
    codes_, code_steps_, offsets_
        Each stage's regression, as bytes with a step for each coordinate.

    Examples
    --------
    >>> import facecore as fc
    >>> landmarks = fc.pretrained_embedding().landmarks_
    >>> landmarks.transform(fc.make_faces(size=(112, 112)).images[:3]).shape
    (3, 42, 2)
    """

    names = NAMES
    _saved: ClassVar[Mapping[str, str]] = {
        "mean_shape_": "float points xy",
        "codes_": "int stages moves features",
        "code_steps_": "float stages moves",
        "offsets_": "float stages moves",
    }

    mean_shape_: Array
    _mean: Array
    _stages: list[tuple[float, Array, Array]]

    def __init__(self, *, ridge: float = 0.02) -> None:
        self.ridge = ridge

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the regressions.

        Parameters
        ----------
        X : array of shape (n, 112, 112)
            Crops, framed as loosely as a detector's are.
        y : array of shape (n, 42, 2)
            The true (x, y) of each point.

        Returns
        -------
        self
        """
        crops, points = as_crops(X), np.asarray(y, float)
        if np.shape(X)[1:] != crops.shape[1:] or points.shape != (len(crops), len(NAMES), 2):
            raise ValueError(
                f"Expected (n, {CROP_SIDE}, {CROP_SIDE}) images and (n, {len(NAMES)}, 2) points, "
                f"not {np.shape(X)} and {points.shape}."
            )
        ridge, truth = check_number("ridge", self.ridge, 0), points @ [1, 1j]
        mean = (truth.mean(axis=0) + mirrored(truth.mean(axis=0))) / 2
        guess, stages = np.tile(mean, (len(crops), 1)), []
        for step in _PATCH_STEPS:
            scale = Similarity.between(mean, guess).scale
            features = in_batches(_describe, crops, guess, scale, step=step)
            weights, offset = _regress(features, ((truth - guess) / scale).view(float), ridge)
            guess += scale * matmul(features, weights.T, np.float32, offset).view(np.complex64)
            stages.append((*pack(weights), offset))
        codes, code_steps, offsets = map(np.stack, zip(*stages, strict=True))
        return self._adopt(
            crops.shape[1:],
            mean_shape_=np.c_[mean.real, mean.imag],
            codes_=codes,
            code_steps_=code_steps,
            offsets_=offsets,
        )

    def transform(self, X: ArrayLike) -> Array:
        """Find the points.

        Parameters
        ----------
        X : array of shape (n, height, width)

        Returns
        -------
        ndarray of shape (n, 42, 2)
            The (x, y) of each point, in the image's own pixels.
        """
        self._check_fitted()
        points = in_batches(self._locate, as_crops(X))
        _, height, width = np.shape(X)
        points = (points + (0.5 + 0.5j)) * height / CROP_SIDE - (0.5 + 0.5j) + (width - height) // 2
        return np.stack([points.real, points.imag], axis=-1)

    def _locate(self, crops: Array, stages: int | None = None) -> Array:
        """`transform` of checked 112 x 112 crops, as x + iy; rougher, with fewer `stages`."""
        guess = np.tile(self._mean, (len(crops), 1))
        for step, weights, offset in self._stages[:stages]:
            scale = Similarity.between(self._mean, guess).scale
            moves = matmul(_describe(crops, guess, scale, step), weights.T, np.float32, offset)
            guess += scale * moves.view(np.complex64)
        return guess

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        weights = unpack(fitted["codes_"], fitted["code_steps_"])
        if fitted["mean_shape_"].shape != (len(NAMES), 2) or weights.shape[1] != 2 * len(NAMES):
            raise ValueError(f"the landmarks are not the {len(NAMES)} known ones")
        return {
            "_mean": fitted["mean_shape_"] @ [1, 1j],
            "_stages": list(zip(_PATCH_STEPS, weights, fitted["offsets_"], strict=True)),
        }


def _describe(crops: Array, guess: Array, scale: Array, step: float) -> Array:
    patches = cut_patches(crops, guess, scale, 1j * scale, step, _PATCH_SIDE)
    return _DESCRIPTOR._apply(patches).reshape(len(crops), -1)


def _regress(features: Array, moves: Array, ridge: float) -> tuple[Array, Array]:
    """Ridge regression, in which faces that are far off count for less."""
    from scipy.linalg import solve

    errors = np.linalg.norm(moves, axis=1) + 1e-9
    shares = np.minimum(1, _FULL_WEIGHT_ERROR * np.median(errors) / errors).astype(np.float32)
    mean, mean_move = shares @ features / shares.sum(), shares @ moves / shares.sum()
    centred = features - mean
    centred *= np.sqrt(shares)[:, None]
    scatter = (centred.T @ centred).astype(float)
    scatter.flat[:: len(scatter) + 1] += ridge * scatter.diagonal().mean() + 1e-9
    targets = matmul(centred.T, (moves - mean_move) * np.sqrt(shares)[:, None])
    weights = unpack(*pack(solve(scatter, targets, assume_a="pos").T.copy()))
    return weights, mean_move - weights @ mean
