"""A step that keeps what it has learned."""

from typing import TYPE_CHECKING, Any, Self

from numpy.typing import ArrayLike

from facecore.core.errors import NotFittedError
from facecore.core.steps import transformed
from facecore.core.transformer import Transformer
from facecore.core.validation import Array, as_numbers, check_shape


class Frozen(Transformer):
    """A fitted step that is never fitted again.

    In a `Recognizer` its axes stay as they are whoever comes or goes, so enrolling costs only a
    projection. It is saved with the model. Fit it on other people than those you enrol: what it
    has learned from someone is not erased by `Recognizer.remove`.

    Parameters
    ----------
    step : transformer
        Anything fitted that has `transform`. Its fitted attributes can be read from the `Frozen`.

    Attributes
    ----------
    input_shape_ : tuple of int
        The shape of one sample, once `fit` has seen some. `transform` does not need that.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=20, shots=4, size=(28, 24))
    >>> axes = fc.PCA(20).fit(faces.images[:60])
    >>> model = fc.Recognizer([fc.Frozen(axes), fc.NearestTemplate()]).fit(faces[60:76])
    >>> model.enroll(faces[76:]).named_steps_["pca"].n_samples_
    60
    """

    _is_fixed = True

    def __init__(self, step: Any) -> None:
        self.step = step

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn nothing, but check that the step is fitted and takes such samples.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
        y : ignored

        Returns
        -------
        self
        """
        samples = as_numbers(X)
        check_shape(samples.shape)
        self.transform(samples[:1])
        return self._adopt(samples.shape[1:])

    def transform(self, X: ArrayLike) -> Array:
        """The step's own `transform`.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)

        Returns
        -------
        ndarray
        """
        if isinstance(self.step, type) or not hasattr(self.step, "transform"):
            raise TypeError(f"Frozen needs a fitted step with transform, not {self.step!r}.")
        try:
            return transformed(self.step, as_numbers(X))
        except NotFittedError as error:
            raise type(error)(f"Fit the {type(self.step).__name__} before freezing it.") from error

    def without(self, label: Any) -> "Frozen":
        """A copy with the same axes, in which the step no longer holds this name.

        Parameters
        ----------
        label : int or str

        Returns
        -------
        Frozen
        """
        copy = Frozen(self.step.without(label) if hasattr(self.step, "without") else self.step)
        return copy._adopt(self.input_shape_) if self.__sklearn_is_fitted__() else copy

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.step)

    if not TYPE_CHECKING:  # which would otherwise accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or not name.endswith("_"):
                raise AttributeError(f"'Frozen' object has no attribute {name!r}")
            return getattr(self.step, name)


def thawed(step: Any) -> Any:
    """The step inside a `Frozen`; any other as it is."""
    return step.step if isinstance(step, Frozen) else step
