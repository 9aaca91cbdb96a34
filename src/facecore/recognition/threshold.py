"""The distance beyond which a probe is a stranger.

Impostor distances are taken on a log (for cosine, logit) scale, where a few numbers describe their
lower tail and so give a quantile for any rate and any size of gallery. Two models are fitted, and
the stricter decides. A normal tail, widened to Student's t, is steady when people are few. An
exponential one, fitted to the lowest distances alone (Hill's estimator), holds far out, where a
large gallery needs it.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import exp, log, sinh, sqrt
from typing import Any, NamedTuple

import numpy as np

from facecore.core.validation import Array, check_integer, check_number

RELIABLE_PEOPLE = 6
_FEWEST_DISTANCES = 10
# Look-alikes keep the tail heavy however many people there are, and a stranger's double is
# seldom among those calibrated on. Chosen on ORL, checked on Yale B, PIE and generated faces.
_MOST_FREEDOM = 15
_LOOK_ALIKE_MARGIN = 0.4
# With that margin the late tail, measured in the folds' poorer subspaces, proves this much too
# strict, and would refuse people enrolled later.
_LATE_ALLOWANCE = 2.5


class Tail(NamedTuple):
    median: float
    spread: float  # of the lower half
    anchor: float  # a low score,
    anchor_share: float  # the share of the scores that are lower still,
    decay: float  # and their mean distance from it

    def quantile(self, chance: float, freedom: int) -> float:
        normal = self.median + self.spread * student_quantile(_LOOK_ALIKE_MARGIN * chance, freedom)
        return min(normal, self.anchor + self.decay * log(chance / self.anchor_share))


def student_quantile(chance: float, freedom: int) -> float:
    """For a chance under a half. Importing SciPy's would double the time of `facecore identify`.

    With t = sqrt(freedom) sinh(u), the density of u is proportional to cosh(u) ** -freedom.
    """
    depth = -log(max(chance, 1e-200))
    u = np.linspace(np.arccosh(exp((depth + 20) / freedom)), 0, 8193)
    density = np.cosh(u) ** -freedom
    tails = np.cumsum(density[:-2:2] + 4 * density[1::2] + density[2::2])  # Simpson's rule
    return -sqrt(freedom) * sinh(np.interp(-depth, np.log(tails / (2 * tails[-1])), u[2::2]))


def fit_tail(distances: Array, people: int, is_cosine: bool) -> Tail | None:
    distances = _without_copies(np.sort(distances), people)
    if len(distances) < _FEWEST_DISTANCES:
        return None
    scores = np.log(distances / np.maximum(2 - distances, 1e-12) if is_cosine else distances)
    middle, lowest = len(scores) // 2, _anchor_rank(len(scores), people)
    return Tail(
        float(scores[middle]),
        float(np.sqrt(np.mean((scores[:middle] - scores[middle]) ** 2))),
        float(scores[lowest]),
        lowest / len(scores),
        float(np.mean(scores[lowest] - scores[:lowest])),
    )


def _anchor_rank(count: int, people: int) -> int:
    """About where every other probe has an impostor."""
    return min(count // 2, max(_FEWEST_DISTANCES, count // 2 // people))


def _without_copies(distances: Array, people: int) -> Array:
    """One photo filed under two names says nothing of strangers, yet would swamp a log scale."""
    if len(distances):
        distances = distances[distances > 1e-3 * distances[len(distances) // 2]]
    if len(distances):
        distances = distances[distances > 0.1 * distances[_anchor_rank(len(distances), people)]]
    return distances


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
            None if saved[name] is None else Tail(*map(float, saved[name]))
            for name in ("fitted_tail", "late_tail")
        )
        for tail in filter(None, (fitted, late)):
            check_number("anchor_share", tail.anchor_share, 0, 1)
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
            self._limit(self.late_tail, min(_LATE_ALLOWANCE * late, 1), self.people),
        )

    def _limit(self, tail: Tail | None, chance: float, freedom: int) -> float:
        if tail is None:
            return self.copy_distance
        limit = exp(min(tail.quantile(chance, freedom), 700))
        if self.is_cosine:
            limit = 2 * limit / (1 + limit)
        return limit if self.people >= RELIABLE_PEOPLE else max(limit, self.copy_distance)
