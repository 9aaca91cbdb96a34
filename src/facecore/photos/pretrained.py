"""The weights that come with facecore. docs/photo-recipe.md gives their data and terms."""

import copy
from functools import cache
from importlib.resources import as_file, files
from typing import TYPE_CHECKING

from facecore.core.model_file import load

if TYPE_CHECKING:
    from facecore.photos.embedding import FaceEmbedding


def pretrained_embedding() -> "FaceEmbedding":
    """The fitted `FaceEmbedding` of the photo recipe, learned from Labeled Faces in the Wild.

    Returns
    -------
    FaceEmbedding

    Examples
    --------
    >>> import facecore as fc
    >>> steps = [fc.Frozen(fc.pretrained_embedding()), fc.SVC()]
    >>> model = fc.Recognizer(steps, detect=True)
    """
    return copy.copy(_shipped())


@cache
def _shipped() -> "FaceEmbedding":
    with as_file(files("facecore.photos") / "weights.npz") as path:
        return load(path)
