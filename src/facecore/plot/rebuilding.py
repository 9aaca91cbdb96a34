"""How well the first principal components rebuild a face."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from facecore.core.validation import Array, as_matrix, check_integer
from facecore.estimators.pca import PCA
from facecore.plot.canvas import axes_for, by_name, finish_chart, show_percent, show_whole_numbers
from facecore.plot.models import as_pictures, find_step, input_of, score_units
from facecore.plot.sheet import draw_sheet, on_one_scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_STEPS = 23  # with the original, three rows of eight


def reconstruction(
    model: Any, image: Any, counts: Iterable[int] | None = None, *, ax: Axes | None = None
) -> Figure:
    """Draw one image rebuilt from more and more components, with the norm of each residual.

    Parameters
    ----------
    model : PCA or Recognizer
        Fitted on images. A recognizer must have a `PCA` among its steps.
    image : array of shape (height, width), or any form of one image
        The face to rebuild.
    counts : iterable of int, optional
        The numbers of components; by default 10, 20, ... and all.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=8, shots=4, size=(28, 23))
    >>> pca = fc.PCA().fit(faces.images)
    >>> fc.plot.reconstruction(pca, faces.images[0], [1, 5, 20]).savefig("reconstruction.png")
    """
    pca, face = find_step(model, PCA)[0], input_of(model, PCA, image)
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


def reconstruction_error(
    model: Any, images: Any, *, relative: bool = False, ax: Axes | None = None
) -> Figure:
    """Draw the mean error against the number of components, in a band of the middle 80% of images.

    Parameters
    ----------
    model : PCA or Recognizer
        Fitted. A recognizer must have a `PCA` among its steps.
    images : Faces, images or dict
        A dict, such as {"Training": ..., "Test": ...}, gives a curve for each.
    relative : bool, default False
        Divide each error by the norm of its image: |x - rebuilt| / |x|.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=8, shots=4, size=(28, 23))
    >>> pca = fc.PCA().fit(faces.images)
    >>> fc.plot.reconstruction_error(pca, faces, relative=True).savefig("reconstruction-error.png")
    """
    pca = find_step(model, PCA)[0]
    sets = {name: input_of(model, PCA, each) for name, each in by_name(images).items()}
    units = {name: _norms(faces) if relative else 1 for name, faces in sets.items()}
    ax, counts, legend = axes_for(ax), np.arange(pca.n_components_ + 1), {}
    for name, faces in sets.items():
        errors = errors_by_count(pca, faces) / units[name]
        (line,) = ax.plot(counts, errors.mean(axis=0))
        low, high = np.quantile(errors, [0.1, 0.9], axis=0)
        ax.fill_between(counts, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        legend[line] = name
    ax.set(xlim=(0, counts[-1]), ylim=(0, None))
    show_whole_numbers(ax.xaxis)
    if relative:
        show_percent(ax.yaxis)
    ylabel = "Norm of the residual" + (" / norm of the image" if relative else "")
    return finish_chart(ax, "Reconstruction error", "Number of components", ylabel, legend)


def _norms(faces: Array) -> Array:
    """As a column."""
    rows = as_matrix(faces)
    norms = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64, casting="unsafe"))
    if not norms.all():
        raise ValueError(
            f"Image {norms.argmin()} is all zeros, so it has no relative error. Leave it out."
        )
    return norms[:, None]


def errors_by_count(pca: PCA, faces: Array) -> Array:
    """Column k is the error with k axes: what all leave, plus the squared scores after the k-th."""
    scores = pca.transform(faces) * score_units(pca)
    squares = np.column_stack([scores, pca.reconstruction_error(faces)]) ** 2
    return np.sqrt(squares[:, ::-1].cumsum(axis=1)[:, ::-1])
