"""The gallery of templates, searched by person."""

from typing import Any

import numpy as np

from facecore._kernels.neighbors.gallery import METRICS
from facecore._kernels.passes.minima import group_minima
from facecore.core.validation import Array, as_matrix, native, result_type
from facecore.estimators.nearest import NearestTemplate
from facecore.linalg.gallery import GrowingArray, LocalGallery, check_vectors
from facecore.recognition.records import Records

_CHUNK_DISTANCES = 1 << 22
# Past this share of the gallery, computing every distance is quicker than keeping the nearest.
_LONGEST_SHORTLIST = 1 / 8


def metric_for(classifier: Any, template: Array) -> str:
    """The distance that goes with a classifier, given one template as a batch."""
    metric = classifier.metric if isinstance(classifier, NearestTemplate) else "euclidean"
    return NearestTemplate(metric).fit(template, [0]).metric_ if metric == "auto" else metric


def stored_templates(vectors: Array) -> GrowingArray:
    """Takes over the array if it can, since at 20,000 images a copy would be the peak of memory."""
    rows = native(as_matrix(vectors)) if len(vectors) else vectors
    return GrowingArray.around(rows.astype(result_type(rows.dtype), copy=False))


def gallery_of(
    stored: GrowingArray,
    labels: Array,
    metric: str,
    *,
    like: Any = None,
    earlier: NearestTemplate | None = None,
) -> NearestTemplate:
    """A gallery that shares `stored`. If it grew from `earlier`, only new rows are encoded."""
    rows: Any = stored.array
    if earlier is not None and isinstance(earlier._gallery, LocalGallery):
        rows = earlier._gallery.grown_to(stored)
    elif metric in METRICS:
        rows = LocalGallery(stored, metric)
        check_vectors(stored.array, metric)
    params: dict[str, Any] = {"metric": metric}
    params |= like.get_params() if isinstance(like, NearestTemplate) else {}
    params["n_neighbors"] = 1  # any vote is the classifier's
    shape = stored.array.shape[1:]
    return NearestTemplate(**params)._adopt(shape, templates_=rows, labels_=labels, metric_=metric)


def nearest_people(
    gallery: NearestTemplate, records: Records, probes: Array, top: int
) -> tuple[Array, Array]:
    """For each probe, the nearest template of each of the `top` nearest people, and distances."""
    if top == 1:
        distances, templates = gallery.kneighbors(probes)
        return templates, distances
    owners, enough = records.owners, (top - 1) * records.most_owned + 1
    templates, distances = np.empty((len(probes), top), np.intp), np.empty((len(probes), top))
    pending, count = np.arange(len(probes)), min(enough, 8 * top)
    while len(pending):
        count = len(owners) if count > _LONGEST_SHORTLIST * len(owners) else count
        chunk, pending = np.split(pending, [max(1, _CHUNK_DISTANCES // count)])
        found, indices = _nearest(gallery, probes[chunk], count)
        is_first = _first_of_each(owners[indices])
        is_whole = is_first.sum(axis=1) >= top
        chosen = is_first & (is_first.cumsum(axis=1) <= top) & is_whole[:, None]
        templates[chunk[is_whole]] = indices[chosen].reshape(-1, top)
        distances[chunk[is_whole]] = found[chosen].reshape(-1, top)
        if not is_whole.all():
            pending, count = np.concatenate([chunk[~is_whole], pending]), min(enough, 8 * count)
    return templates, distances


def _nearest(gallery: NearestTemplate, probes: Array, count: int) -> tuple[Array, Array]:
    if count < len(gallery.labels_):
        return gallery.kneighbors(probes, count)
    distances = gallery.distances(probes)
    indices = distances.argsort(axis=1, kind="stable")
    return np.take_along_axis(distances, indices, axis=1), indices


def _first_of_each(owners: Array) -> Array:
    """Marks the first place in each row at which each value stands."""
    order = owners.argsort(axis=1, kind="stable")
    is_new = np.diff(np.take_along_axis(owners, order, axis=1), prepend=-1) != 0
    is_first = np.empty(owners.shape, bool)
    np.put_along_axis(is_first, order, is_new, axis=1)
    return is_first


def person_distances(gallery: NearestTemplate, owners: Array, probes: Array) -> Array:
    """The (probes, people) distances to each person's nearest template."""
    step = max(1, _CHUNK_DISTANCES // len(owners))
    chunks = (gallery.distances(probes[at : at + step]) for at in range(0, len(probes), step))
    return np.concatenate([nearest_by_owner(each, owners) for each in chunks])


def nearest_by_owner(distances: Array, owners: Array) -> Array:
    """The least of each owner's columns, with the owners in rising order."""
    present, groups = np.unique(owners, return_inverse=True)
    return group_minima(distances, groups, len(present))


def distances_to(gallery: NearestTemplate, indices: Array, probes: Array) -> Array:
    """The distances from the probes to some of the templates."""
    if gallery.metric_ not in METRICS:  # it takes its scale from the whole gallery
        return gallery.distances(probes)[:, indices]
    some = NearestTemplate(gallery.metric_).fit(gallery.templates_[indices], indices)
    return some.distances(probes)
