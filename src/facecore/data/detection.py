"""Finding the faces in photos, and cutting them out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from facecore.core.errors import InputError, Reason, warn
from facecore.core.progress import progress
from facecore.core.threads import parallel_map
from facecore.core.validation import Array, check_choice
from facecore.data.arguments import Crop, Detect, ImageLike, Pixels, Size, check_crop, check_size
from facecore.data.box_framing import cut_by_box, find_boxes
from facecore.data.geometry import resize_image
from facecore.data.marks import BOX_FRAMING, mark_of, marked
from facecore.data.pictures import Picture, one_picture
from facecore.data.upright import Upright
from facecore.photos import alignment, yunet
from facecore.photos.hits import RIVAL, Hit
from facecore.photos.pretrained import pretrained_embedding
from facecore.photos.search import DETECTORS, Search
from facecore.photos.shapes import CROP_POINTS, CROP_SIDE
from facecore.photos.views import opencv, to_grey, to_rgb

FACE_SIZE = (CROP_SIDE, CROP_SIDE)


@dataclass(frozen=True)
class Face:
    """One face in a photo. Places are in the pixels of the whole upright photo.

    Wherever an image is taken it stands for its `image`, so one face of a group can be enrolled.

    Attributes
    ----------
    box : (top, left, height, width)
        Whole pixels, within the photo.
    landmarks : ndarray of shape (5, 2)
        The (x, y) of the eyes, the tip of the nose and the corners of the mouth. Of each pair, the
        first is on the left in `image`.
    confidence : float
        The detector's, from 0 to 1.
    image : ndarray of shape (112, 112, 3), uint8
        The face, upright and in RGB, framed as ArcFace and most other face networks expect.

    Examples
    --------
    >>> import facecore as fc
    >>> (face,) = fc.find_faces(fc.make_faces().images[0], detector="haar")
    >>> face.landmarks.shape, face.image.shape
    ((5, 2), (112, 112, 3))
    """

    box: tuple[int, int, int, int]
    landmarks: Array = field(compare=False, repr=False)
    confidence: float
    image: Pixels = field(compare=False, repr=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.image, dtype, copy=copy)


def find_faces(photo: ImageLike, *, detector: Detect = True) -> list[Face]:
    """Every face in a photo, the main one first.

    Faces are ranked by their size and by how near they are to the photo's middle.

    Parameters
    ----------
    photo : image
        A path, bytes, an open file, a PIL image, or a grey, RGB or RGBA array.
    detector : True, "yunet" or "haar"
        True is YuNet where its file is in the folder `FACECORE_MODELS` or can be downloaded, and
        otherwise, with a warning, Haar, which misses more faces. Both need the `opencv` extra.

    Returns
    -------
    list of Face

    Examples
    --------
    >>> import facecore as fc, numpy as np
    >>> two_people = np.hstack(fc.make_faces(2, 1).images)
    >>> len(fc.find_faces(two_people, detector="haar"))
    2
    """
    return [each.face for each in Finder.by(detector).faces(one_picture(photo), everyone=True)]


def choose_detector(detect: Detect) -> str | Literal[False]:
    """The detector's name, if there is to be one."""
    if not isinstance(detect, str | bool | np.bool_):
        raise TypeError(f"detect must be True, False, 'yunet' or 'haar', not {detect!r}.")
    if isinstance(detect, str):
        if detect != BOX_FRAMING:
            check_choice("detect, unless True or False,", detect, DETECTORS)
        return detect
    if not detect:
        return False
    opencv()
    try:
        yunet.network()
    except yunet.DetectorUnavailableError as error:
        lead = "Using the Haar face detector, which misses more faces than YuNet. "
        warn(Reason("no_yunet", lead, str(error)), UserWarning)
        return "haar"
    return "yunet"


class Found(NamedTuple):
    face: Face
    image: Pixels  # grey, as a model takes it


class Finder(NamedTuple):
    """Turns pictures into a model's images: crops, detects and aligns."""

    detector: str
    size: Size
    crop: Crop | None

    @classmethod
    def of(cls, detect: Detect, size: Any = None, crop: Crop | None = None) -> "Finder | None":
        detector = choose_detector(detect)
        if detector == "yunet":
            yunet.network()  # so that its absence is not blamed on each photo in turn
        if not detector:
            return None
        return cls(detector, check_size(size or FACE_SIZE), crop and check_crop(crop))

    @classmethod
    def by(cls, detector: Detect) -> "Finder":
        if (finder := cls.of(detector)) is None:
            raise ValueError(f"detector must be True, 'yunet' or 'haar', not {detector!r}.")
        return finder

    def in_each(
        self, pictures: Sequence[Picture], keep: Callable[[Found], Any] = lambda found: found
    ) -> list[list[Any]]:
        """For each picture its main face or none, across threads; or what `keep` takes of it."""

        def find(picture: Picture) -> list[Any]:
            kept = list(map(keep, self.faces(picture)))
            advance(1)
            return kept

        with progress(len(pictures), "Finding faces", "photo") as advance:
            return parallel_map(find, pictures) if len(pictures) > 1 else list(map(find, pictures))

    def stacked(self, images: Sequence[Pixels] | Pixels) -> Pixels:
        """As one array, which a model with this detector takes as it is."""
        return marked(np.array(images, np.uint8).reshape(-1, *self.size), self.crop, self.detector)

    def faces(self, picture: Picture, *, everyone: bool = False) -> list[Found]:
        """The main face if there is one, then with `everyone` the others."""
        if picture.mark is mark_of(self.detector):
            return [self._already_cut(picture)]
        photo, hits = self._search(picture, everyone)
        return [self._cut(photo, hit) for hit in hits[: None if everyone else 1]]

    def subject(self, picture: Picture) -> Pixels:
        """The face of the person whom the picture is of; an error if that is in any doubt."""
        if picture.mark is mark_of(self.detector):
            return self._already_cut(picture).image
        photo, hits = self._search(picture, everyone=False)
        if not hits:
            raise no_face(picture)
        first, *others = (hit.prominence(photo.pixels.shape) for hit in hits)
        if rivals := sum(other > RIVAL * first for other in others):
            raise InputError(
                "several_faces",
                f"{rivals + 1} faces were found, of like size and place, so whose photo it is is "
                "unclear; crop it to one person.",
                path=picture.name,
            )
        return self._cut(photo, hits[0]).image

    def _search(self, picture: Picture, everyone: bool) -> tuple[Upright, list[Hit]]:
        photo = picture.read(colour=self.detector != BOX_FRAMING, crop=self.crop)
        if self.detector == BOX_FRAMING:
            return photo, find_boxes(photo.pixels)
        return photo, self._searcher(photo).hits(everyone=everyone)

    def _searcher(self, photo: Upright) -> Search:
        detector = DETECTORS["haar" if self.detector == BOX_FRAMING else self.detector]
        return Search(photo.pixels, detector, pretrained_embedding().landmarks_)

    def _cut(self, photo: Upright, hit: Hit) -> Found:
        points = self._searcher(photo).points(hit)
        image = alignment.crop(photo.pixels, points)
        if self.detector == BOX_FRAMING:
            sized = cut_by_box(photo.pixels, hit, self.size)
        else:
            sized = (
                image if self.size == FACE_SIZE else alignment.crop(photo.pixels, points, self.size)
            )
        origin = np.array(photo.origin)
        corners = hit.edges(photo.pixels.shape).reshape(2, 2) * photo.scale + origin[::-1]
        (top, left), (bottom, right) = np.rint(corners).astype(int).tolist()
        landmarks = (np.c_[points.real, points.imag] + 0.5) * photo.scale - 0.5 + origin
        box = top, left, bottom - top, right - left
        return Found(Face(box, landmarks, hit.confidence, to_rgb(image)), to_grey(sized))

    def _already_cut(self, picture: Picture) -> Found:
        pixels = picture.read().pixels
        height, width = pixels.shape
        points = CROP_POINTS * height / CROP_SIDE + (width - height) / 2
        image = alignment.crop(pixels, points)
        face = Face((0, 0, height, width), np.c_[points.real, points.imag], 1.0, to_rgb(image))
        if pixels.shape == self.size or self.detector == BOX_FRAMING:
            return Found(face, resize_image(pixels, self.size))
        return Found(face, alignment.crop(pixels, points, self.size))


def no_face(picture: Picture) -> InputError:
    advice = "No face was found; use a photo of someone who faces the camera."
    return InputError("no_face", advice, path=picture.name)
