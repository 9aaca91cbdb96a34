"""The answer to one probe."""

from typing import Any, NamedTuple


class Candidate(NamedTuple):
    label: Any
    distance: float  # to this person's nearest template


class Match(NamedTuple):
    """`label` is the first candidate's, or None for a stranger; `distance` is the first's."""

    label: Any
    distance: float
    candidates: list[Candidate]
