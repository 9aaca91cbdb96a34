"""Turning a grid into the settings to try."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, TypeAlias

import numpy as np

from facecore.core.validation import check_integer

Grid: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]

MAX_CANDIDATES = 100_000
_DEFAULT_DRAWS = 10


def expand(grid: Grid, n_iter: int | None, random_state: Any) -> list[dict[str, Any]]:
    """Every combination of the lists, or a random draw if `n_iter` or a distribution is given."""
    parts = [grid] if isinstance(grid, Mapping) else grid
    if (
        not isinstance(parts, Sequence)
        or not parts
        or not all(isinstance(p, Mapping) for p in parts)
    ):
        raise TypeError(
            f"grid must be a dict of lists and distributions, or several, not {grid!r}."
        )
    grids = [{name: _options(name, each) for name, each in part.items()} for part in parts]
    random = np.random.default_rng(random_state)
    if n_iter is not None:
        check_integer("n_iter", n_iter, 1, MAX_CANDIDATES)
    if all(isinstance(options, list) for each in grids for options in each.values()):
        count = sum(prod(map(len, each.values())) for each in grids)
        if count <= MAX_CANDIDATES:
            every = [
                dict(zip(each, row, strict=True))
                for each in grids
                for row in product(*each.values())
            ]
            chosen = np.sort(random.permutation(count)[:n_iter])
            return [every[index] for index in chosen]
        if n_iter is None:
            raise ValueError(
                f"The grid has {count:,} combinations, and the limit is {MAX_CANDIDATES:,}. "
                "Set n_iter to try a random part of it."
            )
    drawn = (grids[random.integers(len(grids))] for _ in range(n_iter or _DEFAULT_DRAWS))
    return [{name: _draw(options, random) for name, options in each.items()} for each in drawn]


def _options(name: str, values: Any) -> Any:
    if hasattr(values, "rvs"):
        return values
    if isinstance(values, (str, Mapping)) or not isinstance(values, Iterable):
        raise TypeError(f"{name} needs a list or a distribution, such as [{values!r}].")
    options = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if not options:
        raise ValueError(f"The list for {name} is empty; give it at least one value.")
    return options


def _draw(options: Any, random: "np.random.Generator") -> Any:
    if isinstance(options, list):
        return options[random.integers(len(options))]
    return np.asarray(options.rvs(random_state=random)).item()
