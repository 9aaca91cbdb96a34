"""The answer to one probe."""

from typing import Any, NamedTuple, Self

from facecore.data.detection import Face


class Candidate(NamedTuple):
    """An enrolled person whom a probe may show.

    Attributes
    ----------
    label : int or str
    distance : float
        To this person's nearest template.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=3, shots=2)
    >>> fc.eigenfaces().fit(faces).identify(faces.images[0], top=2)[0].candidates[0].label
    's1'
    """

    label: Any
    distance: float


class _Answer(NamedTuple):
    label: Any
    distance: float
    candidates: list[Candidate]


class Match(_Answer):
    """The answer for one face. It unpacks as `label, distance, candidates`.

    Attributes
    ----------
    label : int, str or None
        The first candidate's, or None for a stranger.
    distance : float
        The first candidate's, or infinity if there is none.
    candidates : list of Candidate
        Different people, the likeliest first.
    face : Face or None
        Where the face is, if the model detects faces and the photo shows one.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=3, shots=2)
    >>> match = fc.eigenfaces().fit(faces).identify(faces.images[0])[0]
    >>> match.label, match.face
    ('s1', None)
    """

    face: Face | None = None

    def __new__(
        cls, label: Any, distance: float, candidates: list[Candidate], face: Face | None = None
    ) -> Self:
        match = super().__new__(cls, label, distance, candidates)
        if face is not None:
            match.face = face
        return match

    def __repr__(self) -> str:
        return super().__repr__()[:-1] + (f", face={self.face})" if self.face else ")")
