"""Many captioned pictures on one axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from facecore.core.validation import Array
from facecore.plot.canvas import axes_for, figure_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMNS = 8
_TILE_INCHES = 1.1
_SMALLEST_INCHES = 4.0


def draw_sheet(
    ax: Axes | None, tiles: Array, captions: Sequence[str], title: str, group: int = 1
) -> Figure:
    """`tiles` is (n, height, width), from 0 for black to 1 for white. Each `group` stands apart."""
    count, height, width = tiles.shape
    columns = min(_COLUMNS, count)
    lines = max(len(caption.splitlines()) for caption in captions)
    down, gap = height + round(width * (0.06 + 0.14 * lines)), max(1, width * group**2 // 16)
    lefts = [column * width + column // group * gap for column in range(columns)]
    mosaic = np.full((-(-count // columns) * down, lefts[-1] + width), np.nan)
    inches = max(_TILE_INCHES * columns, _SMALLEST_INCHES)
    ax = axes_for(ax, (inches, min(inches * len(mosaic) / mosaic.shape[1], 30) + 0.45))
    for index, (tile, caption) in enumerate(zip(tiles, captions, strict=True)):
        top, left = index // columns * down, lefts[index % columns]
        mosaic[top : top + height, left : left + width] = tile
        below = left + (width - 1) / 2, top + height - 0.5 + width * 0.03
        ax.text(*below, caption, ha="center", va="top", fontsize=8, parse_math=False)
    ax.imshow(mosaic, cmap="gray", vmin=0, vmax=1, interpolation_stage="rgba")
    ax.set_title(title)
    ax.set_axis_off()
    return figure_of(ax)


def on_one_scale(images: Array, reference: Array) -> Array:
    """Grey levels that span `reference`, so that the pictures can be compared."""
    low, high = float(reference.min()), float(reference.max())
    return np.clip((images - low) / (high - low or 1), 0, 1)


def signed_tiles(axes: Array) -> Array:
    """Each axis at its own contrast, with zero at middle grey. A few outliers set no scale."""
    reach = np.quantile(np.abs(axes), 0.999, axis=(1, 2), keepdims=True)
    return np.clip(0.5 + axes / (2 * np.where(reach > 0, reach, 1)), 0, 1)
