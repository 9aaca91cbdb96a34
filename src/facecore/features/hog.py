"""Histograms of oriented gradients."""

from facecore._kernels.image.gradients import gradient_histograms
from facecore.core.validation import Array, check_integer
from facecore.features.base import ImageStep
from facecore.features.filters import resampler


class HOG(ImageStep):
    """Histograms of oriented gradients: which way the image brightens, summed over a grid.

    A gradient is shared between its two nearest directions and its four nearest cells. The result
    is the square root of the histograms, at unit length, so brightness and contrast do not change
    it. An image of one grey gives zeros.

    Parameters
    ----------
    grid
        Cells down and across.
    directions
        How many, evenly spaced round the full circle.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.HOG(grid=4).transform(fc.make_faces().images[:3]).shape
    (3, 128)
    """

    _describes_texture = True

    def __init__(self, grid: int = 8, *, directions: int = 8) -> None:
        self.grid = grid
        self.directions = directions

    def _apply(self, images: Array) -> Array:
        grid = check_integer("grid", self.grid)
        directions = check_integer("directions", self.directions, 4, 32)
        count, height, width = images.shape
        if min(height, width) < grid + 2:
            raise ValueError(
                f"Images of {height} x {width} are too small for HOG with a {grid} x {grid} grid. "
                "Lower it, or add a Resize."
            )
        pooling = resampler(height - 2, grid), resampler(width - 2, grid)
        return gradient_histograms(images, directions, *pooling).reshape(count, -1)
