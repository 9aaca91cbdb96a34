"""A roster as the plain values that a model file holds. See docs/model-format.md."""

from typing import Any

import numpy as np

from facecore.core.estimator import Estimator
from facecore.core.model_file import check_fields
from facecore.core.validation import check_finite
from facecore.recognition.calibration import Calibration
from facecore.recognition.chain import Chain
from facecore.recognition.recipe import check_recipe
from facecore.recognition.records import Records
from facecore.recognition.roster import Roster

# Templates that outweigh their records are made again on loading, unless they take only this many
# bytes. That keeps a large model's file small, and spares `facecore identify` on up to a thousand
# images of the default recipe the import of SciPy's BLAS, which would be a third of its time.
_SMALL_TEMPLATES = 32 << 20


def packed(roster: Roster, with_calibration: bool) -> dict[str, Any]:
    """Everything that takes learning is in it, so that loading learns nothing."""
    records, templates = roster.records, None
    if roster.chain.steps:
        size = roster.chain(records.vectors[:1]).nbytes
        if size <= records.rows[0].nbytes // 2 or size * len(records) <= _SMALL_TEMPLATES:
            templates = roster.gallery.templates_
    calibration = roster.calibration if with_calibration else None
    return {
        "fixed": roster.fixed.steps,
        "recipe": list(roster.recipe),
        "records": records.vectors,
        "labels": records.labels,
        "traits": records.traits,
        "widths": records.widths,
        "learned": roster.learned,
        "classifier": roster.classifier,
        "templates": templates,
        "calibration": calibration and vars(calibration),
    }


def unpacked(state: dict[str, Any]) -> Roster:
    """The values may come from a damaged file. What is absent is derived at first need."""
    fixed, recipe, vectors, widths = map(
        state.__getitem__, ("fixed", "recipe", "records", "widths")
    )
    check_recipe([*fixed, *recipe])
    check_fields(state, {"labels": "label n", "traits": "float n t"}, {"n": len(vectors), "t": 3})
    if vectors.ndim not in (2, 3) or vectors.dtype.char not in "Bfd" or not recipe:
        raise ValueError(f"the records are {vectors.ndim}-dimensional {vectors.dtype}")
    if widths.shape != vectors.shape[:1] or widths.dtype != np.uint8:
        raise ValueError("the records and their widths do not agree")
    records = Records.of(vectors, state["labels"], state["traits"], widths)
    check_finite(records.rows)

    known: dict[str, Any] = {
        name: state[name] for name in ("learned", "classifier") if name in state
    }
    steps = [*known.get("learned", []), known.get("classifier")]
    if len(known.get("learned", recipe[1:])) != len(recipe) - 1 or not all(
        step is None or isinstance(step, Estimator) for step in steps
    ):
        raise ValueError("the learned steps are not those of the recipe")
    if state.get("templates") is not None:
        check_fields(state, {"templates": "float n k"}, {"n": len(vectors)})
        known["templates"] = state["templates"]
    if state.get("calibration") is not None:
        known["calibration"] = _checked(Calibration(**state["calibration"]))
    return Roster(Chain(fixed), recipe, records, known)


def _checked(calibration: Calibration) -> Calibration:
    check_fields(vars(calibration), {"chances": "float c"}, {"c": len(calibration.limits)})
    if not (calibration.chances.min() > 0 and calibration.limits.min() >= 0):
        raise ValueError("the calibration is not a table of chances and distances")
    return calibration
