"""Measuring how near strangers come, from people held out of the subspace.

Distances among the training images are no guide: the subspace was made to spread them apart.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from facecore._kernels.products.matmul import matmul
from facecore.core.estimator import clone
from facecore.core.validation import Array, as_matrix
from facecore.estimators.fld import FLD
from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.pca import PCA
from facecore.estimators.scaler import Scaler
from facecore.recognition.chain import Chain, fit_steps
from facecore.recognition.folds import ignores_rotation, in_own_span, map_folds
from facecore.recognition.intake import evenly_spaced
from facecore.recognition.roster import Roster, nearest_by_side
from facecore.recognition.threshold import RELIABLE_PEOPLE, Calibration, fit_tail

_PEOPLE_HELD_OUT = 40  # a fold, of a large gallery
_MOST_PROBES = 200  # a fold; the tail's two numbers gain little from more
_MOST_DISTANCES = 1 << 22
_COPIES = 16
_MIXTURE_STRENGTH = 0.5  # of a template; at about this strength strangers come nearest


def calibrate(steps: Sequence[Any], features: Array, roster: Roster) -> Calibration:
    """Refit the learned `steps` on the training `features` without each fold's people."""
    owners, metric = roster.owners, roster.gallery.metric_
    held_out = _held_out(owners) if steps else []
    if held_out and ignores_rotation([*steps, roster.gallery]):
        features = in_own_span(features)

    def measure(fold: int) -> list[Array] | None:
        try:
            gallery = _refitted(steps, features, roster, held_out[fold])
        except ValueError:  # too little is left in this fold for one of the steps
            return None
        return (
            _impostor_distances(gallery, owners, held_out[fold])
            if gallery.metric_ == metric
            else None
        )

    folds = list(filter(None, map_folds(measure, len(held_out), features)))
    if not steps:
        folds = [_impostor_distances(roster.gallery, owners, np.ones(len(owners), bool))]
    fitted_side, late_side = (np.concatenate([[], *(fold[i] for fold in folds)]) for i in (0, 1))
    is_cosine, people = metric == "cosine", len(roster.people)
    late_tail = fit_tail(late_side, people, is_cosine)
    # With nothing learned there is no subspace, and everyone is outside it.
    fitted_tail = fit_tail(fitted_side, people, is_cosine) if steps else late_tail
    return Calibration(fitted_tail, late_tail, people, len(owners) / people, is_cosine, 0.0)


def calibrate_by_mixtures(roster: Roster) -> Calibration:
    """For Fisher axes without their images, where nothing can be refitted.

    The axes have drawn each person's templates far out from the centre, and a stranger lands
    among them like a weak random mixture of them all. So such mixtures stand in for strangers.
    """
    templates, people = roster.gallery.templates_, len(roster.people)
    weights = np.random.default_rng(0).normal(size=(_MOST_PROBES, len(templates)))
    mixtures = matmul(weights * (_MIXTURE_STRENGTH / np.sqrt(len(templates))), templates)
    owners = np.concatenate([roster.owners, people + np.arange(len(mixtures))])
    gallery = NearestTemplate().fit(np.concatenate([templates, mixtures]), owners)
    sides = _impostor_distances(gallery, owners, owners >= people)
    fitted_tail, late_tail = (fit_tail(side, people, False) for side in sides)
    return Calibration(fitted_tail, late_tail, people, len(templates) / people, False, 0.0)


def recalibrate(calibration: Calibration, roster: Roster) -> Calibration:
    """People enrolled later are held out by nature; once they are clearly more, measure on them."""
    needed = max(1.25 * calibration.people, 3)
    if len(roster.gallery.labels_) - roster.fitted_count <= needed or roster.census[1][0] <= needed:
        return calibration
    people, templates = roster.census[1]
    is_late = np.arange(len(roster.owners)) >= roster.fitted_count
    fitted_tail, late_tail = (
        fit_tail(side, people, calibration.is_cosine)
        for side in _impostor_distances(roster.gallery, roster.owners, is_late)
    )
    return replace(
        calibration,
        fitted_tail=fitted_tail,
        late_tail=late_tail,
        people=people,
        shots=templates / people,
    )


def with_copy_distance(
    calibration: Calibration, images: Array, embed: Callable[[Array], Array], roster: Roster
) -> Calibration:
    """Where the tails are missing or unsure, measure how far a near copy lands instead."""
    if calibration.is_reliable and calibration.late_tail is not None:
        return calibration
    sample = evenly_spaced(len(images), _COPIES)
    originals = NearestTemplate(roster.gallery.metric_).fit(
        roster.gallery.templates_[sample], roster.owners[sample]
    )
    distances = originals.distances(as_matrix(embed(_near_copies(images[sample])))).diagonal()
    return replace(calibration, copy_distance=float(np.median(distances)))


def _held_out(owners: Array) -> list[Array]:
    """The more people a fold keeps, the more its subspace is like the real one."""
    people = int(owners.max()) + 1
    if people < RELIABLE_PEOPLE:
        return [
            (owners - fold) % people < min(2, people - 2) for fold in range(people) if people > 2
        ]
    groups = max(min(4, people // 3), people // _PEOPLE_HELD_OUT)
    return [
        owners % groups == fold for fold in range(groups if people < 3 * _PEOPLE_HELD_OUT else 2)
    ]


def _refitted(
    steps: Sequence[Any], features: Array, roster: Roster, outside: Array
) -> NearestTemplate:
    """Everyone's templates, in a subspace that was learned without the rows `outside`."""
    inside, owners = ~outside, roster.owners
    fitted, learned = fit_steps(_sized_for(steps, owners[inside]), features[inside], owners[inside])
    vectors = np.empty((len(owners), learned[0].size), learned.dtype)
    vectors[inside] = as_matrix(learned)
    vectors[outside] = as_matrix(Chain(fitted)(features[outside]))
    return NearestTemplate(roster.gallery.metric).fit(vectors, owners)


def _sized_for(steps: Sequence[Any], owners: Array) -> list[Any]:
    """Cap any PCA whose weak axes get magnified, as they would be far weaker in a fold."""
    sized = clone(list(steps))
    for step, following in pairwise([*sized, None]):
        is_textbook = isinstance(following, FLD) and following.shrinkage == 0
        if isinstance(step, PCA) and (step.whiten or is_textbook or isinstance(following, Scaler)):
            cap = max(1, (len(owners) - (len(np.unique(owners)) if is_textbook else 1)) * 5 // 6)
            wanted = step._wanted()
            step.n_components = wanted if isinstance(wanted, float) else min(wanted or cap, cap)
    return sized


def _impostor_distances(gallery: NearestTemplate, owners: Array, outside: Array) -> list[Array]:
    """From templates outside the subspace to each other person's nearest inside, and outside."""
    probes = np.flatnonzero(outside)
    most = min(_MOST_PROBES, max(8, _MOST_DISTANCES // len(owners)))
    probes = probes[evenly_spaced(len(probes), most)]
    nearest = nearest_by_side(gallery.distances(gallery.templates_[probes]), owners, outside)
    nearest[:, np.arange(len(probes)), owners[probes]] = np.inf
    return [side[np.isfinite(side)] for side in nearest]


def _near_copies(images: Array) -> Array:
    """Moved by up to half a pixel, with noise of a tenth of the contrast."""
    copies = images.astype(np.float64)
    contrast = copies.std(axis=tuple(range(1, copies.ndim)), keepdims=True)
    if copies.ndim == 3:
        moved = np.pad(copies, ((0, 0), (1, 0), (1, 0)), "edge")[:, :-1, :-1]
        copies += min(0.5, np.sqrt(copies[0].size) / 200) * (moved - copies)
    copies += 0.1 * contrast * np.random.default_rng(0).normal(size=copies.shape)
    return np.maximum(copies, 0) if images.min() >= 0 else copies
