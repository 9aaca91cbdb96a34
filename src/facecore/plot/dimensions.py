"""Accuracy against the number of axes."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from facecore.evaluation.comparison import Comparison
from facecore.plot.canvas import (
    axes_for,
    finish_chart,
    labelled,
    show_percent,
    show_whole_numbers,
    use_log_x,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARKERS = "os^vD<>"  # seven against ten colours, so that no two lines look alike
_WIDEST_LINEAR = 30  # from the least dimension to the greatest


def accuracy_by_dimension(
    comparison: Comparison, train_per_person: int | None = None, *, ax: Axes | None = None
) -> Figure:
    """Draw each method's mean accuracy against its number of axes, within a band of one deviation.

    A method without a projection is a dashed level line.

    Parameters
    ----------
    comparison : Comparison
        What `fc.compare_methods` returned for some `dimensions`.
    train_per_person : int, optional
        Which of its numbers of training images to draw; by default the largest.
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
    >>> result = fc.compare_methods(["eigenfaces"], faces, train_per_person=2, dimensions=[2, 4, 8])
    >>> fc.plot.accuracy_by_dimension(result).savefig("dimensions.png")
    """
    if not isinstance(comparison, Comparison):
        raise TypeError(f"Expected a fc.Comparison, not {type(comparison).__name__}.")
    counts = sorted({cell.train_per_person for cell in comparison.by_dimension})
    if not counts:
        raise ValueError("Give compare_methods some dimensions, and a method with n_components.")
    count = counts[-1] if train_per_person is None else train_per_person
    if count not in counts:
        raise ValueError(f"train_per_person must be one of {counts}, not {count!r}.")
    points = [cell for cell in comparison.by_dimension if cell.train_per_person == count]
    cells = [cell for cell in comparison.cells if cell.train_per_person == count]
    ax, legend = axes_for(ax, (8.5, 5)), {}
    for place, (cell, marker) in enumerate(zip(cells, cycle(_MARKERS))):
        if own := [point for point in points if point.method == cell.method]:
            x, y, spread = np.transpose([(p.dimension, p.accuracy, p.deviation) for p in own])
            (line,) = ax.plot(x, y, marker=marker, markersize=4, color=f"C{place}")
            ax.fill_between(x, y - spread, y + spread, color=f"C{place}", alpha=0.12, linewidth=0)
            legend[line] = labelled(cell.method, f"{y.max():.1%} at {x[y.argmax()]:.0f}")
        elif not cell.error:
            line = ax.axhline(cell.accuracy, linestyle="--", color=f"C{place}")
            legend[line] = labelled(cell.method, f"{cell.accuracy:.1%}")
    dimensions = [point.dimension or 1 for point in points]
    if max(dimensions) > _WIDEST_LINEAR * min(dimensions):
        use_log_x(ax, min(dimensions), max(dimensions))
    else:
        show_whole_numbers(ax.xaxis)
    show_percent(ax.yaxis)
    bottom, top = ax.get_ylim()
    ax.set_ylim(max(bottom, 0), min(top, 1 + (top - bottom) / 25))
    title = f"{count} training image{'s' * (count != 1)} a person"
    beside = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    return finish_chart(ax, title, "Number of axes", "Accuracy", legend, **beside)
