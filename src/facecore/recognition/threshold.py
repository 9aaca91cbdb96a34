"""The distance beyond which a probe is a stranger.

Impostor distances are about normal on a log (for cosine, logit) scale, so a median and a spread
describe their lower tail, and a quantile follows for any rate and any size of gallery. Student's t
allows for how few independent people the two numbers come from.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import exp
from typing import Any, NamedTuple

import numpy as np

from facecore.core.validation import Array, check_integer, check_number

RELIABLE_PEOPLE = 6
_FEWEST_DISTANCES = 10
# Look-alikes keep the tail heavy however many people there are.
_MOST_FREEDOM = 15


class Tail(NamedTuple):
    median: float
    spread: float  # of the lower half


def fit_tail(distances: Array, is_cosine: bool) -> Tail | None:
    if len(distances) < _FEWEST_DISTANCES:
        return None
    distances = np.maximum(distances, 1e-300)
    scores = np.log(distances / np.maximum(2 - distances, 1e-12) if is_cosine else distances)
    median = float(np.median(scores))
    return Tail(median, float(np.sqrt(2 * np.mean(np.minimum(scores - median, 0) ** 2))))


@dataclass(frozen=True)
class Calibration:
    """Strangers come nearer to late templates, which like them lie outside the learned subspace."""

    fitted_tail: Tail | None
    late_tail: Tail | None
    people: int  # how many the tails were measured on
    shots: float  # templates a person, among those
    is_cosine: bool
    copy_distance: float  # of a near copy from its original; the limit when people are few

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Calibration":
        fitted, late = (
            saved[name] and Tail(*map(float, saved[name])) for name in ("fitted_tail", "late_tail")
        )
        return cls(
            fitted,
            late,
            check_integer("people", saved["people"]),
            check_number("shots", saved["shots"], 0),
            bool(saved["is_cosine"]),
            float(saved["copy_distance"]),
        )

    @property
    def is_reliable(self) -> bool:
        return self.fitted_tail is not None and self.people >= RELIABLE_PEOPLE

    @lru_cache(maxsize=256)  # noqa: B019  (a calibration is a few numbers)
    def limits(self, rate: float, census: tuple[tuple[int, int], ...]) -> tuple[float, float]:
        """For a match with a fitted and with a late template, given (people, templates) of each."""
        share = rate / max(1, sum(templates > 0 for _, templates in census))
        fitted, late = (share / max(1, people, count / self.shots) for people, count in census)
        return (
            self._limit(self.fitted_tail, fitted, min(self.people, _MOST_FREEDOM)),
            self._limit(self.late_tail, late, self.people),
        )

    def _limit(self, tail: Tail | None, chance: float, freedom: int) -> float:
        from scipy.special import stdtrit  # slow to import

        if tail is None:
            return self.copy_distance
        limit = exp(min(tail.median + stdtrit(freedom, chance) * tail.spread, 700))
        if self.is_cosine:
            limit = 2 * limit / (1 + limit)
        return limit if self.people >= RELIABLE_PEOPLE else max(limit, self.copy_distance)
