"""The threshold as a table: for each chance, the distance that a stranger is within that often.

The chance is for one stranger and one enrolled person. Over N people, `identify` takes the entry
for the rate / N, so the threshold tightens as the gallery grows. `verify` takes that for the rate.

A sample of strangers' distances cannot show a chance of one in a million. So on z = log d (for
cosine, log d / (2 - d)) the lowest part of the sample is extended by an exponential tail, which is
what extreme-value theory gives for distances bounded by zero (Hill, 1975; Weissman, 1978).
"""

from dataclasses import dataclass
from math import log10

import numpy as np

from facecore.core.validation import Array

CHANCES = 10.0 ** np.linspace(-12, 0, 49)

_TAIL_SHARE = 0.3  # of the sample
_LEAST_TAIL = 6
# One person under two names is nearer than any stranger. A true exponential loses 6% to this cut.
_FARTHEST_IN_MEDIANS = 4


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


def from_strangers(distances: Array, people: float, metric: str, strangers: int) -> Calibration:
    """From the distance of each stranger's image to the nearest of `people` enrolled people.

    `strangers` is how many different people those images show.
    """
    is_cosine, count = metric == "cosine", len(distances)
    distances = np.maximum(np.sort(distances), 1e-100)
    scores = np.log(distances / np.maximum(2 - distances, 1e-12) if is_cosine else distances)
    size = min(count - 1, max(_LEAST_TAIL, round(_TAIL_SHARE * count)))
    gaps = scores[size] - scores[:size]
    decay = np.minimum(gaps, _FARTHEST_IN_MEDIANS * np.median(gaps)).mean()

    # Under independence, the chance for one person follows from the share for the nearest of all.
    chances = -np.log1p(-np.arange(1, count + 1) / (count + 1)) / people
    depths = np.log(np.maximum(chances[size] / CHANCES, 1))
    # The decay is itself estimated, from r values. With r (exp(depth / r) - 1) in place of the
    # depth, the rate comes out right on average. One person's images count as about two.
    independent = min(size, 2 * strangers)
    tail = scores[size] - decay * independent * np.expm1(depths / independent)
    limits = np.exp(np.where(depths > 0, tail, np.interp(CHANCES, chances, scores)))
    return Calibration(CHANCES, 2 * limits / (1 + limits) if is_cosine else limits)
