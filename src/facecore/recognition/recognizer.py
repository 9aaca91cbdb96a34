"""The recognizer."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from math import inf
from typing import Any, ClassVar, Self

import numpy as np

from facecore.core.errors import CalibrationWarning, warn
from facecore.core.estimator import Classifier, Estimator, clone, name_steps
from facecore.core.labels import as_labels
from facecore.core.validation import Array, as_matrix, check_integer, check_number
from facecore.data import Faces
from facecore.data.arguments import Crop, Size
from facecore.estimators.fld import FLD
from facecore.estimators.nearest import NearestTemplate
from facecore.recognition.calibrate import calibrate, recalibrate, with_copy_distance
from facecore.recognition.chain import Chain, count_image_steps, fit_steps
from facecore.recognition.default import default_steps
from facecore.recognition.intake import Typical, probe_images, training_images
from facecore.recognition.match import Candidate, Match
from facecore.recognition.roster import Roster
from facecore.recognition.threshold import RELIABLE_PEOPLE, Calibration


class Recognizer(Classifier):
    """A list of steps that ends in a classifier, with a threshold that refuses strangers.

    Images are (n, height, width) arrays, file paths, or `Faces`, which bring their own labels.

    Parameters
    ----------
    steps
        Transformers, then a classifier. None is the most accurate general recipe.
    size
        Resize all images to this (height, width). Without it the training images set the size;
        later images are resized to it.
    false_accept_rate
        The share of strangers that `identify` may name, and of false claims that `verify` may
        accept. It can be changed after `fit`. None skips calibration, and refuses no face.
    threshold
        A fixed distance to use in place of the calibrated ones.
    crop, detect
        As for `load_faces`, and applied to every image. `Faces` bring their own.
    """

    _saved: ClassVar[Mapping[str, str]] = dict.fromkeys(
        (
            "transformers_",
            "gallery_",
            "classifier_",
            "n_fitted_",
            "calibration_",
            "typical_",
            "crop_",
            "detect_",
        ),
        "",
    )

    transformers_: list[Any]
    gallery_: NearestTemplate
    classifier_: Any
    n_fitted_: int
    calibration_: dict[str, Any] | None
    typical_: dict[str, float]
    crop_: Crop | None
    detect_: bool
    _chain: Chain
    _roster: Roster
    _calibration: Calibration | None
    _typical: Typical

    def __init__(
        self,
        steps: Sequence[Any] | None = None,
        *,
        size: Size | None = None,
        false_accept_rate: float | None = 0.01,
        threshold: float | None = None,
        crop: Crop | None = None,
        detect: bool = False,
    ) -> None:
        self.steps = steps
        self.size = size
        self.false_accept_rate = false_accept_rate
        self.threshold = threshold
        self.crop = crop
        self.detect = detect

    @property
    def steps_(self) -> list[Any]:
        """The fitted steps."""
        return [
            *self.transformers_,
            self.gallery_ if self.classifier_ is None else self.classifier_,
        ]

    @property
    def named_steps_(self) -> dict[str, Any]:
        """The fitted steps by name, such as "pca"."""
        return name_steps(self.steps_)

    @property
    def classes_(self) -> Array:
        """The enrolled people."""
        return self._roster.people

    @property
    def threshold_(self) -> float:
        """The distance up to which `identify` names someone from `fit`, given today's gallery."""
        return self._limits(self._roster.census)[0]

    def fit(self, images: Any, labels: Any = None) -> Self:
        """Learn the steps, enrol the images, and calibrate the threshold."""
        *transformers, classifier = self._steps()
        X, y = self._training_set(images, labels)
        shared = count_image_steps(transformers)
        image_steps, features = fit_steps(transformers[:shared], X, y)
        learned_steps, vectors = fit_steps(transformers[shared:], features, y)
        chain = Chain(image_steps + learned_steps)
        if chain.has_folds:  # templates take the probes' route, so that a copy is at distance 0
            vectors = chain(features, start=shared)
        roster = Roster.fit(classifier, vectors, y)

        calibration = None
        if self._rate() is not None and self.threshold is None:
            calibration = calibrate(transformers[shared:], features, roster)
            calibration = with_copy_distance(calibration, X, chain, roster)
            if not calibration.is_reliable:
                warn(
                    f"{len(roster.people)} people are too few to calibrate the threshold well, so "
                    "identify and verify err on the side of refusing, and may accept little more "
                    f"than near copies. Fit on {RELIABLE_PEOPLE} or more people, or set threshold.",
                    CalibrationWarning,
                )
        return self._adopt(
            X.shape[1:],
            transformers_=image_steps + learned_steps,
            typical_=asdict(Typical.of(X)),
            crop_=self.crop or getattr(images, "crop", None),
            detect_=bool(self.detect or getattr(images, "detect", False)),
            _chain=chain,
            **enrolment(roster, calibration),
        )

    def transform(self, images: Any) -> Array:
        """The vectors that the classifier sees, one row an image."""
        probes = self._probes(images)
        return as_matrix(self._chain(probes))

    def predict(self, images: Any) -> Array:
        """Closed set: the best enrolled person for each image, however far."""
        probes = self._probes(images)
        return self._roster.predict(self._chain(probes))

    def score(self, images: Any, labels: Any = None, sample_weight: Any = None) -> float:
        """The share of the images that `predict` names correctly."""
        return super().score(images, labels_of(images, labels), sample_weight)

    def identify(self, images: Any, top: int = 1) -> list[Match]:
        """Open set: a `Match` for each image, with up to `top` distinct people as candidates."""
        probes, roster = self._probes(images), self._roster
        check_integer("top", top)
        if not len(roster.people):
            return [Match(None, inf, []) for _ in probes]
        people, distances, is_late = roster.rank(self._chain(probes), top)
        accepted = self._accepts(probes, distances[:, 0], is_late, roster.census)
        return [
            Match(names[0] if known else None, gaps[0], list(map(Candidate, names, gaps)))
            for names, gaps, known in zip(
                roster.people[people].tolist(), distances.tolist(), accepted, strict=True
            )
        ]

    def verify(self, images: Any, label: Any) -> Array:
        """Whether each image is the person `label`. One claim allows a wider threshold."""
        probes, roster = self._probes(images), self._roster
        owned = np.flatnonzero(roster.gallery.owned_by(label))
        own = NearestTemplate(roster.gallery.metric_).fit(roster.gallery.templates_[owned], owned)
        distances, nearest = own.kneighbors(as_matrix(self._chain(probes)))
        is_late = owned >= roster.fitted_count
        census = tuple((1, int(side.sum())) for side in (~is_late, is_late))
        return self._accepts(probes, distances[:, 0], is_late[nearest[:, 0]], census)

    def enroll(self, images: Any, labels: Any = None) -> Self:
        """Add images of new or known people. One label may stand for all the images."""
        probes, labels = self._probes(images), labels_of(images, labels)
        if labels is not None and np.ndim(labels) == 0:
            labels = [labels] * len(probes)
        roster = self._roster.with_added(self._chain(probes), as_labels(labels, len(probes)))
        calibration = self._calibration and recalibrate(self._calibration, roster)
        vars(self).update(enrolment(roster, calibration))
        return self

    def remove(self, label: Any) -> Self:
        """Forget a person's templates and name. The learned axes stay as they are."""
        self._check_fitted()
        state = enrolment(self._roster.without(label), self._calibration)
        steps = [
            each.without(label) if isinstance(each, FLD) else each for each in self.transformers_
        ]
        if self.steps and isinstance(getattr(self.steps[-1], "class_weight", None), Mapping):
            state["steps"] = [*self.steps[:-1], clone(state["classifier_"])]  # without the name
        vars(self).update(state, transformers_=steps, _chain=Chain(steps))
        return self

    def _steps(self) -> list[Any]:
        self._rate()  # so that a bad one is found before any work is done
        return _check_steps(default_steps() if self.steps is None else self.steps)

    def _named_steps(self) -> dict[str, Estimator]:
        steps = default_steps() if self.steps is None else self.steps
        listed = steps if isinstance(steps, (list, tuple)) else []
        return name_steps([step for step in listed if hasattr(step, "get_params")])

    def _step_to_change(self, name: str) -> Estimator:
        self.steps = self._steps()
        return self._named_steps()[name]

    def _training_set(self, images: Any, labels: Any) -> tuple[Array, Array]:
        X = training_images(images, self.size, self.crop, self.detect, labels)
        return X, as_labels(labels_of(images, labels), len(X))

    def _probes(self, images: Any) -> Array:
        self._check_columns(images)
        shape = self.input_shape_
        X = probe_images(images, shape, self.crop_, self.detect_, self._typical.peak)
        self._check_input(X.shape)
        self._typical.check_scale(X)
        return X.reshape(len(X), *shape)

    def _rate(self) -> float | None:
        rate = self.false_accept_rate
        return None if rate is None else check_number("false_accept_rate", rate, 0, 1)

    def _limits(self, census: tuple[tuple[int, int], ...]) -> tuple[float, float]:
        if self.threshold is not None:
            limit = check_number("threshold", self.threshold, 0, closed=True)
            return limit, limit
        rate = self._rate()
        if rate is None:
            return inf, inf
        if self._calibration is None:
            raise ValueError(
                "This model was fitted without calibration; fit it again, or set threshold."
            )
        return self._calibration.limits(rate, census)

    def _accepts(self, probes: Array, distances: Array, is_late: Array, census: Any) -> Array:
        fitted_limit, late_limit = self._limits(census)
        is_near = distances <= np.where(is_late, late_limit, fitted_limit)
        return is_near & self._typical.resembles(probes)

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        gallery, classifier = fitted["gallery_"], fitted["classifier_"]
        calibration = fitted["calibration_"]
        _check_steps([*fitted["transformers_"], gallery if classifier is None else classifier])
        if not isinstance(gallery, NearestTemplate):
            raise TypeError(f"The gallery is a {type(gallery).__name__}.")
        count = check_integer("n_fitted_", fitted["n_fitted_"], 0, len(gallery.labels_))
        return {
            "_chain": fitted.get("_chain") or Chain(fitted["transformers_"]),
            "_roster": fitted.get("_roster") or Roster(gallery, classifier, count),
            "_calibration": None if calibration is None else Calibration.from_dict(calibration),
            "_typical": Typical(**{name: float(each) for name, each in fitted["typical_"].items()}),
        }


def _check_steps(steps: Any) -> list[Any]:
    if not (
        isinstance(steps, (list, tuple))
        and steps
        and not any(isinstance(step, type) for step in steps)
        and all(hasattr(step, "fit_transform") for step in steps[:-1])
        and hasattr(steps[-1], "predict")
    ):
        raise TypeError(
            "steps must list transformers and then a classifier, such as "
            f"[fc.PCA(50), fc.NearestTemplate()], not {steps!r}."
        )
    if getattr(steps[-1], "kernel", None) == "precomputed":
        raise ValueError("A Recognizer compares vectors; use a precomputed SVC by itself.")
    return list(steps)


def labels_of(images: Any, labels: Any) -> Any:
    return images.labels if labels is None and isinstance(images, Faces) else labels


def enrolment(roster: Roster, calibration: Calibration | None) -> dict[str, Any]:
    """The part of the state that enrolling and removing change."""
    return {
        "gallery_": roster.gallery,
        "classifier_": roster.classifier,
        "n_fitted_": roster.fitted_count,
        "calibration_": calibration and asdict(calibration),
        "_roster": roster,
        "_calibration": calibration,
    }
