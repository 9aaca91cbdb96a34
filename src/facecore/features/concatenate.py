"""Features side by side."""

from collections.abc import Sequence

import numpy as np

from facecore.core.estimator import Estimator, name_steps
from facecore.core.validation import Array, check_number
from facecore.features.base import ImageStep


class Concatenate(ImageStep):
    """Sets the results of several image steps side by side, as float32 rows.

    Parameters
    ----------
    branches
        Each is an image step, or a list of them to apply in turn.
    weights
        A factor for each branch; all 1 by default.
    """

    def __init__(
        self,
        branches: Sequence[ImageStep | Sequence[ImageStep]],
        weights: Sequence[float] | None = None,
    ) -> None:
        self.branches = branches
        self.weights = weights

    def _chains(self) -> list[list[ImageStep]]:
        chains = [list(each) if isinstance(each, Sequence) else [each] for each in self.branches]
        if not chains or not all(isinstance(step, ImageStep) for chain in chains for step in chain):
            raise TypeError(
                f"branches must list image steps, such as LBP(), not {self.branches!r}."
            )
        return chains

    def _named_steps(self) -> dict[str, Estimator]:
        return name_steps([step for chain in self._chains() for step in chain])

    def _apply(self, images: Array) -> Array:
        chains = self._chains()
        weights = [1.0] * len(chains) if self.weights is None else self.weights
        if len(weights) != len(chains):
            raise ValueError(f"Expected {len(chains)} weights, one a branch, not {weights!r}.")
        blocks = []
        for chain, weight in zip(chains, weights, strict=True):
            block = images
            for step in chain:
                block = step._apply(step._checked(block))
            block = block.reshape(len(images), -1)
            blocks.append(
                block if weight == 1 else block * np.float32(check_number("A weight", weight))
            )
        return np.concatenate(blocks, axis=1, dtype=np.float32)
