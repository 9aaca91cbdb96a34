"""Who was taken for whom."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from facecore.core.labels import same
from facecore.core.validation import Array, check_integer
from facecore.data import Faces, resize_images
from facecore.estimators.nearest import NearestTemplate
from facecore.evaluation.metrics import Evaluation
from facecore.plot.canvas import axes_for, figure_of, show_whole_numbers
from facecore.plot.sheet import draw_sheet, on_one_scale
from facecore.plot.text import numeric_order, shortened
from facecore.recognition.recognizer import Recognizer

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_TICKS = 50


def wrong_matches(
    model: Any, probes: Faces, gallery: Faces, count: int = 24, *, ax: Axes | None = None
) -> Figure:
    """Draw misnamed probes, each beside the nearest image of the person it was taken for.

    Parameters
    ----------
    model : Recognizer or classifier
        Fitted.
    probes : Faces
        The test images.
    gallery : Faces
        Where to find the images of the people named: usually the training faces.
    count : int, default 24
        At most this many probes.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import facecore as fc
    >>> train, test = fc.make_faces(people=8, shots=4, size=(28, 23)).split(2)
    >>> model = fc.eigenfaces().fit(train)
    >>> fc.plot.wrong_matches(model, test, train).savefig("wrong-matches.png")
    """
    check_integer("count", count)
    if not (hasattr(model, "predict") and isinstance(probes, Faces) and isinstance(gallery, Faces)):
        raise TypeError("wrong_matches takes a fitted classifier, then two Faces: test and train.")
    answers = model.predict(probes.images)
    wrong = np.flatnonzero(~same(answers, probes.labels))
    title = f"Wrong matches: {len(wrong)} of {len(probes)}"
    if not len(wrong):
        ax = axes_for(ax, (4, 1))
        ax.text(0.5, 0.5, "Every probe was named correctly.", ha="center", transform=ax.transAxes)
        ax.set_title(title)
        ax.set_axis_off()
        return figure_of(ax)
    tiles, captions = [], []
    for row in wrong[:count]:
        probe, answer = probes.images[row, None], answers[row, None]
        owned = gallery.images[same(gallery.labels, answer)]
        if not len(owned):
            raise ValueError(f"gallery has no image of {answer.item()!r}; pass the training faces.")
        tiles += [resize_images(probe, gallery.size)[0], _nearest(model, probe, owned)]
        captions += [
            f"probe\n{shortened(probes.labels[row], 15)}",
            f"taken for\n{shortened(answer[0], 15)}",
        ]
    if len(wrong) > count:
        title += f" (the first {count})"
    pairs = np.array(tiles)
    return draw_sheet(ax, on_one_scale(pairs, pairs), captions, title, group=2)


def confusion_matrix(evaluation: Evaluation, *, ax: Axes | None = None) -> Figure:
    """Draw how many probes of each person (row) got each name (column).

    Right answers are blue, and wrong ones red on a scale of their own.

    Parameters
    ----------
    evaluation : Evaluation
        What `fc.evaluate` returned.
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
    >>> result = fc.evaluate(fc.eigenfaces(), faces, cv=2)
    >>> fc.plot.confusion_matrix(result).savefig("confusion-matrix.png")
    """
    if not isinstance(evaluation, Evaluation):
        raise TypeError(f"Expected what fc.evaluate returns, not {type(evaluation).__name__}.")
    people, counts = evaluation.confusion()
    order = sorted(range(len(people)), key=lambda index: numeric_order(people[index]))
    people, counts = people[order], counts[np.ix_(order, order)]
    ax = axes_for(ax, (7.6, 6.8) if len(people) > 15 else (5.6, 4.8))
    is_right = np.eye(len(people), dtype=bool)
    right, wrong = np.where(is_right, counts, np.nan), np.where(is_right, 0, counts)
    # Mistakes are rare, so they have their own scale, on which a single one shows.
    worst = max(wrong.max(), 2)
    ax.imshow(right, cmap="Blues", vmin=0, vmax=max(np.nanmax(right), 1), interpolation="none")
    shown = np.where(wrong > 0, wrong, np.nan)
    image = ax.imshow(shown, cmap="Reds", vmin=-worst / 2, vmax=worst, interpolation="none")
    if len(people) <= _MOST_TICKS:
        for row, column in np.argwhere(counts):
            is_dark = counts[row, column] > (np.nanmax(right) if row == column else worst) / 2
            style = {"color": "white" if is_dark else "black", "ha": "center", "va": "center"}
            ax.text(column, row, str(counts[row, column]), style, size=_font_size(len(people)) - 1)
    else:
        bar = figure_of(ax).colorbar(image, ax=ax, label="Wrong answers", shrink=0.6)
        bar.ax.set_ylim(1, worst)
        show_whole_numbers(bar.ax.yaxis)
    ticks = range(0, len(people), -(-len(people) // _MOST_TICKS))
    names = [shortened(people[tick], 19) for tick in ticks]
    ax.set_xticks(ticks, names, rotation=90, size=_font_size(len(ticks)), parse_math=False)
    ax.set_yticks(ticks, names, size=_font_size(len(ticks)), parse_math=False)
    title = f"Confusion matrix: {counts.trace()} of {counts.sum()} right"
    ax.set(title=title, xlabel="Named as", ylabel="True person")
    return figure_of(ax)


def _nearest(model: Any, probe: Array, images: Array) -> Array:
    """By the recognizer's own distance; for a bare classifier, by pixels."""
    metric, vectors = "euclidean", images
    if isinstance(model, Recognizer):
        metric = model.gallery_.metric_
        probe, vectors = model.transform(probe), model.transform(images)
    return images[NearestTemplate(metric).fit(vectors, range(len(images))).predict(probe)[0]]


def _font_size(people: int) -> float:
    return 10 if people <= 15 else 7
