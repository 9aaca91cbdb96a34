"""The library's own errors and warnings."""

import sys
import warnings
from functools import cache
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type[Exception])


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`."""


class ConvergenceWarning(UserWarning):
    """A solver stopped before it met its tolerance."""


class CalibrationWarning(UserWarning):
    """There were too few people to calibrate a recognizer's threshold."""


class DataConversionWarning(UserWarning):
    """Input was reshaped to what was expected."""


def shared_with_sklearn(own: _Class) -> _Class:
    """`own`, made an instance of scikit-learn's class of that name too, if that is in use."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), own.__name__, None)
    return own if theirs is None else _join(own.__name__, theirs)


def warn(message: str, category: type[Warning]) -> None:
    warnings.warn(message, shared_with_sklearn(category), stacklevel=3)


@cache
def _join(name: str, theirs: type) -> Any:
    own = globals()[name]
    return type(name, (own, theirs), {"__reduce__": lambda self: (own, self.args)})
