"""A set of labelled faces."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facecore.core.errors import InputError, Option, Reason
from facecore.core.validation import check_integer
from facecore.data.arguments import Crop, Detect, Pixels, Seed
from facecore.data.marks import marked


class Skipped(NamedTuple):
    """A file or folder that was left out, and why.

    Attributes
    ----------
    path : str
    reason : str
        The cause, in words.
    kind : str
        The cause as one word, such as "excluded" or "damaged".
    """

    path: str
    reason: Reason

    @property
    def kind(self) -> str:
        return self.reason.kind


@dataclass(eq=False, repr=False)
class Faces:
    """Grey images of one size, each with its person and the place that it came from.

    Attributes
    ----------
    images : ndarray of shape (n, height, width), uint8
        After `crop` or `detect` the array remembers that, so that no model cuts it again.
    labels : ndarray of shape (n,)
        Strings or integers.
    paths : list of str
        Where each image came from.
    skipped : list of Skipped
        What the loader left out, as (path, reason). Subsets start with none.
    detect : bool or str
        The detector that cut the faces from photos, as it must cut probes; or False.
    crop : (top, left, height, width) or None
        The part of each file that was kept, as it must be of probes.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=3, shots=4, size=(40, 32))
    >>> faces[faces.labels != "s2"]
    <Faces: 8 images of 2 people, 40 high x 32 wide>
    """

    images: Pixels
    labels: NDArray[Any]
    paths: list[str]
    skipped: list[Skipped] = field(default_factory=list)
    detect: Detect = False
    crop: Crop | None = None

    def __post_init__(self) -> None:
        self.images = marked(np.asarray(self.images), self.crop, self.detect)
        self.labels = np.asarray(self.labels)
        if self.images.ndim != 3 or not len(self.images) == len(self.labels) == len(self.paths):
            raise ValueError(
                "Faces needs (n, height, width) images, n labels and n paths, not "
                f"{self.images.shape}, {len(self.labels)} and {len(self.paths)}."
            )

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, selection: slice | ArrayLike) -> "Faces":
        """The faces at an index, a slice, a list of indices or a boolean mask."""
        key: Any = selection
        rows = np.atleast_1d(np.arange(len(self))[key])
        paths = [self.paths[row] for row in rows]
        return Faces(
            self.images[rows], self.labels[rows], paths, detect=self.detect, crop=self.crop
        )

    def __repr__(self) -> str:
        people, (height, width) = len(self.people), self.size
        facts = [
            f"{len(self)} {'image' if len(self) == 1 else 'images'} of "
            f"{people} {'person' if people == 1 else 'people'}",
            f"{height} high x {width} wide",
        ]
        if self.detect:
            facts.append("detected")
        if self.skipped:
            facts.append(f"{len(self.skipped)} skipped")
        if repeats := sum(len(group) - 1 for group in self.duplicates):
            facts.append(f"{repeats} duplicated")
        return f"<Faces: {', '.join(facts)}>"

    @property
    def size(self) -> tuple[int, int]:
        """The (height, width) of every image."""
        return self.images.shape[1], self.images.shape[2]

    @property
    def people(self) -> list[Any]:
        """The distinct labels, in order of appearance."""
        return list(dict.fromkeys(self.labels.tolist()))

    @property
    def duplicates(self) -> list[tuple[str, ...]]:
        """The paths of each group of identical images, which could leak across a split."""
        middle = self.size[0] // 2
        # One row of pixels tells nearly all images apart, at a hundredth of the cost.
        alike = _group(range(len(self)), lambda row: self.images[row, middle].tobytes())
        return [
            tuple(self.paths[row] for row in same)
            for rows in alike
            if len(rows) > 1
            for same in _group(rows, lambda row: self.images[row].tobytes())
            if len(same) > 1
        ]

    def split(
        self, train_per_person: int = 5, random_state: Seed = None
    ) -> tuple["Faces", "Faces"]:
        """Divide each person's images between a training set and a test set.

        Parameters
        ----------
        train_per_person : int
            Someone with no more images than this is in the training set only.
        random_state : int, Generator or None
            None trains on each person's first images; a seed, on a random choice.

        Returns
        -------
        train, test : Faces

        Examples
        --------
        >>> import facecore as fc
        >>> train, test = fc.make_faces(people=3, shots=4, size=(40, 32)).split(3)
        >>> len(train), len(test)
        (9, 3)
        """
        count = check_integer("train_per_person", train_per_person)
        rng = None if random_state is None else np.random.default_rng(random_state)
        people = _group(range(len(self)), self.labels.tolist().__getitem__)
        in_train = np.zeros(len(self), bool)
        for rows in people:
            in_train[(rows if rng is None else rng.permutation(rows))[:count]] = True
        if in_train.all():
            raise InputError(
                "too_few_images",
                Option("train_per_person", count),
                " leaves nothing to test on: the most images that anyone has is "
                f"{max(map(len, people), default=0)}. Lower it, or add images.",
            )
        return self[in_train], self[~in_train]


def _group(rows: Iterable[int], key: Callable[[int], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())
