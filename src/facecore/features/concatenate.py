"""Features side by side."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore.core.estimator import Estimator, name_steps
from facecore.core.steps import fit_steps, is_fixed, is_transformer, transformed
from facecore.core.transformer import Transformer
from facecore.core.validation import Array, as_numbers, check_number, check_shape


class Concatenate(Transformer):
    """Sets the results of several steps side by side, as float32 rows.

    Parameters
    ----------
    branches : sequence
        Each is a step, or a list of steps to apply in turn: an image step, a step that learns,
        such as `PCA`, or one of your own. If none learns, `transform` needs no `fit`.
    weights : sequence of float, optional
        A factor for each branch; all 1 by default.

    Attributes
    ----------
    branches_ : list of lists, or None
        Fitted copies of each branch's steps; None if there was nothing to learn.

    Examples
    --------
    >>> import facecore as fc
    >>> images = fc.make_faces(people=2, shots=3, size=(64, 64)).images
    >>> both = fc.Concatenate([fc.LBP(grid=2), [fc.Equalize(), fc.PCA(4)]], weights=[1, 0.001])
    >>> both.fit_transform(images).shape  # 4 cells of 59 bins, and 4 axes
    (6, 240)
    """

    _saved: ClassVar[Mapping[str, str]] = {"branches_": ""}

    branches_: list[list[Any]] | None

    def __init__(self, branches: Sequence[Any], weights: Sequence[float] | None = None) -> None:
        self.branches = branches
        self.weights = weights

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Fit a copy of each branch that learns.

        Parameters
        ----------
        X : array of shape (n, height, width) or (n, d)
        y : array of shape (n,), optional
            The labels, for steps that need them.

        Returns
        -------
        self
        """
        samples = as_numbers(X)
        check_shape(samples.shape)
        fitted = None
        if not self._is_fixed:
            fitted = [fit_steps(chain, samples, y) for chain in self._chains()]
        self._side_by_side(fitted or self._chains(), samples[:1])
        return self._adopt(samples.shape[1:], branches_=fitted)

    def transform(self, X: ArrayLike) -> Array:
        """Each branch's result, flattened and weighted.

        Parameters
        ----------
        X : array of shape (n, height, width) or (n, d)

        Returns
        -------
        ndarray of shape (n, features), float32
        """
        samples = as_numbers(X)
        if not self.__sklearn_is_fitted__() and self._is_fixed:
            return self._side_by_side(self._chains(), samples)
        self._check_input(samples.shape)
        samples = samples.reshape(len(samples), *self.input_shape_)
        return self._side_by_side(self.branches_ or self._chains(), samples)

    @staticmethod
    def _from_format_1(params: dict[str, Any], fitted: dict[str, Any]) -> dict[str, Any]:
        return {"branches_": None}

    @property
    def _is_fixed(self) -> bool:  # type: ignore[override]
        return all(is_fixed(step) for chain in self._chains() for step in chain)

    @property
    def _describes_texture(self) -> bool:
        return all(getattr(chain[-1], "_describes_texture", False) for chain in self._chains())

    def _chains(self) -> list[list[Any]]:
        branches = self.branches if isinstance(self.branches, Sequence) else []
        chains = [list(each) if isinstance(each, list | tuple) else [each] for each in branches]
        if not chains or not all(chain and all(map(is_transformer, chain)) for chain in chains):
            raise TypeError(f"branches must list steps, such as LBP(), not {self.branches!r}.")
        return chains

    def _named_steps(self) -> dict[str, Estimator]:
        steps = [step for chain in self._chains() for step in chain]
        return name_steps([step for step in steps if hasattr(step, "get_params")])

    def _side_by_side(self, chains: list[list[Any]], samples: Array) -> Array:
        weights = [1.0] * len(chains) if self.weights is None else self.weights
        if len(weights) != len(chains):
            raise ValueError(f"Expected {len(chains)} weights, one a branch, not {weights!r}.")
        blocks = []
        for chain, weight in zip(chains, weights, strict=True):
            block = samples
            for step in chain:
                block = transformed(step, block)
            block = block.reshape(len(samples), -1)
            blocks.append(
                block if weight == 1 else block * np.float32(check_number("A weight", weight))
            )
        return np.concatenate(blocks, axis=1, dtype=np.float32)
