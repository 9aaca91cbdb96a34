"""The patches of a face's left half, and those of its right half as a mirror shows them."""

import numpy as np

from facecore.core.validation import Array
from facecore.features.base import ImageStep
from facecore.photos.patches import cut_patches
from facecore.photos.shapes import MIRRORED, NAMES, Similarity

HALF = np.flatnonzero([not name.startswith("right") for name in NAMES])
_BOTH = np.r_[HALF, MIRRORED[HALF]]
_NOSE, _EARS = NAMES.index("nose tip"), [NAMES.index("left ear"), NAMES.index("right ear")]

_REACH = 13  # crop pixels; the landmarks about this near decide how a patch is stretched
_FAR_WEIGHT = 0.002
_TURNED = 33  # crop pixels off centre, at which the nose gives the nearer half 88% of the weight


class Halves:
    """Lays patches on faces, given the mean shape that they are stretched back to."""

    def __init__(self, mean_shape: Array) -> None:
        self.mean = mean_shape @ [1, 1j]
        spokes = self.mean - self.mean[_BOTH, None]
        weights = np.exp(-0.5 * (np.abs(spokes) / _REACH) ** 2) + _FAR_WEIGHT
        design = np.stack([spokes.real, spokes.imag, np.ones(spokes.shape)], axis=1)
        weighted = design * weights[:, None]
        # A local affine fit by least squares is a fixed linear function of the landmarks.
        fits = np.linalg.solve(weighted @ design.mT, weighted)
        self.right, self.down, _ = fits.transpose(1, 2, 0)
        self.right[:, len(HALF) :] *= -1

    def describe(
        self, crops: Array, points: Array, descriptor: ImageStep, step: float, side: int
    ) -> Array:
        """(n, landmarks of a half, features), the halves mixed."""
        axes = points @ self.right, points @ self.down
        patches = cut_patches(crops, points[:, _BOTH], *axes, step, side)
        left, right = (
            descriptor._apply(patches).reshape(len(crops), 2, len(HALF), -1).swapaxes(0, 1)
        )
        upright = Similarity.between(self.mean, points).undo(points)
        turn = (upright[:, _NOSE] - upright[:, _EARS].mean(axis=1)).real / _TURNED
        share = (0.5 + 0.5 * np.tanh(turn)).astype(np.float32)[:, None, None]
        return right + share * (left - right)
