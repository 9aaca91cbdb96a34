"""An estimator's parameters and fitted state, by scikit-learn's conventions but without it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import copy, deepcopy
from functools import wraps
from math import prod
from os import PathLike
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore.core import frames, model_file, routing
from facecore.core.columns import are_names, check_columns, columns_of
from facecore.core.errors import NotFittedError, shared_with_sklearn
from facecore.core.validation import (
    Array,
    as_numbers,
    check_finite,
    check_shape,
    flattened,
    native,
)


def _noting_columns(fit: Callable[..., Any]) -> Callable[..., Any]:
    """`fit`, which afterwards notes the column labels of the data frame that it was given."""
    samples_name = [*inspect.signature(fit).parameters, "X"][1]

    @wraps(fit)
    def noting(self: "Estimator", *arguments: Any, **keywords: Any) -> Any:
        continues = fit.__name__ == "partial_fit" and self.__sklearn_is_fitted__()
        columns = columns_of(arguments[0] if arguments else keywords.get(samples_name))
        result = fit(self, *arguments, **keywords)
        if not continues:
            self._columns = columns
        return result

    return noting


class Estimator:
    """The constructor only stores its arguments; `fit` checks them and learns the rest."""

    # What a model file holds of a fitted model; see `model_file.check_fields`.
    _saved: ClassVar[Mapping[str, str]] = {}
    _defaults: ClassVar[Mapping[str, Any]] = {}

    input_shape_: tuple[int, ...]
    n_features_in_: int
    _columns: Array | None = None
    _container: str | None = None  # from `set_output`
    _requests: routing.Requests = MappingProxyType({})  # from `set_fit_request` and its like
    _is_fixed = False  # see steps.py

    def __init_subclass__(cls) -> None:
        parameters = inspect.signature(cls).parameters
        cls._defaults = {name: parameter.default for name, parameter in parameters.items()}
        if cls.__module__.startswith("facecore."):
            model_file.CLASSES[cls.__name__] = cls
            for name in vars(cls).keys() & {"fit", "fit_transform", "partial_fit"}:
                setattr(cls, name, _noting_columns(vars(cls)[name]))
        if hasattr(cls, "set_output"):
            for name in vars(cls).keys() & {"transform", "fit_transform"}:
                setattr(cls, name, frames.framing(vars(cls)[name]))

    @property
    def feature_names_in_(self) -> Array:
        """The column names of the data frame given to `fit`; absent after any other input."""
        if self._columns is None or not are_names(self._columns):
            raise AttributeError(f"This {type(self).__name__} was not fitted on named columns.")
        return self._columns

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the constructor's arguments.

        Parameters
        ----------
        deep : bool, default True
            Also give those of any steps, as `step__name`.

        Returns
        -------
        dict
            The values by name.

        Examples
        --------
        >>> import facecore as fc
        >>> fc.eigenfaces(40).get_params()["pca__n_components"]
        40
        """
        params = {name: getattr(self, name) for name in self._defaults}
        for prefix, step in self._named_steps().items() if deep else ():
            params |= {f"{prefix}__{name}": value for name, value in step.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters, which take effect at the next `fit`.

        Parameters
        ----------
        **params
            New values, under the names that `get_params` gives.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import facecore as fc
        >>> fc.PCA().set_params(whiten=True)
        PCA(whiten=True)
        """
        for name in sorted(params, key=lambda name: "__" in name):
            prefix, _, rest = name.partition("__")
            if name in self._defaults:
                setattr(self, name, params[name])
            elif name in self.get_params():
                self._step_to_change(prefix).set_params(**{rest: params[name]})
            else:
                raise ValueError(
                    f"{type(self).__name__} has no parameter {name!r}. "
                    f"It has: {', '.join(self.get_params())}."
                )
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to a file, atomically. `fc.load` reads it back.

        Parameters
        ----------
        path : str or path
            Exactly where to write; no suffix is added.

        Examples
        --------
        >>> import facecore as fc
        >>> fc.PCA(1).fit([[0, 0], [3, 4]]).save("pca.npz")
        >>> fc.load("pca.npz")
        PCA(n_components=1)
        """
        self._check_fitted()
        model_file.save(self, path)

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn which methods want `sample_weight` passed on to them.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            What `set_fit_request` and `set_score_request` have asked for.
        """
        return routing.for_sklearn(self, self._requests)

    def _request_metadata(self, method: str, aliases: Mapping[str, Any]) -> Self:
        self._requests = {**self._requests, **routing.checked(self, method, aliases)}
        return self

    def __repr__(self) -> str:
        changed = (
            f"{name}={getattr(self, name)!r}"
            for name, default in self._defaults.items()
            if repr(getattr(self, name)) != repr(default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return "input_shape_" in vars(self)

    def __sklearn_clone__(self) -> Self:
        twin = type(self)(**{name: clone(value) for name, value in self.get_params(False).items()})
        for name in vars(self).keys() & {"_container", "_requests"}:
            setattr(twin, name, getattr(self, name))
        return twin

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=False), input_tags=InputTags(three_d_array=True))

    def _named_steps(self) -> dict[str, "Estimator"]:
        return {}

    def _step_to_change(self, name: str) -> "Estimator":
        return self._named_steps()[name]

    def _adopt(self, input_shape: tuple[int, ...], **fitted: Any) -> Self:
        """Replace the fitted state in one step, so that a failed fit leaves the old one whole."""
        fitted |= {"input_shape_": input_shape, "n_features_in_": prod(input_shape)}
        derived = self._derive(fitted)
        vars(self).update(fitted | derived)
        return self

    def _fitted_copy(self, **changes: Any) -> Self:
        """A model with this one's fitted arrays, but for `changes`."""
        fitted = {name: getattr(self, name) for name in self._saved} | changes
        return self.__sklearn_clone__()._adopt(self.input_shape_, _columns=self._columns, **fitted)

    def _without_columns(self) -> Self:
        """A twin that takes plain arrays in silence, for input that has been checked already."""
        twin = copy(self)
        twin._columns = None
        return twin

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        """The attributes that follow from the saved ones, which may come from a damaged file."""
        return {}

    @staticmethod
    def _from_format_1(params: dict[str, Any], fitted: dict[str, Any]) -> dict[str, Any]:
        """What is saved today, given what a format-1 file holds."""
        return fitted

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise shared_with_sklearn(NotFittedError)(
                f"This {type(self).__name__} is not fitted yet; call fit first."
            )

    def _check_columns(self, X: Any) -> None:
        """Call this with what the user passed, before it becomes an array."""
        self._check_fitted()
        check_columns(columns_of(X), self._columns, type(self).__name__)

    def _check_input(self, shape: tuple[int, ...]) -> None:
        """Rows fit any model of as many features; images must also have its shape."""
        self._check_fitted()
        check_shape(shape)
        name, expected = type(self).__name__, self.input_shape_
        if len(shape) == 3 and len(expected) == 2 and shape[1:] != expected:
            if shape[:2] == expected and shape[2] <= 4:
                raise ValueError(f"X has shape {shape}. For one colour image, pass image[None].")
            raise ValueError(
                f"The images are {shape[1]} x {shape[2]} (height x width), but {name} was fitted "
                f"on {expected[0]} x {expected[1]}. Resize or transpose them."
            )
        if prod(shape[1:]) != self.n_features_in_:
            hint = " For a single image, pass image[None]." if shape == expected else ""
            raise ValueError(
                f"X has {prod(shape[1:])} features, but {name} is expecting "
                f"{self.n_features_in_} features as input.{hint}"
            )

    def _matrix(self, X: ArrayLike) -> Array:
        """Input to a fitted model as rows, in any type and layout."""
        # For one plain row, the checks would be a quarter of a search among 1,000 templates.
        if (
            type(X) is np.ndarray
            and X.shape == (1, vars(self).get("n_features_in_"))
            and X.dtype.isbuiltin == 1
            and X.dtype.kind in "uf"
            and self._columns is None
        ):
            return X
        self._check_columns(X)
        array = as_numbers(X)
        self._check_input(array.shape)
        return flattened(array)

    def _rows(self, X: ArrayLike) -> Array:
        return check_finite(native(self._matrix(X)))


def training_rows(X: ArrayLike) -> tuple[Array, tuple[int, ...]]:
    """`X` as native, finite rows, and the shape of one sample."""
    array = as_numbers(X)
    check_shape(array.shape)
    return check_finite(flattened(native(array))), array.shape[1:]


def clone(value: Any) -> Any:
    """An unfitted copy of an estimator or a list of them; any other value as it is."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, (list, tuple)):
        rebuild = getattr(value, "_make", type(value))  # a named tuple takes its fields one by one
        return rebuild(map(clone, value))
    if hasattr(value, "__sklearn_clone__"):
        return value.__sklearn_clone__()
    is_step = hasattr(value, "fit") and (hasattr(value, "transform") or hasattr(value, "predict"))
    return deepcopy(value) if is_step else value  # a user's own, which must never be changed


def name_steps(steps: Sequence[Any]) -> dict[str, Any]:
    """Each step under its class's name in lower case; repeats are pca_1, pca_2, and so on."""
    names = [type(step).__name__.lower() for step in steps]
    return {
        name if names.count(name) == 1 else f"{name}_{names[: index + 1].count(name)}": step
        for index, (name, step) in enumerate(zip(names, steps, strict=True))
    }
