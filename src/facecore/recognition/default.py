"""The recipes behind `Recognizer()`. docs/recognition.md and docs/photos.md give their accuracy."""

from typing import Any

from facecore.data.arguments import Detect
from facecore.data.marks import BOX_FRAMING
from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.wccn import WCCN
from facecore.features.concatenate import Concatenate
from facecore.features.frozen import Frozen
from facecore.features.gabor import Gabor
from facecore.features.lbp import LBP
from facecore.features.quantize import Quantize
from facecore.features.resize import Resize
from facecore.photos.pretrained import pretrained_embedding


def default_steps(detect: Detect = False) -> list[Any]:
    """For photos whose faces `detect` aligns, or else for cropped faces."""
    if detect and detect != BOX_FRAMING:
        return [Frozen(pretrained_embedding()), NearestTemplate("cosine")]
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
