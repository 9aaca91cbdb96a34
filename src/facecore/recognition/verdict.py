"""Whether two photos show one person."""

from typing import NamedTuple

import numpy as np

from facecore.core.validation import check_number
from facecore.data.arguments import Detect, ImageLike
from facecore.data.detection import Finder, no_face
from facecore.data.pictures import one_picture
from facecore.photos.pretrained import pretrained_embedding
from facecore.photos.strangers import least_cosines


class Verdict(NamedTuple):
    """The result of `compare`, which is true if `same` is.

    Attributes
    ----------
    same : bool
        Whether the distance is within the threshold. False means "not shown to be one person".
    distance : float
        The cosine distance of the faces' embeddings: 0 for copies, and about 1 for strangers.
    threshold : float

    Examples
    --------
    >>> import facecore as fc
    >>> bool(fc.Verdict(same=False, distance=0.9, threshold=0.6))
    False
    """

    same: bool
    distance: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same


def compare(
    a: ImageLike, b: ImageLike, false_accept_rate: float = 0.01, *, detector: Detect = True
) -> Verdict:
    """Whether the main faces of two photos are one person's. It needs no model of your own.

    Parameters
    ----------
    a, b : image
        A path, bytes, an open file, a PIL image, or a grey, RGB or RGBA array.
    false_accept_rate : float
        The share of pairs of strangers that may be called the same, even if one camera took both
        photos. That is strict: most pairs of unrelated snapshots of one person fail it too.
    detector : True, "yunet" or "haar"
        As for `find_faces`.

    Returns
    -------
    Verdict

    Raises
    ------
    InputError
        If a photo cannot be read, or shows no face.

    Examples
    --------
    >>> import facecore as fc
    >>> photo = fc.make_faces().images[0]
    >>> fc.compare(photo, photo[:, ::-1], detector="haar").same
    True
    """
    rate = check_number("false_accept_rate", false_accept_rate, 0, 1)
    finder = Finder.by(detector)
    pictures = [
        picture._replace(name=name) if picture.name == "image 0" else picture
        for name, picture in (("image a", one_picture(a)), ("image b", one_picture(b)))
    ]
    crops = []
    for picture, found in zip(pictures, finder.in_each(pictures), strict=True):
        if not found:
            raise no_face(picture)
        crops.append(found[0].image)
    vectors = pretrained_embedding().transform(np.stack(crops))
    distance = max(0.0, 1 - float(vectors[0] @ vectors[1]))
    threshold = 1 - float(least_cosines(vectors[:1], np.zeros(1, np.intp), np.array([rate]))[0])
    return Verdict(distance <= threshold, distance, threshold)
