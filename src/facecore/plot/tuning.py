"""Accuracy against a searched parameter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import cycle
from numbers import Real
from typing import TYPE_CHECKING, Any

from facecore.core.model_file import CLASSES
from facecore.evaluation.search import Search
from facecore.plot.canvas import (
    axes_for,
    by_name,
    finish_chart,
    labelled,
    show_percent,
    show_whole_numbers,
    use_log_x,
)
from facecore.plot.text import printable, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SCALE_PARAMETERS = {"gamma", "C", "tol"}
# By "step__parameter", or by the parameter alone.
_WORDS = {
    "pca__n_components": "Number of principal components",
    "fld__n_components": "Number of Fisher axes",
    "svc__gamma": "Kernel coefficient gamma",
    "svc__C": "Penalty C",
    "svc__coef0": "Kernel offset",
    "svc__degree": "Degree of the polynomial kernel",
    "svc__kernel": "Kernel",
    "n_components": "Number of components",
    "n_neighbors": "Number of neighbours",
    "metric": "Distance",
    "tol": "Tolerance",
}
_DASHES = ("-", "--", ":", "-.")


def search_scores(
    searches: Search | Mapping[str, Search],
    parameter: str,
    by: str | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Draw cross-validated accuracy against one searched parameter.

    A point is the best over the other parameters, and a ring marks each line's best. Failed
    candidates are left out. gamma, C and tol get a log axis.

    Parameters
    ----------
    searches : Search or dict
        What `fc.search` returned, or several by name to compare.
    parameter : str
        Its name in the grid, such as "svc__gamma".
    by : str, optional
        Another parameter, whose values get a line each.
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
    >>> search = fc.search(fc.eigenfaces(), {"pca__n_components": [2, 4, 8]}, faces, cv=2)
    >>> fc.plot.search_scores(search, "pca__n_components").savefig("search-scores.png")
    """
    named = by_name(searches, Search)
    lines = {
        (name, group): scores
        for name, search in named.items()
        for group, scores in _best_scores(search, parameter, by).items()
    }
    values = list(dict.fromkeys(value for scores in lines.values() for value in scores))
    is_numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
    place = {value: value if is_numeric else index for index, value in enumerate(values)}
    dashes = dict(zip(named, cycle(_DASHES)))
    ax, legend = axes_for(ax, (7, 5)), {}
    colors: dict[str, Any] = {}  # a value of `by` keeps its colour from search to search
    for (name, group), scores in lines.items():
        points = zip(*sorted((place[value], score) for value, score in scores.items()), strict=True)
        style = f".{dashes[name]}" if is_numeric else "o"
        (line,) = ax.plot(*points, style, color=colors.get(group or name))
        color = colors[group or name] = line.get_color()
        value, best = max(scores.items(), key=lambda point: round(point[1], 12))
        ax.plot(place[value], best, "o", color=color, fillstyle="none", markersize=10)
        where = f"{value:.3g}" if isinstance(value, float) else shortened(value, 25)
        legend[line] = labelled(", ".join(filter(None, [name, group])), f"{best:.2%} at {where}")
    if not is_numeric:
        ax.set_xticks(range(len(values)), [shortened(x, 25) for x in values], parse_math=False)
        ax.set_xlim(-0.5, len(values) - 0.5)
    elif parameter.rpartition("__")[2] in _SCALE_PARAMETERS and min(values) > 0:
        use_log_x(ax, min(values), max(values))
    elif all(isinstance(value, int) for value in values):
        show_whole_numbers(ax.xaxis)
    show_percent(ax.yaxis)
    bottom, top = ax.get_ylim()
    ax.set_ylim(top=min(top, 1 + (top - bottom) / 25))
    # Crossing lines leave the legend no free corner, and among lone dots it would pass for one.
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "ncols": min(len(lines), 2)}
    model = next(iter(named.values())).model
    below |= {"title": by and printable(_in_words(by, model)), "title_fontsize": "small"}
    xlabel = _in_words(parameter, model)
    return finish_chart(ax, "Cross-validated accuracy", xlabel, "Accuracy", legend, **below)


def _in_words(parameter: str, model: Any) -> str:
    """A parameter's name as an axis label."""
    step, _, name = parameter.rpartition("__")
    owner = step.rpartition("__")[2] or type(model).__name__.lower()
    if known := _WORDS.get(f"{owner}__{name}", _WORDS.get(name)):
        return known
    words = name.replace("_", " ").capitalize()
    kind, _, repeat = owner.partition("_")  # the second of two LBP steps is lbp_2
    title = {each.lower(): each for each in CLASSES}.get(kind, kind)
    return f"{words} ({f'{title} {repeat}'.strip()})" if step else words


def _best_scores(search: Search, parameter: str, by: str | None) -> dict[str, dict[Any, float]]:
    """For each value of `by`, the best score at each value of `parameter`."""
    if not hasattr(search, "candidates"):
        raise ValueError("This Search has not run yet; call fit first.")
    tried = [each for each in search.candidates if each.error is None]
    names = dict.fromkeys(name for each in tried for name in each.params)
    for name in filter(None, (parameter, by)):
        if name not in names:
            raise ValueError(f"The search has no scores for {name!r}. It has: {', '.join(names)}.")
    groups: dict[str, dict[Any, float]] = defaultdict(dict)
    for each in tried:
        if parameter in each.params:
            value = each.params[parameter]
            value = value if isinstance(value, Real) else str(value)
            scores = groups[str(each.params.get(by, "")) if by else ""]
            scores[value] = max(each.score, scores.get(value, 0))
    return groups
