"""How well the first principal components rebuild a face."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from facecore.core.validation import Array, check_integer
from facecore.estimators.pca import PCA
from facecore.plot.canvas import axes_for, by_name, finish_chart, show_whole_numbers
from facecore.plot.models import as_pictures, find_step, input_of_pca, score_units
from facecore.plot.sheet import draw_sheet, on_one_scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_STEPS = 23  # with the original, three rows of eight


def reconstruction(
    model: Any, image: Any, counts: Iterable[int] | None = None, *, ax: Axes | None = None
) -> Figure:
    """One image rebuilt from each of `counts` components, by default 10, 20, ... and all."""
    pca, face = find_step(model, PCA)[0], input_of_pca(model, image)
    scores, most = pca.transform(face), pca.n_components_
    if len(face) != 1:
        raise ValueError(f"reconstruction draws one image, not {len(face)}; pass images[0].")
    if counts is None:
        step = 1 if most <= _MOST_STEPS else 10 * -(-most // (10 * _MOST_STEPS))
        counts = [*range(step, most, step), most]
    counts = [check_integer("Each count", count, 1, most) for count in counts]
    rebuilt = [pca.inverse_transform(scores[:, :count]) for count in counts]
    tiles = as_pictures(np.concatenate([*rebuilt, face.reshape(1, -1)]), pca)
    errors = errors_by_count(pca, face)[0]
    captions = [
        f"{count}\nerror {errors[count]:.{0 if errors[0] > 100 else 2}f}" for count in counts
    ]
    title = "Rebuilt from the first components"
    return draw_sheet(ax, on_one_scale(tiles, face), [*captions, "Original"], title)


def reconstruction_error(model: Any, images: Any, *, ax: Axes | None = None) -> Figure:
    """The mean error against the number of components, with a band for the middle 80% of images.

    `images` may be a dict, such as {"Training": ..., "Test": ...}, for a curve each.
    """
    pca = find_step(model, PCA)[0]
    sets = {name: input_of_pca(model, each) for name, each in by_name(images).items()}
    ax, counts, legend = axes_for(ax), np.arange(pca.n_components_ + 1), {}
    for name, faces in sets.items():
        errors = errors_by_count(pca, faces)
        (line,) = ax.plot(counts, errors.mean(axis=0))
        low, high = np.quantile(errors, [0.1, 0.9], axis=0)
        ax.fill_between(counts, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        legend[line] = name
    ax.set(xlim=(0, counts[-1]), ylim=(0, None))
    show_whole_numbers(ax.xaxis)
    return finish_chart(ax, "Reconstruction error", "Components", "Norm of the residual", legend)


def errors_by_count(pca: PCA, faces: Array) -> Array:
    """Column k is the error with k axes: what all leave, plus the squared scores after the k-th."""
    scores = pca.transform(faces) * score_units(pca)
    squares = np.column_stack([scores, pca.reconstruction_error(faces)]) ** 2
    return np.sqrt(squares[:, ::-1].cumsum(axis=1)[:, ::-1])
