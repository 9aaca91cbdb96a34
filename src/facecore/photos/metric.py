"""Learning how faces differ: a PLDA for each patch, then one for all their results together."""

import hashlib
from collections.abc import Iterable
from itertools import starmap
from typing import Any

import numpy as np

from facecore.core.labels import encode_several
from facecore.core.threads import parallel_map
from facecore.core.validation import Array
from facecore.estimators.plda import PLDA
from facecore.photos.packing import pack, unpack

_PATCH_SHRINKAGE, _SHRINKAGE = 0.5, 0.25
# New people's images vary this many times more, on the learned axes, than the training set's did.
_NOISE = 3.0
_MOST_IMAGES = 40  # of one person, so that the much photographed do not decide what varies


def learn_metric(
    features: list[Array], labels: Array, patch_axes: list[int], n_components: int
) -> dict[str, Any]:
    """`FaceEmbedding`'s fitted attributes, from each view's (n, patches, d) features.

    The second PLDA sees what the first gives after packing, and so makes up for its rounding.
    """
    people, owners = encode_several(labels, "FaceEmbedding")
    chosen = _first_of_each(owners, _MOST_IMAGES)
    packed = [
        pack(_patch_axes(described, chosen, owners, count))
        for described, count in zip(features, patch_axes, strict=True)
    ]
    reduced = reduce_patches(features, starmap(unpack, packed))
    plda = PLDA(n_components, shrinkage=_SHRINKAGE).fit(reduced[chosen], owners[chosen])
    # The expected person, given one image, in units of the people's own spread.
    gains = np.sqrt(plda.between_variance_) / (plda.between_variance_ + _NOISE)
    codes, code_steps = pack(plda.components_ * gains[:, None])
    return {
        "patch_codes_": [each for each, _ in packed],
        "patch_steps_": [each for _, each in packed],
        "codes_": codes,
        "code_steps_": code_steps,
        "offset_": -unpack(codes, code_steps) @ plda.mean_,
        "name_digests_": np.sort(digests(people)),
    }


def reduce_patches(features: list[Array], axes: Iterable[Array]) -> Array:
    """A row a face: each view's (n, patches, d) features on its (patches, k, d) axes."""
    parts = [
        (described.swapaxes(0, 1) @ own.mT).swapaxes(0, 1).reshape(len(described), -1)
        for described, own in zip(features, axes, strict=True)
    ]
    return np.concatenate(parts, axis=1)


def digests(labels: Array) -> Array:
    """Eight bytes for each name, by which it can be recognised but not read."""
    hashes = (hashlib.sha256(ascii(label).encode()).digest()[:8] for label in labels.tolist())
    return np.frombuffer(b"".join(hashes), "<i8")


def _first_of_each(labels: Array, most: int) -> Array:
    order = np.argsort(labels, kind="stable")
    return order[np.arange(len(order)) - np.searchsorted(labels[order], labels[order]) < most]


def _patch_axes(features: Array, chosen: Array, owners: Array, count: int) -> Array:
    def fit(patch: int) -> Array:
        plda = PLDA(count, shrinkage=_PATCH_SHRINKAGE)
        return plda.fit(features[chosen, patch], owners[chosen]).components_

    fits = parallel_map(fit, range(features.shape[1]))
    return np.stack([axes[: min(map(len, fits))] for axes in fits])
