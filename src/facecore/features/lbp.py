"""Local binary patterns."""

from functools import cache
from math import prod

import numpy as np

from facecore._kernels.image.lbp import RING, lbp_histograms
from facecore.core.validation import Array, check_integer, check_number
from facecore.features.base import ImageStep, mix_with_mirror


class LBP(ImageStep):
    """Local binary patterns: which of a pixel's eight neighbours reach it, counted over a grid.

    Each image becomes one float32 row: the histograms of its cells, side by side.

    Parameters
    ----------
    radius : int, default 1
        The neighbours lie on the corners and sides of a square this many pixels out.
    grid : int or (int, int), default 8
        Cells down and across, or one number for both.
    uniform : bool, default True
        Give a bin to each of the 58 patterns with at most two changes round the ring, and
        one to the rest; otherwise 256 bins.
    root : bool, default False
        Take square roots and scale to unit length, for Euclidean or cosine distance.
        Otherwise each cell sums to 1, for chi-square.
    mirror : float, default 0
        The share of the mirror image's histograms to mix in.

    References
    ----------
    .. [1] T. Ahonen, A. Hadid and M. Pietikäinen, "Face description with local binary patterns:
       application to face recognition", IEEE TPAMI 28(12), 2006.

    Examples
    --------
    >>> import facecore as fc
    >>> images = fc.make_faces(people=2, shots=3, size=(64, 64)).images
    >>> fc.LBP(grid=4).transform(images).shape  # 16 cells of 59 bins
    (6, 944)
    """

    _describes_texture = True

    def __init__(
        self,
        radius: int = 1,
        *,
        grid: int | tuple[int, int] = 8,
        uniform: bool = True,
        root: bool = False,
        mirror: float = 0.0,
    ) -> None:
        self.radius = radius
        self.grid = grid
        self.uniform = uniform
        self.root = root
        self.mirror = mirror

    def _apply(self, images: Array) -> Array:
        radius = check_integer("radius", self.radius)
        down, across = self.grid if isinstance(self.grid, (tuple, list)) else (self.grid, self.grid)
        grid = check_integer("grid", down), check_integer("grid", across)
        if images.shape[1] < 2 * radius + down or images.shape[2] < 2 * radius + across:
            raise ValueError(
                f"Images of {images.shape[1]} x {images.shape[2]} are too small for LBP with "
                f"radius {radius} and a {down} x {across} grid. Lower those, or add a Resize."
            )
        bin_of, mirrored_bins = _bins(bool(self.uniform))
        histograms = lbp_histograms(images, radius, grid, bin_of)
        if self.root:
            np.sqrt(histograms / np.float32(prod(grid)), out=histograms)
        if check_number("mirror", self.mirror, 0, 1, closed=True):
            mix_with_mirror(histograms, histograms[:, :, ::-1].take(mirrored_bins, -1), self.mirror)
        return histograms.reshape(len(images), -1)


@cache
def _bins(uniform: bool) -> tuple[Array, Array]:
    """The bin of each code, and the bin that each bin becomes in a mirror."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    has_bin = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= (2 if uniform else 8)
    bin_of = np.where(has_bin, has_bin.cumsum() - 1, has_bin.sum()).astype(np.uint8)
    opposite = [RING.index((down, -right)) for down, right in RING]
    mirrored_codes = np.packbits(bits[:, opposite], bitorder="little")
    first_codes = np.unique(bin_of, return_index=True)[1]
    return bin_of, bin_of[mirrored_codes[first_codes]].astype(np.intp)
