"""How alike a stranger may seem to an enrolled person, in the cosine of their embeddings.

Strangers in unrelated photos score about 0, but those from one camera in one room score higher, and
vary more. The threshold must hold for them, so it starts from that case. It relaxes only where two
kinds of evidence agree: a person's own photos differ much, and the enrolled people are unlike one
another. The first alone is not enough, as one camera may have taken them under many lights.
"""

import numpy as np

from facecore._kernels.passes.means import group_means
from facecore.core.validation import Array

# The mean and deviation of a stranger's score: on LFW, and a little above those on Caltech's faces.
# A person's sameness is 0 for the first and 1 for the second.
_UNRELATED, _SAME_CAMERA = np.array([0.0, 0.06]), np.array([0.11, 0.1])
# The mean cosine between one person's photos, in those two cases and in one sitting.
_OWN_COSINES = (0.3, 0.65, 0.9)
_SAMENESS = (0, 1, 1.25)
_DOUBT = 0.5  # photos' worth of belief in one camera, before any is seen
_RAISING, _LOWERING = 1, 12  # other people with whom the gallery's own scores count half
_WIDEST = 0.12  # a deviation; more means that some of the people are one, or share a photo
_USUAL_RATE = 0.01
_MOST_PEOPLE = 256  # whose scores are looked at
_HIGHEST = 0.95  # a copy of a lone photo always passes
_LEVELS = np.linspace(-0.5, _HIGHEST, 291)


def least_cosines(vectors: Array, owners: Array, chances: Array) -> Array:
    """The cosine with one person's mean that a stranger passes with each of these chances."""
    counts, means = np.bincount(owners), group_means(vectors, owners)
    sameness, others = _own_sameness(means, counts), len(counts) - 1
    if not others:
        return _passed_with(chances, _scores_at(np.maximum(sameness, 1)))

    observed = _observed(vectors, owners, means)
    # The enrolled people's mean score may be low by chance, by about this much.
    possible = observed[0] + _UNRELATED[1] / others
    expected = _scores_at(np.maximum(sameness, min(possible / _SAME_CAMERA[0], 1)))
    gap = observed - expected
    believed = expected + gap * others / (others + np.where(gap > 0, _RAISING, _LOWERING))
    # However large the gallery, a stranger may share a camera with one person in it.
    as_for_one = np.clip(chances * len(counts), None, np.maximum(chances, _USUAL_RATE))
    return np.maximum(_passed_with(chances, believed), _passed_with(as_for_one, expected))


def _own_sameness(means: Array, counts: Array) -> Array:
    """Quantiles over the people, judged by how alike each one's own photos are."""
    # For n unit vectors, n |mean|^2 - 1 is n - 1 times their mean cosine.
    evidence = counts * np.vecdot(means, means) - 1
    cosines = (evidence + _DOUBT * _OWN_COSINES[1]) / (counts - 1 + _DOUBT)
    return np.interp(np.quantile(cosines, np.linspace(0, 1, 33)), _OWN_COSINES, _SAMENESS)


def _scores_at(sameness: Array) -> Array:
    """Rows of the mean and deviation of a stranger's score."""
    return _UNRELATED + sameness[:, None] * (_SAME_CAMERA - _UNRELATED)


def _observed(vectors: Array, owners: Array, means: Array) -> Array:
    """The middle and spread of the scores with other people, which a few duplicates cannot move."""
    directions = means / np.sqrt(np.vecdot(means, means) + 1e-12)[:, None]
    people, photos = _sample(directions, _MOST_PEOPLE), _sample(vectors, 4 * _MOST_PEOPLE)
    scores = (vectors[photos] @ directions[people].T)[owners[photos, None] != people]
    middle, high = np.quantile(scores, [0.5, 0.95])
    return np.array([middle, min((high - middle) / 1.645, _WIDEST)])


def _sample(rows: Array, most: int) -> Array:
    """Chosen by their values, so that the order of enrolment changes nothing."""
    return rows[:, -1].argsort()[:: -(-len(rows) // most)]


def _passed_with(chances: Array, people: Array) -> Array:
    """For people with these means and deviations, in a tail between the normal and exponential."""
    deviations = (_LEVELS - people[:, :1]) / people[:, 1:]
    # A logistic of slope 2.1 follows the measured tails from 1 in 100 to 1 in 10,000.
    passing = np.mean(1 / (1 + np.exp(2.1 * np.minimum(deviations - 0.55, 50))), axis=0)
    return np.interp(-np.log(chances), -np.log(passing), _LEVELS)
