"""The biometric curves. Each takes an `Evaluation`, or a dict of them by name to compare."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from facecore.core.validation import Array
from facecore.evaluation.metrics import Curve, Evaluation
from facecore.plot.canvas import (
    axes_for,
    by_name,
    finish_chart,
    labelled,
    show_percent,
    show_whole_numbers,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

Evaluations: TypeAlias = Evaluation | Mapping[str, Evaluation]

_DET_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
_NEEDS = {
    "roc": "at least two people",
    "open_set": "strangers: eight or more people, or a fitted model that lacks some of them",
}


def cmc(evaluations: Evaluations, *, ax: Axes | None = None) -> Figure:
    """Draw the cumulative match characteristic.

    At rank r, that is the share of probes whose person is among the first r candidates.

    Parameters
    ----------
    evaluations : Evaluation or dict
        What `fc.evaluate` returned, or several by name to compare.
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
    >>> fc.plot.cmc(result).savefig("cmc.png")
    """
    named = by_name(evaluations, Evaluation)
    ax, legend = axes_for(ax), {}
    for name, each in named.items():
        (line,) = ax.plot(np.arange(1, len(each.cmc) + 1), each.cmc, ".-", markersize=4)
        legend[line] = labelled(name, f"{each.cmc[0]:.1%} at rank 1")
    show_percent(ax.yaxis)
    show_whole_numbers(ax.xaxis)
    ax.set_ylim(top=1 + (1 - ax.get_ylim()[0]) / 50)
    return finish_chart(ax, "Cumulative match characteristic", "Rank", "Probes identified", legend)


def roc(evaluations: Evaluations, *, ax: Axes | None = None) -> Figure:
    """Draw the receiver operating characteristic: true against false accepts in verification.

    A dot marks the equal error rate (EER), at which false accepts and false rejects are as common.

    Parameters
    ----------
    evaluations : Evaluation or dict
        What `fc.evaluate` returned, or several by name to compare.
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
    >>> fc.plot.roc(result).savefig("roc.png")
    """
    curves = _measured(evaluations, "roc")
    ax, legend, floor = axes_for(ax), {}, _least_rate(list(curves.values()))
    for name, curve in curves.items():
        eer = curve.equal_error_rate()
        line = _draw(ax, curve.false_accept_rates, curve.accept_rates, (eer, 1 - eer), floor)
        legend[line] = labelled(name, f"EER {eer:.1%}")
    ax.set(xscale="log", xlim=(floor, 1), ylim=(max(ax.get_ylim()[0], -0.02), 1.02))
    show_percent(ax.xaxis, ax.yaxis)
    return finish_chart(ax, "Verification (ROC)", "False accept rate", "True accept rate", legend)


def det(evaluations: Evaluations, *, ax: Axes | None = None) -> Figure:
    """Draw the detection error trade-off: false rejects against false accepts in verification.

    The axes are normal deviates, on which Gaussian scores give a straight line. A dot marks the
    equal error rate.

    Parameters
    ----------
    evaluations : Evaluation or dict
        What `fc.evaluate` returned, or several by name to compare.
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
    >>> fc.plot.det(result).savefig("det.png")
    """
    from scipy.special import ndtr, ndtri  # slow to import

    curves = _measured(evaluations, "roc")
    ax, legend, floor = axes_for(ax, (5.4, 5.4)), {}, _DET_TICKS[0]
    for name, curve in curves.items():
        eer = max(curve.equal_error_rate(), floor)
        # The scale has no 0 or 1.
        rates = np.clip([curve.false_accept_rates, 1 - curve.accept_rates], floor, 1 - floor)
        line = _draw(ax, rates[0], rates[1], (eer, eer), floor)
        legend[line] = labelled(name, f"EER {curve.equal_error_rate():.1%}")
    limits = floor, 0.9
    ax.plot(limits, limits, ":", color="0.6", linewidth=1)
    ax.set_xscale("function", functions=(ndtri, ndtr))
    ax.set_yscale("function", functions=(ndtri, ndtr))
    ax.set(xlim=limits, ylim=limits, xticks=_DET_TICKS, yticks=_DET_TICKS)
    show_percent(ax.xaxis, ax.yaxis)
    return finish_chart(ax, "Verification (DET)", "False accept rate", "False reject rate", legend)


def open_set(evaluations: Evaluations, *, ax: Axes | None = None) -> Figure:
    """Draw known people named correctly against strangers named, as the threshold moves.

    A dot marks the model's own threshold.

    Parameters
    ----------
    evaluations : Evaluation or dict
        What `fc.evaluate` returned, or several by name to compare.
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
    >>> fc.plot.open_set(result).savefig("open-set.png")
    """
    results = _measured(evaluations, "open_set")
    ax, legend = axes_for(ax), {}
    floor = min(0.5 / each.strangers for each in results.values())
    for name, (false_accepts, named, _, curve) in results.items():
        line = _draw(
            ax, curve.false_accept_rates, curve.accept_rates, (false_accepts, named), floor
        )
        legend[line] = labelled(name, f"{named:.1%} with {false_accepts:.1%} of strangers")
    ax.set(xscale="log", xlim=(floor, 1), ylim=(-0.02, 1.02))
    show_percent(ax.xaxis, ax.yaxis)
    xlabel, ylabel = "Strangers given a name", "Known people accepted and right"
    return finish_chart(ax, "Open-set identification", xlabel, ylabel, legend)


def _measured(evaluations: Evaluations, measure: str) -> dict[str, Any]:
    found = {
        name: getattr(each, measure) for name, each in by_name(evaluations, Evaluation).items()
    }
    for name, each in found.items():
        if each is None:
            raise ValueError(
                f"{name or 'This evaluation'} has no {measure}, which needs {_NEEDS[measure]}."
            )
    return found


def _least_rate(curves: list[Curve]) -> float:
    """Just below the least false accept rate that was measured."""
    rates = np.concatenate([curve.false_accept_rates for curve in curves])
    return float(rates.min(where=rates > 0, initial=0.1)) / 2


def _draw(ax: Axes, x: Array, y: Array, dot: tuple[float, float], floor: float) -> Line2D:
    """A rate of zero is drawn at `floor`, the left edge."""
    shown = slice(max(np.count_nonzero(x <= floor) - 1, 0), None)
    (line,) = ax.plot(np.maximum(x[shown], floor), y[shown], drawstyle="steps-post")
    ax.plot(max(dot[0], floor), dot[1], "o", color=line.get_color(), clip_on=False)
    return line
