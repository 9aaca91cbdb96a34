"""How far apart Fisher's axes set the classes."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from facecore.core.labels import as_labels, encode
from facecore.core.validation import Array
from facecore.data import Faces
from facecore.estimators.fld import FLD
from facecore.plot.canvas import axes_for, finish_chart
from facecore.plot.models import find_step, input_of
from facecore.plot.text import numeric_order, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLORS = 10  # in matplotlib's cycle; further classes change their marker
_MARKERS = "os^Dv"
_MOST_NAMES = _COLORS * len(_MARKERS)
_ROW_HEIGHT = 0.5


def fisher_axes(model: Any, images: Any, labels: Any = None, *, ax: Axes | None = None) -> Figure:
    """Draw each image as a point on Fisher's first two axes, in its class's colour.

    A model with one axis gives each class a row. With two classes, a line marks the boundary at
    which `FLD.predict` changes its answer.

    Parameters
    ----------
    model : FLD or Recognizer
        Fitted. A recognizer must have an `FLD` among its steps.
    images : Faces, images or array of shape (n, d)
        The training images, or others: those show how well the axes carry over.
    labels : array of shape (n,), optional
        Each image's class, unless `images` is a `Faces`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import facecore as fc
    >>> train, test = fc.make_faces(people=2, shots=10, size=(28, 23)).split(5)
    >>> fld = fc.FLD().fit(train.images, train.labels)
    >>> fc.plot.fisher_axes(fld, test).savefig("two-classes.png")
    """
    fld = find_step(model, FLD)[0]
    if labels is None and not isinstance(images, Faces):
        raise TypeError("fisher_axes needs each image's class: pass labels, or a Faces.")
    points = fld.transform(input_of(model, FLD, images))
    names, codes = encode(as_labels(images.labels if labels is None else labels, len(points)))
    order = sorted(range(len(names)), key=lambda code: numeric_order(names[code]))
    classes = [(shortened(names[code], 19), points[codes == code]) for code in order]
    titles = [
        f"{ordinal} axis ({share:.0%} of the separation)"
        for ordinal, share in zip(("First", "Second"), fld.explained_variance_ratio_, strict=False)
    ]
    if fld.n_components_ == 1:
        ax, ylabel = axes_for(ax, (6.4, min(2.4 + 0.3 * len(classes), 12))), "Class"
        _draw_rows(ax, classes)
    else:
        ax, ylabel = axes_for(ax, (6.4, 5.4)), titles[1]
        _draw_plane(ax, classes)
    legend = {}
    if len(fld.classes_) == 2 and fld.n_components_ == 1:
        legend[ax.axvline(_boundary(fld), color="0.2", linestyle="--")] = "Boundary"
    return finish_chart(ax, "The classes on Fisher's axes", titles[0], ylabel, legend)


def _boundary(fld: FLD) -> float:
    """Where the log-odds vanish: midway between the means, moved towards the rarer class."""
    first, second = fld.centroids_[:, 0]
    return float((first + second) / 2 + np.log(fld.priors_[0] / fld.priors_[1]) / (second - first))


def _draw_rows(ax: Axes, classes: list[tuple[str, Array]]) -> None:
    for row, (_, points) in enumerate(classes):
        # Spread over the height of the row, so that equal points do not hide each other.
        heights = row + _ROW_HEIGHT * ((np.arange(len(points)) + 0.5) / len(points) - 0.5)
        ax.plot(points[:, 0], heights, "o", markersize=4, alpha=0.7)
    rows = range(0, len(classes), -(-len(classes) // _MOST_NAMES))
    ax.set_yticks(rows, [classes[row][0] for row in rows], parse_math=False)
    ax.set_ylim(len(classes) - 0.5, -0.5)


def _draw_plane(ax: Axes, classes: list[tuple[str, Array]]) -> None:
    markers = cycle(np.repeat(list(_MARKERS), _COLORS))
    for (name, points), marker in zip(classes, markers, strict=False):
        ax.plot(points[:, 0], points[:, 1], marker, markersize=4, alpha=0.6)
        if len(classes) <= _MOST_NAMES:
            x, y = np.median(points[:, :2], axis=0)
            text = ax.annotate(name, (x, y), (0, 4), textcoords="offset points", ha="center")
            text.set(fontsize=9 if len(classes) <= _COLORS else 7, parse_math=False)
    ax.set_aspect("equal", adjustable="datalim")
