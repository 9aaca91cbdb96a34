"""Finding one photo, or a noisy copy of it, under two names."""

import numpy as np

from facecore._kernels.neighbors.gallery import Gallery
from facecore.core.labels import same
from facecore.core.validation import Array
from facecore.recognition.records import Records

_NEIGHBOURS = 8
_MOST_COMPARISONS = 1_000_000_000  # about a quarter of a second; 31,000 records with each other


def find_copies(records: Records, ratio: float, start: int = 0) -> Array:
    """Pairs of indices, the second from `start` on, of records that differ only in their label.

    One of them is nearer to the other than `ratio` times its distance to anyone else's records.
    """
    count = min(_NEIGHBOURS, len(records))
    if count < 2 or len(records) * (len(records) - start) > _MOST_COMPARISONS:
        return np.empty((0, 2), np.intp)
    sketch, labels = records.sketch, records.labels
    distances, nearest = Gallery(sketch, "euclidean", once=True).nearest(sketch[start:], count)
    is_other = ~same(labels[nearest], labels[start:, None])
    first, rows = is_other.argmax(axis=1), np.arange(len(nearest))
    partners = nearest[rows, first]
    is_third = is_other & ~same(labels[nearest], labels[partners, None])
    # With no third person among the neighbours, the farthest of them is the measure.
    to_third = np.where(is_third, distances, distances[:, -1:]).min(axis=1)
    rounding = 1e-5 * np.linalg.norm(sketch[start:], axis=1)
    is_copy = is_other.any(axis=1) & (distances[rows, first] <= ratio * to_third + rounding)
    return np.unique(np.sort(np.column_stack([partners, rows + start])[is_copy]), axis=0)


def usable(records: Records, copies: Array) -> Array:
    """Which records say how far apart people are: all but the copies, unless those are most."""
    is_usable = np.ones(len(records), bool)
    is_usable[copies] = False
    return is_usable if 2 * is_usable.sum() >= len(records) else np.ones(len(records), bool)
