"""The recognizer."""

from collections.abc import Mapping, Sequence
from math import inf
from threading import Lock
from typing import Any, ClassVar, Self

import numpy as np

from facecore.core.classifier import Classifier
from facecore.core.estimator import Estimator, clone, name_steps
from facecore.core.labels import as_labels
from facecore.core.transformer import NamedOutput
from facecore.core.validation import Array, check_integer
from facecore.data.arguments import Crop, Detect, ImageLike, Size
from facecore.data.detection import Face, Finder, choose_detector
from facecore.data.pictures import one_picture
from facecore.estimators.nearest import NearestTemplate
from facecore.features.frozen import thawed
from facecore.recognition import enrolment, ranking, storage
from facecore.recognition.any_size import described
from facecore.recognition.default import default_steps
from facecore.recognition.format_1 import migrated
from facecore.recognition.intake import labels_of, main_faces, probe_images, training_images
from facecore.recognition.match import Match
from facecore.recognition.open_set import OpenSet, rate_in_force
from facecore.recognition.ranking import Ranking
from facecore.recognition.recipe import check_recipe, without_name
from facecore.recognition.roster import Roster
from facecore.recognition.typical import check_scale

_CHANGING = Lock()  # so that threads which enrol at once lose nothing


class Recognizer(NamedOutput, Classifier):
    """A list of steps that ends in a classifier, with a threshold that refuses strangers.

    It depends only on who is in it. After any mix of `enroll` and `remove` it answers as `fit` on
    the remaining images would, and needs none of the originals for that.

    Parameters
    ----------
    steps : list, optional
        Transformers, then a classifier. None is the most accurate general recipe.
    size : (height, width), optional
        Resize all images to this. Without it the training images set the size; later images are
        resized to it.
    false_accept_rate : float or None, default 0.01
        The share of strangers that `identify` may name, and of false claims that `verify` may
        accept. It can be changed after `fit`. None skips calibration, and refuses no face.
    threshold : float, optional
        A fixed distance to use in place of the calibrated one.
    crop : (top, left, height, width), optional
    detect : bool, "yunet" or "haar", default False
        Both as for `load_faces`, and applied to every image. `Faces` bring their own. With `detect`
        and no `steps` the model is the photo recipe, which needs only one photo of one person.

    Attributes
    ----------
    classes_ : ndarray
        The enrolled people.
    threshold_ : float
        The distance beyond which `identify` names nobody.
    steps_, named_steps_ : list, dict
        The fitted steps.
    gallery_ : NearestTemplate
        A template for each enrolled image.
    crop_, detect_
        How images are read. `detect_` is the name of the detector, which never changes, or False.

    Examples
    --------
    >>> import facecore as fc
    >>> train, test = fc.make_faces(people=10, shots=6).split(train_per_person=5)
    >>> model = fc.Recognizer().fit(train)
    >>> model.identify(test.images[0])[0].label
    's1'
    >>> print(model.remove("s1").identify(test.images[0])[0].label)
    None
    """

    _saved: ClassVar[Mapping[str, str]] = {"_state": "", "crop_": "", "detect_": ""}
    _from_format_1 = staticmethod(migrated)

    crop_: Crop | None
    detect_: Detect
    _roster: Roster

    def __init__(
        self,
        steps: Sequence[Any] | None = None,
        *,
        size: Size | None = None,
        false_accept_rate: float | None = 0.01,
        threshold: float | None = None,
        crop: Crop | None = None,
        detect: Detect = False,
    ) -> None:
        self.steps = steps
        self.size = size
        self.false_accept_rate = false_accept_rate
        self.threshold = threshold
        self.crop = crop
        self.detect = detect

    @property
    def steps_(self) -> list[Any]:
        """The fitted steps, with any `Frozen` unwrapped. One that waits for people is unfitted."""
        return list(map(thawed, self._fitted().steps))

    @property
    def named_steps_(self) -> dict[str, Any]:
        """The fitted steps by name, such as "pca"."""
        return name_steps(self.steps_)

    @property
    def classes_(self) -> Array:
        """The enrolled people."""
        return self._fitted().records.people

    @property
    def labels_(self) -> Array:
        """The label of each enrolled image, in the order of enrolment."""
        return self._fitted().records.labels

    @property
    def gallery_(self) -> NearestTemplate:
        """A template for each enrolled image, in the same order."""
        return self._fitted().gallery

    @property
    def threshold_(self) -> float:
        """The distance beyond which `identify` names nobody."""
        return self._open_set().limit(len(self.classes_))

    def recipe(self) -> list[Any]:
        """The steps that `fit` would use: `steps`, or the default ones.

        Returns
        -------
        list
        """
        return self._recipe_for(getattr(self, "detect_", self.detect))

    def prepare(self, images: Any) -> Array:
        """Read images as this model does; before `fit`, as `fit` would.

        Parameters
        ----------
        images : image, sequence of images, rows or Faces

        Returns
        -------
        ndarray of shape (n, height, width) or (n, d)
            What the first step gets.
        """
        images = described(self, images)
        if not self.__sklearn_is_fitted__():
            return training_images(images, self.size, self.crop, self.detect)
        self._check_columns(images)
        peak = self._roster.records.peak
        X = probe_images(images, self.input_shape_, self.crop_, self.detect_, peak)
        self._check_input(X.shape)
        check_scale(X, peak)
        return X.reshape(len(X), *self.input_shape_)

    def fit(self, images: Any, labels: Any = None) -> Self:
        """Enrol these images and no others, learn the steps, and calibrate the threshold.

        Parameters
        ----------
        images : sequence of images, rows or Faces
        labels : label or array of shape (n,), optional
            The person in each image, or in all of them. `Faces` bring their own.

        Returns
        -------
        self
        """
        # Faces that are cut already have settled which detector True stands for.
        brought = getattr(images, "detect", False)
        detect = choose_detector(
            brought if brought and self.detect is True else self.detect or brought
        )
        steps, needs_calibration = self._recipe_for(detect), self._rate() is not None
        X = training_images(
            described(self, images), self.size, self.crop, self.detect and detect, labels
        )
        roster = enrolment.begin(
            steps, X, as_labels(labels_of(images, labels, len(X)), len(X)), needs_calibration
        )
        roster.settle(needs_calibration)
        return self._adopt(
            X.shape[1:],
            _roster=roster,
            crop_=self.crop or getattr(images, "crop", None),
            detect_=detect,
        )

    def enroll(self, images: Any, labels: Any = None) -> Self:
        """Add images of new or known people. The next question pays for one refit.

        Parameters
        ----------
        images : image, sequence of images, rows or Faces
        labels : label or array of shape (n,), optional
            One label may stand for all the images.

        Returns
        -------
        self
        """
        self._check_fitted()
        X = self.prepare(images)
        added = enrolment.describe(
            self._roster.fixed, X, as_labels(labels_of(images, labels, len(X)), len(X))
        )
        with _CHANGING:
            self._roster = enrolment.extend(self._roster, added, self._rate() is not None)
        return self

    def remove(self, label: Any) -> Self:
        """Erase a person: the model, and its file, become those of one that never held them.

        Parameters
        ----------
        label : int or str

        Returns
        -------
        self

        Warns
        -----
        UserWarning
            If the model's axes came without their images, from OpenCV or from a format-1 file.
        """
        with _CHANGING:
            roster = self._fitted().without(label)
            enrolment.report_lasting_axes(roster, self.recipe(), label)
            steps = self.steps and type(self.steps)(without_name(self.steps, label))  # type: ignore[call-arg]
            vars(self).update(_roster=roster, steps=steps)
        return self

    def transform(self, images: Any) -> Array:
        """The vectors that the classifier sees.

        Parameters
        ----------
        images : image, sequence of images, rows or Faces

        Returns
        -------
        ndarray of shape (n, k)
        """
        return self._fitted().vectors(self._probes(images)[0])

    def predict(self, images: Any) -> Array:
        """Closed set: the best enrolled person for each image, however far.

        Parameters
        ----------
        images : image, sequence of images, rows or Faces

        Returns
        -------
        ndarray of shape (n,)
        """
        roster = self._peopled()
        return ranking.predict(roster, roster.vectors(self._probes(images)[0]))

    def decision_function(self, images: Any) -> Array:
        """A score for each person, higher for the nearer, for scikit-learn's scorers.

        Parameters
        ----------
        images : image, sequence of images, rows or Faces

        Returns
        -------
        ndarray of shape (n, people)
            In the order of `classes_`: the classifier's own score, or minus the distance. For two
            people it has shape (n,) and is positive for the second, as scikit-learn requires.
        """
        roster = self._peopled()
        scores = ranking.scores(roster, roster.vectors(self._probes(images)[0]))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(self, images: Any, labels: Any = None, sample_weight: Any = None) -> float:
        """The share of the images that `predict` names correctly.

        Parameters
        ----------
        images : sequence of images, rows or Faces
        labels : array of shape (n,), optional
        sample_weight : array of shape (n,), optional

        Returns
        -------
        float
        """
        return super().score(images, labels_of(images, labels), sample_weight)

    def rank(self, images: Any, top: int | None = None) -> Ranking:
        """The candidates of `identify` as arrays, with no threshold.

        Parameters
        ----------
        images : image, sequence of images, rows or Faces
        top : int, optional
            How many people; by default all.

        Returns
        -------
        people : ndarray of shape (n, top)
            Indices into `classes_`, led by the choice of `predict`.
        distances : ndarray of shape (n, top)
            To each one's nearest template.
        """
        roster = self._peopled()
        top = len(roster.records.people) if top is None else check_integer("top", top)
        return ranking.rank(roster, roster.vectors(self._probes(images)[0]), top)[0]

    def identify(self, images: Any, top: int = 1) -> list[Match]:
        """Open set: name each image, or call it a stranger.

        Parameters
        ----------
        images : image, sequence of images, rows or Faces
        top : int, default 1
            List up to this many distinct people as candidates.

        Returns
        -------
        list of Match
            With `detect`, for each photo's main face. A photo that shows none gets no label, no
            `face` and no candidates.
        """
        top = check_integer("top", top)
        if isinstance(images, list) and not images:  # such as the crops of a frame with no face
            return self._open_set().identify(np.empty(0), top)
        X, faces = self._probes(images, all_needed=False)
        matches = self._open_set().identify(X, top)
        if faces is None:
            return matches
        found = iter(matches)
        return [Match(*next(found), face) if face else Match(None, inf, []) for face in faces]

    def identify_all(self, photo: ImageLike, top: int = 1) -> list[Match]:
        """Open set: name every face in one photo. The model must have `detect` set.

        Parameters
        ----------
        photo : image
        top : int, default 1
            List up to this many distinct people as candidates for each face.

        Returns
        -------
        list of Match
            One for each face, with its `face`; the main one first.
        """
        top, finder = check_integer("top", top), self._finder()
        if finder is None:
            raise ValueError("This model takes cropped faces; fit it with detect=True for photos.")
        found = finder.faces(one_picture(photo), everyone=True)
        matches = self._open_set().identify(finder.stacked([each.image for each in found]), top)
        return [Match(*match, each.face) for match, each in zip(matches, found, strict=True)]

    def verify(self, images: Any, label: Any) -> Array:
        """Whether each image is one given person. A single claim allows a wider threshold.

        Parameters
        ----------
        images : image, sequence of images, rows or Faces
        label : int or str
            Who they claim to be.

        Returns
        -------
        ndarray of shape (n,), bool
        """
        X, faces = self._probes(images, all_needed=False)
        accepted = np.ones(len(X), bool) if faces is None else np.array(list(map(bool, faces)))
        accepted[accepted] = self._open_set().verify(X, label)
        return accepted

    def _probes(
        self, images: Any, all_needed: bool = True
    ) -> tuple[Array, list[Face | None] | None]:
        """Unlike a photo to enrol, a probe may have a rival to its main face."""
        finder = self._finder()
        if finder is None:
            return self.prepare(images), None
        return main_faces(images, finder, all_needed=all_needed)

    def _finder(self) -> Finder | None:
        self._check_fitted()
        return Finder.of(self.detect_, self.input_shape_, self.crop_) if self.detect_ else None

    def _open_set(self) -> OpenSet:
        return OpenSet(self._fitted(), self._rate(), self.threshold)

    def _recipe_for(self, detect: Detect) -> list[Any]:
        self._rate()  # so that a bad one is found before any work is done
        return check_recipe(default_steps(detect) if self.steps is None else self.steps)

    def _count_out(self) -> int:
        return self.gallery_.n_features_in_

    @property
    def _state(self) -> dict[str, Any]:
        return storage.packed(self._roster, self._rate() is not None)

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        return {"_roster": storage.unpacked(fitted.pop("_state"))} if "_state" in fitted else {}

    def _named_steps(self) -> dict[str, Estimator]:
        detect = getattr(self, "detect_", self.detect)
        steps = default_steps(detect) if self.steps is None else self.steps
        listed = steps if isinstance(steps, (list, tuple)) else []
        return name_steps([step for step in listed if hasattr(step, "get_params")])

    def _step_to_change(self, name: str) -> Estimator:
        self.steps = clone(self.recipe())  # the user's own objects stay as they are
        return self._named_steps()[name]

    def _fitted(self) -> Roster:
        self._check_fitted()
        return self._roster

    def _peopled(self) -> Roster:
        if not len(self._fitted().records):
            raise ValueError("The model holds 0 templates, as everyone was removed; enrol someone.")
        return self._roster

    def _rate(self) -> float | None:
        return rate_in_force(self.false_accept_rate, self.threshold)
