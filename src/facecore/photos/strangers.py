"""How alike a stranger may seem to an enrolled person, in the cosine of their embeddings.

Strangers in unrelated photos score about 0, but those from one camera in one room score higher, and
vary more. The threshold must hold for them, so it starts from that case, and relaxes on two kinds
of evidence. A person whose own photos differ much was not photographed in one sitting. And many
enrolled people show how alike people are in this gallery, which can also tighten the threshold.
"""

import numpy as np

from facecore._kernels.passes.means import group_means
from facecore.core.validation import Array

# The mean and deviation of a stranger's score: on LFW, and a little above those on Caltech's faces.
_UNRELATED, _SAME_CAMERA = np.array([0.0, 0.06]), np.array([0.11, 0.1])
# The mean cosine between one person's photos, in those two cases and in one sitting.
_OWN_COSINES = (0.3, 0.65, 0.9)
_SAMENESS = (0, 1, 1.25)
_DOUBT = 0.5  # photos' worth of belief in one camera, before any is seen
_RAISING, _LOWERING = 1, 12  # other people with whom the gallery's own scores count half
_USUAL_RATE = 0.01
_MOST_PEOPLE = 256  # whose scores are looked at
_HIGHEST = 0.95  # a copy of a lone photo always passes
_LEVELS = np.linspace(-0.5, _HIGHEST, 291)


def least_cosines(vectors: Array, owners: Array, chances: Array) -> Array:
    """The cosine with one person's mean that a stranger passes with each of these chances."""
    counts, means = np.bincount(owners), group_means(vectors, owners)
    squares = np.vecdot(means, means)
    own = (counts * squares - 1) / np.maximum(counts - 1, 1)
    own = ((counts - 1) * own + _DOUBT * _OWN_COSINES[1]) / (counts - 1 + _DOUBT)
    sameness = np.interp(np.quantile(own, np.linspace(0, 1, 33)), _OWN_COSINES, _SAMENESS)
    expected = _UNRELATED + sameness[:, None] * (_SAME_CAMERA - _UNRELATED)

    others, believed = len(counts) - 1, expected
    if others:
        gap = _observed(vectors, owners, means / np.sqrt(squares + 1e-12)[:, None]) - expected
        believed = expected + gap * others / (others + np.where(gap > 0, _RAISING, _LOWERING))
    # However unrelated the gallery, a stranger may share a camera with one person in it.
    as_for_one = np.clip(chances * len(counts), None, np.maximum(chances, _USUAL_RATE))
    return np.maximum(_passed_with(chances, believed), _passed_with(as_for_one, expected))


def _observed(vectors: Array, owners: Array, directions: Array) -> Array:
    """The middle and spread of the scores with other people, which a few duplicates cannot move."""
    people, photos = _sample(directions, _MOST_PEOPLE), _sample(vectors, 4 * _MOST_PEOPLE)
    scores = (vectors[photos] @ directions[people].T)[owners[photos, None] != people]
    middle, high = np.quantile(scores, [0.5, 0.95])
    return np.array([middle, (high - middle) / 1.645])


def _sample(rows: Array, most: int) -> Array:
    """Chosen by their values, so that the order of enrolment changes nothing."""
    return rows[:, -1].argsort()[:: -(-len(rows) // most)]


def _passed_with(chances: Array, people: Array) -> Array:
    """For people with these means and deviations, in a tail between the normal and exponential."""
    deviations = (_LEVELS - people[:, :1]) / people[:, 1:]
    # A logistic of slope 2.1 follows the measured tails from 1 in 100 to 1 in 10,000.
    passing = np.mean(1 / (1 + np.exp(2.1 * np.minimum(deviations - 0.55, 50))), axis=0)
    return np.interp(-np.log(chances), -np.log(passing), _LEVELS)
