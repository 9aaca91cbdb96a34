"""The recipe behind `Recognizer()`. docs/recognition.md gives its accuracy and its reasons."""

from typing import Any

from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.wccn import WCCN
from facecore.features.concatenate import Concatenate
from facecore.features.gabor import Gabor
from facecore.features.lbp import LBP
from facecore.features.resize import Resize


def default_steps() -> list[Any]:
    edges, texture = Gabor(mirror=0.2), LBP(3, grid=4, root=True, mirror=0.2)
    return [
        Resize(64),
        Concatenate([edges, texture], weights=[1, 0.16]),
        WCCN(),
        NearestTemplate("cosine"),
    ]
