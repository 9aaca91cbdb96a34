"""The library's own errors and warnings."""

import sys
import warnings
from functools import cache, partial
from itertools import takewhile
from traceback import walk_stack
from typing import Any, NamedTuple, Self, TypeVar

_Class = TypeVar("_Class", bound=type[Exception])


class Option(NamedTuple):
    """An argument that a message mentions, which each interface spells in its own way."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        return f"{self.name}={'' if self.value is None else repr(self.value)}"


class InPython(str):
    """Advice that only a Python program can follow, and that other interfaces leave out."""


class Reason(str):
    """A message that keeps its kind and its parts, so that nobody has to parse its English."""

    kind: str
    parts: tuple[str | Option, ...]

    def __new__(cls, kind: str, *parts: str | Option) -> Self:
        self = super().__new__(cls, "".join(map(str, parts)))
        self.kind, self.parts = kind, parts
        return self

    @classmethod
    def of(cls, error: OSError) -> Self:
        """Why the system could not read a file."""
        kind = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
        return cls(kind, error.strerror or str(error))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.kind, *self.parts

    def __str__(self) -> Self:
        """So that `str(error)` keeps the facts too."""
        return self

    @property
    def option(self) -> str | None:
        """The name of the first argument that the message mentions."""
        names = (
            part.name if isinstance(part, Option) else getattr(part, "option", None)
            for part in self.parts
        )
        return next(filter(None, names), None)


class InputError(ValueError):
    """An image, a file or a set of faces cannot be used.

    Attributes
    ----------
    path : str or None
        The file or folder at fault. An image in memory is named by its place, as "image 3".
    kind : str
        A word for the cause, such as "damaged", "too_large" or "ambiguous_labels".
    option : str or None
        The argument that helps, such as "size" or "pattern".
    reason : str
        The cause and the remedy, without the path.

    Examples
    --------
    >>> import facecore as fc
    >>> try:
    ...     fc.read_images(b"some text")
    ... except fc.InputError as error:
    ...     print(error.path, "/", error.kind)
    image 0 / not_an_image
    """

    def __init__(self, kind: str, *parts: str | Option, path: object = None) -> None:
        self.kind, self.reason = kind, Reason(kind, *parts)
        self.path, self.option = None if path is None else str(path), self.reason.option
        opening = "" if path is None else f"Cannot use {path}: "
        super().__init__(Reason(kind, opening, self.reason))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), path=self.path), (self.kind, *self.reason.parts)

    def at(self, path: object) -> Self:
        """Make the same error about another file.

        Parameters
        ----------
        path : str or path
            The file to name.

        Returns
        -------
        InputError
            A new error.
        """
        return type(self)(self.kind, *self.reason.parts, path=path)


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`.

    Examples
    --------
    >>> import facecore as fc
    >>> try:
    ...     fc.PCA().transform([[1, 2]])
    ... except fc.NotFittedError as error:
    ...     print(error)
    This PCA is not fitted yet; call fit first.
    """


class ConvergenceWarning(UserWarning):
    """A solver stopped before it met its tolerance.

    Examples
    --------
    >>> import facecore as fc
    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     svc = fc.SVC(max_iter=1).fit([[0], [1], [2], [3]], [0, 1, 0, 1])
    >>> issubclass(caught[0].category, fc.ConvergenceWarning)
    True
    """


class CalibrationWarning(UserWarning):
    """A recognizer was given pictures that no threshold can judge: blanks, or one under two names.

    Examples
    --------
    >>> import warnings
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=3, shots=2)
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     _ = fc.Recognizer().fit(faces).enroll(faces.images[0], "someone else")
    >>> caught[0].category is fc.CalibrationWarning
    True
    """


class DataConversionWarning(UserWarning):
    """Input was reshaped to what was expected."""


def shared_with_sklearn(own: _Class) -> _Class:
    """`own`, made an instance of scikit-learn's class of that name too, if that is in use."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), own.__name__, None)
    return own if theirs is None else _join(own.__name__, theirs)


def warn(message: str, category: type[Warning]) -> None:
    """From the user's own line, since Python shows a warning once for each line."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    ours = takewhile(lambda name: name.startswith("facecore."), modules)
    warnings.warn(message, shared_with_sklearn(category), stacklevel=1 + len(list(ours)))


@cache
def _join(name: str, theirs: type) -> Any:
    own = globals()[name]
    return type(name, (own, theirs), {"__reduce__": lambda self: (own, self.args)})
