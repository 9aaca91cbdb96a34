"""Figures and axes, in one style. Only this module loads matplotlib, and only when called."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from facecore.core.extras import require
from facecore.plot.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D


def axes_for(ax: Axes | None, inches: tuple[float, float] = (6.4, 4.4)) -> Axes:
    if ax is not None:
        return ax
    require("matplotlib", "plot")
    from matplotlib.figure import Figure

    return Figure(inches, dpi=120, layout="constrained").add_subplot()


def figure_of(ax: Axes) -> Figure:
    return cast("Figure", ax.get_figure(root=True))


def finish_chart(
    ax: Axes,
    title: str,
    xlabel: str,
    ylabel: str,
    legend: Mapping[Line2D, str],
    /,
    **placement: Any,
) -> Figure:
    ax.set(title=title, ylabel=ylabel, axisbelow=True)
    ax.set_xlabel(printable(xlabel), parse_math=False)
    ax.grid(color="0.9")
    ax.spines[["top", "right"]].set_visible(False)
    if named := {line: printable(name) for line, name in legend.items() if name}:
        box = ax.legend(list(named), list(named.values()), fontsize="small", **placement)
        for text in (box.get_title(), *box.get_texts()):
            text.set_parse_math(False)
    return figure_of(ax)


def labelled(name: str, fact: str) -> str:
    return f"{name}: {fact}" if name else fact


def show_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{round(100 * share, 8):g}%")


def use_log_x(ax: Axes, low: float, high: float) -> None:
    """With plain numbers as labels: at 1, 2 and 5 unless the decades alone are enough."""
    from matplotlib.ticker import LogLocator

    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter("{x:g}" if high < 5 * low else "")


def show_whole_numbers(axis: Axis) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def by_name(given: Any, kind: type = object) -> dict[str, Any]:
    """Charts take one thing, or a mapping of several to compare."""
    named = dict(given) if isinstance(given, Mapping) else {"": given}
    if not named:
        raise ValueError("There is nothing to draw: the mapping is empty.")
    for each in named.values():
        if not isinstance(each, kind):
            raise TypeError(
                f"Expected a fc.{kind.__name__}, or a dict of them by name, "
                f"not {type(each).__name__}."
            )
    return {str(name): each for name, each in named.items()}
