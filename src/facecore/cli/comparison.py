"""The table of methods by number of training images, which `evaluate` prints."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import Any

import facecore as fc
from facecore.cli.figures import FigureFolder
from facecore.cli.messages import counted, describe, report_error
from facecore.cli.output import Figures, print_rows, say
from facecore.evaluation.comparison import Cell, row_of

# Drawn for --figures, where --dimensions gives none.
_DIMENSIONS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300)


def compare(
    models: Mapping[str, fc.Recognizer],
    faces: fc.Faces,
    counts: Sequence[int],
    dimensions: Sequence[int] | None,
    style: str | None,
    folder: FigureFolder | None,
    *,
    repeats: int,
    random_state: int | None,
) -> int:
    """Prints and draws the comparison, and returns the exit status."""
    result = fc.compare_methods(
        models,
        faces,
        train_per_person=counts,
        repeats=repeats,
        dimensions=dimensions or (_DIMENSIONS if folder else ()),
        random_state=random_state,
    )
    failures = {cell.method: cell.error for cell in result.cells if cell.error}
    for method, error in failures.items():
        report_error(f"{method}: {describe(error)}")
    cells = [cell for cell in result.cells if not cell.error]
    if dimensions:  # a method with no projection keeps its one row
        swept = {cell.method for cell in result.by_dimension}
        cells = [*result.by_dimension, *(cell for cell in cells if cell.method not in swept)]
        cells.sort(key=lambda cell: list(models).index(cell.method))
    if cells and style in ("csv", "json"):
        print_rows(list(map(row_of, cells)), style)
    elif cells:
        if style is None:
            say(_caption(repeats, random_state))
        print_rows(_by_count(cells, counts, bool(dimensions)), style)
    if folder:
        for count in dict.fromkeys(cell.train_per_person for cell in result.by_dimension):
            folder.save(f"dimensions-{count}", fc.plot.accuracy_by_dimension(result, count))
        folder.report()
    return int(bool(failures))


def _caption(repeats: int, seed: int | None) -> str:
    if seed is None:
        return "Accuracy in %, trained on each person's first N images:"
    measure = "mean ± deviation over" if repeats > 1 else "on"
    return f"Accuracy in %, {measure} {counted(repeats, 'random split')} with N images a person:"


def _by_count(cells: list[Cell], counts: Sequence[int], with_dimension: bool) -> list[Any]:
    """A row for each method, or each method and dimension, and a column for each count."""
    rows: dict[tuple[str, int | None], dict[str, Any]] = {}
    for cell in cells:
        dimension = cell.dimension if with_dimension else None
        empty = {"method": cell.method, "dimension": dimension} | {f"N={n}": None for n in counts}
        spread = "" if isnan(cell.deviation) else f" ± {100 * cell.deviation:.1f}"
        row = rows.setdefault((cell.method, dimension), empty)
        row[f"N={cell.train_per_person}"] = Figures(f"{100 * cell.accuracy:.1f}{spread}")
    methods = list(dict.fromkeys(method for method, _ in rows))
    return [rows[key] for key in sorted(rows, key=lambda key: (methods.index(key[0]), key[1] or 0))]
