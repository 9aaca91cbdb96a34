"""What a model has learned: its mean, its axes and their variances."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from facecore.core.validation import check_integer
from facecore.estimators.fld import FLD
from facecore.estimators.pca import PCA
from facecore.estimators.scaler import Scaler
from facecore.plot.canvas import axes_for, finish_chart, show_percent, show_whole_numbers
from facecore.plot.models import as_pictures, find_step, score_units
from facecore.plot.sheet import draw_sheet, on_one_scale, signed_tiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARKED_SHARE = 0.9


def mean_face(model: Any, *, ax: Axes | None = None) -> Figure:
    """Draw the mean of the images that the model's PCA was fitted on.

    Parameters
    ----------
    model : PCA or Recognizer
        Fitted on images. A recognizer must have a `PCA` among its steps.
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
    >>> fc.plot.mean_face(pca).savefig("mean-face.png")
    """
    pca = find_step(model, PCA)[0]
    mean = as_pictures(pca.mean_, pca)
    return draw_sheet(ax, on_one_scale(mean, mean), [""], f"Mean of {pca.n_samples_} faces")


def eigenfaces(model: Any, count: int = 32, *, ax: Axes | None = None) -> Figure:
    """Draw the first axes of the model's PCA, each with its share of the variance.

    Middle grey is zero, and each picture has its own contrast.

    Parameters
    ----------
    model : PCA or Recognizer
        Fitted on images. A recognizer must have a `PCA` among its steps.
    count : int, default 32
        At most this many axes.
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
    >>> fc.plot.eigenfaces(pca, 8).savefig("eigenfaces.png")
    """
    pca = find_step(model, PCA)[0]
    return _draw_axes(ax, pca, pca.components_[: check_integer("count", count)], pca, "Eigenfaces")


def fisherfaces(model: Any, count: int = 32, *, ax: Axes | None = None) -> Figure:
    """Draw the first axes of the model's FLD, carried back to pixels through a PCA or Scaler.

    Parameters
    ----------
    model : FLD or Recognizer
        Fitted on images. A recognizer must have an `FLD` among its steps.
    count : int, default 32
        At most this many axes.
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
    >>> fc.plot.fisherfaces(fc.fisherfaces().fit(faces)).savefig("fisherfaces.png")
    """
    fld, before = find_step(model, FLD)
    axes, first = fld.components_[: check_integer("count", count)], fld
    for step in reversed(before):
        if isinstance(step, PCA):
            axes = (axes / score_units(step)).astype(step.components_.dtype) @ step.components_
        elif isinstance(step, Scaler):
            axes = axes / step.scale_
        else:
            break
        first = step
    return _draw_axes(ax, fld, axes, first, "Fisherfaces")


def spectrum(model: Any, *, ax: Axes | None = None) -> Figure:
    """Draw each principal component's share of the variance, and the share left after it.

    Parameters
    ----------
    model : PCA or Recognizer
        Fitted. A recognizer must have a `PCA` among its steps.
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
    >>> fc.plot.spectrum(pca).savefig("spectrum.png")
    """
    shares = find_step(model, PCA)[0].explained_variance_ratio_
    counts, kept = np.arange(1, len(shares) + 1), shares.cumsum()
    ax = axes_for(ax)
    # After the last axis only rounding is left, which would stretch the scale by ten decades.
    left = np.where(1 - kept > shares[-1] / 2, 1 - kept, np.nan)
    legend = {
        ax.semilogy(counts, shares, ".-", markersize=4)[0]: "In this component",
        ax.semilogy(counts, left)[0]: "In all later ones",
    }
    if kept[-1] > _MARKED_SHARE:
        enough = int(np.argmax(kept > _MARKED_SHARE)) + 1
        line = ax.axvline(enough, color="0.4", linestyle=":")
        legend[line] = f"The first {enough} keep {_MARKED_SHARE:.0%}"
    ax.set_ylim(top=1.2)
    show_percent(ax.yaxis)
    show_whole_numbers(ax.xaxis)
    ax.tick_params(which="minor", labelleft=False)
    return finish_chart(ax, "Variance spectrum", "Component", "Share of the variance", legend)


def _draw_axes(ax: Axes | None, owner: PCA | FLD, axes: Any, first: Any, name: str) -> Figure:
    shares = owner.explained_variance_ratio_[: len(axes)]
    captions = [f"{number}: {share:.1%}" for number, share in enumerate(shares, 1)]
    title = f"{name}: {len(axes)} of {owner.n_components_}"
    return draw_sheet(ax, signed_tiles(as_pictures(axes, first)), captions, title)
