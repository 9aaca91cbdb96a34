"""The migration of a recognizer from format 1, which held templates but no records.

Where the learned steps can be inverted, as in the default recipe, the records are recovered and the
model is like any other. Elsewhere those steps are frozen, and the templates are the records.

A model that nobody was enrolled in after `fit` keeps its steps and its threshold until it is next
changed, so it answers as it did. In any other, format 1's threshold did not hold its rate.
"""

from typing import Any

import numpy as np

from facecore.core.estimator import clone
from facecore.core.steps import count_fixed
from facecore.core.validation import Array, check_integer
from facecore.data.marks import BOX_FRAMING
from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.scaler import Scaler
from facecore.estimators.svc import SVC
from facecore.estimators.wccn import WCCN
from facecore.features.frozen import Frozen
from facecore.recognition.calibration import CHANCES
from facecore.recognition.peers import FEWEST_PEOPLE

# The constants of format 1's threshold.
_MOST_FREEDOM = 15
_LOOK_ALIKE_MARGIN = 0.4


def migrated(params: dict[str, Any], fitted: dict[str, Any]) -> dict[str, Any]:
    steps, gallery, classifier = fitted["transformers_"], fitted["gallery_"], fitted["classifier_"]
    if not isinstance(gallery, NearestTemplate):
        raise TypeError(f"The gallery is a {type(gallery).__name__}.")
    fixed, learned = steps[: count_fixed(steps)], steps[count_fixed(steps) :]
    templates, count = gallery.templates_, len(gallery.labels_)
    is_as_fitted = check_integer("n_fitted_", fitted["n_fitted_"], 0, count) == count > 0
    last = clone(classifier or gallery)
    if isinstance(last, SVC):  # as format 1 retrained it
        last.class_weight = last.class_weight or "balanced"
    state = {"classifier": classifier if len(gallery.classes_) > 1 else None}

    if learned and all(isinstance(step, WCCN | Scaler) for step in learned):
        records = _recovered(learned, templates)
        is_as_fitted = is_as_fitted and _were_all_it_saw(learned[0], records)
        state = state | {"learned": learned, "templates": templates} if is_as_fitted else {}
        state |= {"fixed": fixed, "recipe": [*clone(learned), last]}
        shape = learned[0].input_shape_
    else:
        records, shape = templates, gallery.input_shape_
        state |= {"fixed": [*fixed, *map(Frozen, learned)], "recipe": [last]}

    peak, smoothness = (float(fitted["typical_"][name]) for name in ("peak", "smoothness"))
    state |= {
        "records": records.reshape(count, *shape),
        "labels": gallery.labels_,
        "traits": np.tile([peak, smoothness, peak], (count, 1)),
        "widths": np.full(count, records.itemsize, np.uint8),
    }
    if is_as_fitted and fitted["calibration_"] is not None:
        rate = params["false_accept_rate"] or 0.01
        state["calibration"] = _table(fitted["calibration_"], rate, len(gallery.classes_), count)
    return {"_state": state, "crop_": fitted["crop_"], "detect_": fitted["detect_"] and BOX_FRAMING}


def _recovered(steps: list[Any], templates: Array) -> Array:
    if not len(templates):
        return np.empty((0, steps[0].n_features_in_), templates.dtype)
    for step in reversed(steps):
        templates = step.inverse_transform(templates)
    return templates


def _were_all_it_saw(step: Any, records: Array) -> bool:
    """After a removal the step's mean is no longer the records', and the difference is a face."""
    mean = step.mean_ if isinstance(step, WCCN) else step.center_
    gap = np.linalg.norm(records.mean(axis=0, dtype=np.float64) - mean)
    return bool(gap <= 0.05 * np.linalg.norm(records[0] - mean) / len(records))


def _table(old: dict[str, Any], rate: float, people: int, count: int) -> dict[str, Any] | None:
    """Format 1's threshold for each chance: the stricter of Student's t and an exponential tail."""
    from scipy.special import stdtrit  # slow to import

    if old["fitted_tail"] is None or min(people, old["people"]) < FEWEST_PEOPLE:
        return None
    median, spread, anchor, anchor_share, decay = map(float, old["fitted_tail"])
    chances = np.union1d(CHANCES, [rate / people])
    shares = chances * people / max(people, count / old["shots"])
    freedom = min(old["people"], _MOST_FREEDOM)
    scores = np.minimum(
        median + spread * stdtrit(freedom, _LOOK_ALIKE_MARGIN * shares),
        anchor + decay * np.log(shares / anchor_share),
    )
    limits = np.exp(scores)
    return {"chances": chances, "limits": 2 * limits / (1 + limits) if old["is_cosine"] else limits}
