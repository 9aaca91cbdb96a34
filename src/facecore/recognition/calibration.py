"""The threshold as a table: for each chance, the distance that a stranger is within that often.

The chance is for one stranger and one enrolled person. Over N people, `identify` takes the entry
for the rate / N, so the threshold tightens as the gallery grows. `verify` takes that for the rate.

A sample of strangers' distances cannot show a chance of one in a million, so its lower tail is
extended, on the scale z = log d (for cosine, log d / (2 - d)). With many people the tail itself is
well sampled, and is exponential, as extreme-value theory has it for distances bounded by zero
(Hill, 1975). With a few dozen it rests on a handful of pairs, and the bulk of the distances, as
Student's t, is the steadier guide.

The constants were chosen on ORL, Yale B and generated faces, with 10 and 30 people.
`python -m benchmarks.galleries` shows the rates that result.
"""

from dataclasses import dataclass
from math import log10
from typing import NamedTuple

import numpy as np

from facecore.core.validation import Array

CHANCES = 10.0 ** np.linspace(-12, 0, 49)

_TAIL_SHARE = 0.3  # of the strangers
_LEAST_TAIL = 6


class Shape(NamedTuple):
    """How the distances between people fall off towards zero, in one kind of space."""

    freedom: float  # of Student's t; the fewer, the heavier the tail
    margin: float  # the factor on the chance
    tail_allowance: float  # the same for the exponential tail, which here is only a guard


# Where a face is described in full, a stranger's double stands out from the bulk, and is seldom
# among the few people calibrated on.
WITH_LOOK_ALIKES = Shape(15, 0.5, 2)
# Pixels and their projections differ mostly by light and pose, which vary smoothly.
SMOOTH = Shape(80, 1, 2)
# On fewer axes than there are people, as Fisher's are, a stranger's direction is nearly uniform.
UNIFORM = Shape(1e6, 1.2, 8)


def shape_of(metric: str, dimensions: int, people: int, of_embeddings: bool) -> Shape:
    if metric == "cosine":
        return UNIFORM if dimensions < people else WITH_LOOK_ALIKES
    return WITH_LOOK_ALIKES if of_embeddings else SMOOTH


@dataclass(frozen=True)
class Calibration:
    chances: Array  # rising
    limits: Array
    is_measured: bool = True  # if not, the limits are loose and `Peers` has to decide

    def limit(self, chance: float) -> float:
        if not np.isfinite(self.limits).all():
            return np.inf
        return float(np.interp(log10(chance), np.log10(self.chances), self.limits))

    def stricter(self, other: "Calibration") -> "Calibration":
        return Calibration(self.chances, np.minimum(self.limits, other.limits), self.is_measured)


def from_nearest(nearest: Array, people: float, pairs: Array, metric: str) -> Calibration:
    """From each stranger's distance to the nearest of `people` enrolled people.

    Those show only the tail. Larger chances, which `verify` needs, are read from `pairs`: some
    distances between a stranger and one person.
    """
    tail = _exponential_tail(_scores(nearest, metric), people, CHANCES)
    scores, in_tail = _scores(pairs, metric), np.isfinite(tail)
    shares = np.arange(1, len(scores) + 1) / len(scores)
    is_read = shares > max(CHANCES[in_tail][-1], _LEAST_TAIL / len(scores))
    known = np.log(np.r_[CHANCES[in_tail], shares[is_read]]), np.r_[tail[in_tail], scores[is_read]]
    return _table(np.maximum.accumulate(np.interp(np.log(CHANCES), *known)), metric)


def from_pairs(distances: list[Array], metric: str, shape: Shape) -> Calibration:
    """From (strangers, people) matrices of the distances to each person's nearest template."""
    from scipy.special import stdtrit  # slow to import

    scores = _scores(np.concatenate([each.ravel() for each in distances]), metric)
    lower, median = scores[: len(scores) // 2], scores[len(scores) // 2]
    # The cut keeps one person under two names from swamping the spread.
    gaps = np.minimum(median - lower, 8 * (median - np.median(lower)))
    quantiles = stdtrit(shape.freedom, np.minimum(shape.margin * CHANCES, 0.999))
    bulk = median + np.sqrt(np.mean(gaps**2)) * quantiles

    nearest = _scores(np.concatenate([each.min(axis=1) for each in distances]), metric)
    people = np.mean([each.shape[1] for each in distances])
    tail = _exponential_tail(nearest, float(people), shape.tail_allowance * CHANCES)
    return _table(np.minimum(bulk, tail), metric)


def _exponential_tail(nearest: Array, people: float, chances: Array) -> Array:
    """The score for each chance, from the sorted nearest scores; infinite above the tail."""
    size = min(len(nearest) - 1, max(_LEAST_TAIL, round(_TAIL_SHARE * len(nearest))))
    gaps = nearest[size] - nearest[:size]
    decay = np.minimum(gaps, 8 * np.median(gaps)).mean()
    # Under independence, the chance for one person follows from the share for the nearest of all.
    depths = np.log(-np.log1p(-(size + 1) / (len(nearest) + 1)) / people / chances)
    return np.where(depths > 0, nearest[size] - decay * depths, np.inf)


def _scores(distances: Array, metric: str) -> Array:
    distances = np.maximum(np.sort(distances), 1e-100)
    return np.log(distances / np.maximum(2 - distances, 1e-12) if metric == "cosine" else distances)


def _table(scores: Array, metric: str) -> Calibration:
    limits = np.exp(scores.clip(-300, 300))
    return Calibration(CHANCES, 2 * limits / (1 + limits) if metric == "cosine" else limits)
