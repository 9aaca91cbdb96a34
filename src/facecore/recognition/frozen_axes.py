"""A stricter threshold where frozen axes may have been learned from the enrolled images.

Such axes set their own images apart better than they do a stranger's, so the distances among the
templates flatter them. The images are gone, and the axes cannot be learned again without some.
"""

from functools import reduce
from itertools import starmap
from typing import Any

import numpy as np

from facecore._kernels.passes.means import group_means
from facecore.core.validation import Array
from facecore.estimators.nearest import NearestTemplate
from facecore.recognition.calibration import Calibration, from_nearest
from facecore.recognition.peers import FEWEST_PEOPLE
from facecore.recognition.records import Records
from facecore.recognition.strangers import PAIR_PROBES, PROBES, some_pairs

# These were chosen on ORL and generated faces; see `python -m benchmarks.galleries frozen`.
_SAMPLES_AN_AXIS = 20  # from which on principal axes treat all images alike
_ON_A_CENTROID = 0.4  # of the way to the next one
_STAND_INS = 2000
_STRENGTHS = [(0.7, 0.2), (0.55, 0.55), (0.9, 0.9)]  # on the first axis and on the last
_MARGIN = 2  # by which the chance is divided
_KERNEL_MARGIN = 30  # kernel scores lie on a curved surface, which Gaussian points miss


def may_favour(step: Any, records: Records) -> bool:
    """Whether a frozen step is of that kind. False only on evidence, or if it shows no learning."""
    centroids = getattr(step, "centroids_", np.empty((0, 0)))
    if len(centroids) >= FEWEST_PEOPLE and centroids.shape[1:] == records.shape:
        return _meets(centroids, group_means(records.rows, records.owners))
    if hasattr(step, "classes_"):  # it learned from names, as may a pipeline or a recognizer
        return True
    axes = getattr(step, "n_components_", 0)
    return _SAMPLES_AN_AXIS * axes > getattr(step, "n_samples_", 0)


def by_stand_ins(step: Any, gallery: NearestTemplate, records: Records) -> Calibration:
    """Gaussian points stand in for strangers, who land among the templates like weak mixtures.

    The later an axis, the more of its spread is peculiar to the images that it was learned from.
    """
    sample = gallery.templates_[records.sample(PROBES)]
    spread = np.sqrt(np.square(sample, dtype=np.float64).mean(axis=0))
    points = spread * np.random.default_rng(0).normal(size=(_STAND_INS, len(spread)))

    people = len(records.people) / (_KERNEL_MARGIN if hasattr(step, "kernel") else _MARGIN)

    def measure(first: float, last: float) -> Calibration:
        strangers = points * np.geomspace(first, last, len(spread))
        pairs = some_pairs(gallery, records.places, strangers[:PAIR_PROBES])
        nearest = gallery.kneighbors(strangers)[0][:, 0]
        return from_nearest(nearest, people, pairs, gallery.metric_)

    return reduce(Calibration.stricter, starmap(measure, _STRENGTHS))


def _meets(centroids: Array, means: Array) -> bool:
    """Whether any person's mean lies on one of the class means that Fisher's axes came from."""
    classes = NearestTemplate("euclidean").fit(centroids, range(len(centroids)))
    nearest, second = classes.kneighbors(means, 2)[0].T
    return bool((nearest <= _ON_A_CENTROID * second).any())
