"""The recipe behind `Recognizer()`. docs/recognition.md gives its accuracy and its reasons."""

from typing import Any

from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.wccn import WCCN
from facecore.features.concatenate import Concatenate
from facecore.features.gabor import Gabor
from facecore.features.lbp import LBP
from facecore.features.quantize import Quantize
from facecore.features.resize import Resize


def default_steps() -> list[Any]:
    edges = Gabor(grid=14, mirror=0.2)
    fine, coarse = (
        LBP(radius, grid=grid, root=True, mirror=0.2) for radius, grid in [(3, 4), (6, 3)]
    )
    return [
        Resize(64),
        Concatenate([edges, fine, coarse], weights=[1, 0.16, 0.12]),
        Quantize(0.04),  # the most that a bin of the fine LBP can hold; the others stay below it
        WCCN(),
        NearestTemplate("cosine"),
    ]
