"""How near a face must be to count as someone's, where there are too few people to measure it.

A handful of records still shows two scales: `within`, the mean distance from each to the same
person's nearest other, and `between`, the least distance between two people.

Near zero, the chance that two people are within a distance d grows as a power, d to the m. The
nearest of k pairs is at `between`, so a stranger is within t times that of one given person with a
chance of about t to the m, over k. That gives t for any chance. The powers and the other factors
are the strictest that ORL, Yale B, PIE, Caltech, LFW and generated faces needed for 1% with one to
four people, rounded; `python -m benchmarks.galleries` shows the rates that result.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from facecore.core.validation import Array
from facecore.estimators.nearest import NearestTemplate
from facecore.features.frozen import thawed
from facecore.recognition.calibration import CHANCES, Calibration
from facecore.recognition.default import default_steps

_USUAL_CHANCE = 0.01  # for which the factors below stand
_NOISE_OF_A_COPY = 0.12  # of a record's own deviation
_POWER_PER_DIMENSION = 0.6  # a power cannot exceed the dimension; this leaves a margin


@dataclass(frozen=True)
class Yardstick:
    """The evidence for one kind of record. Distances are lengths, so the root of a cosine one."""

    power: float  # m, where `between` stands alone
    checked_power: float  # m, where `within` limits the result too
    alone: float  # times `within`, where that stands alone
    checked: float  # times `within`, where `between` limits the result too
    copy_ratio: float  # of the distance to the next person, within which a record is a copy
    surest: float = 0  # a distance within which hardly any stranger came, in any set
    widest: float = inf  # the same, leaving out the generated faces, which are much alike

    def calibration(self, gallery: NearestTemplate) -> Calibration:
        """The limits for the few records of `gallery`."""
        rows, owners, metric = gallery.templates_, gallery.labels_, gallery.metric_
        lengths = as_lengths(gallery.distances(rows), metric)
        is_own = owners[:, None] == owners
        copy = _distance_of_a_copy(gallery)
        # A repeated frame says nothing of how a person varies.
        to_own = np.where(is_own & (lengths > copy / 10), lengths, inf).min(axis=1)
        to_own = to_own[np.isfinite(to_own)]
        within = to_own.mean() * (1 - 0.3 / len(to_own)) if len(to_own) else 0  # less, from few
        pairs = len(np.unique(owners)) * (len(np.unique(owners)) - 1) / 2
        between = min(lengths[~is_own].min(), 1.25 * self.widest) if pairs else 0

        most = _POWER_PER_DIMENSION * rows.shape[1]
        power, checked_power = min(self.power, most), min(self.checked_power, most)
        growth = (CHANCES / _USUAL_CHANCE) ** (1 / checked_power)
        by_within = growth * max(self.alone * within, self.surest, copy)
        by_between = between * (CHANCES * pairs) ** (1 / power)
        ceiling = between * (CHANCES * pairs) ** (1 / checked_power) if pairs else inf
        by_both = growth * self.checked * within if pairs else 0
        limits = np.maximum(np.minimum(np.maximum(by_within, by_both), ceiling), by_between)
        limits = np.minimum(limits, growth * self.widest).clip(copy / 100)
        return Calibration(CHANCES, limits**2 if metric in _SQUARED else limits)


DEFAULT_FEATURES = Yardstick(11, 25, 1.28, 1.3, 0.5, surest=0.19, widest=0.295)
TEXTURES = Yardstick(18, 22, 0.92, 1.12, 0.5)
PIXELS = Yardstick(4.5, 6.5, 0.45, 1.15, 0.2)
EMBEDDINGS = Yardstick(12, 20, 1.3, 1.35, 0.3)

_SQUARED = ("cosine", "chi2")


def as_lengths(distances: Array, metric: str) -> Array:
    return np.sqrt(distances.clip(0)) if metric in _SQUARED else distances


def yardstick_for(fixed_steps: Sequence[Any], of_pictures: bool) -> Yardstick:
    steps = list(map(thawed, fixed_steps))
    if (
        len(steps) > 1
        and repr(steps[:2]) == repr(default_steps()[:2])
        and (repr(steps[2:]) in ("[]", repr(default_steps()[2:3])))
    ):
        return DEFAULT_FEATURES
    if any(getattr(step, "_describes_texture", False) for step in steps):
        return TEXTURES
    return PIXELS if of_pictures else EMBEDDINGS


def _distance_of_a_copy(gallery: NearestTemplate) -> float:
    """How far a little noise moves a record. In a few dimensions, only rounding is allowed for."""
    rows = gallery.templates_
    signs = 1 - 2 * (np.arange(rows.shape[1]) % 2)
    share = _NOISE_OF_A_COPY * min(1, rows.shape[1] / 32) ** 2
    copies = rows + signs * (share * rows.std(axis=1, keepdims=True) + 1e-4 * np.abs(rows))
    copies = copies.clip(0) if rows.min() >= 0 else copies
    return float(np.median(as_lengths(gallery.distances(copies).diagonal(), gallery.metric_)))
