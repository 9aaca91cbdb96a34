"""Results as data frames, where scikit-learn's `set_output` or `set_config` asks for them."""

import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import numpy as np

CONTAINERS = ("default", "pandas", "polars")


def framing(transform: Callable[..., Any]) -> Callable[..., Any]:
    """`transform`, whose rows come in the container that the model or scikit-learn is set to."""

    @wraps(transform)
    def framed(self: Any, *arguments: Any, **keywords: Any) -> Any:
        result = transform(self, *arguments, **keywords)
        container = self._container or _global_container()
        # A frame has no room for images, and would compute a Dask array.
        if container == "default" or not isinstance(result, np.ndarray) or result.ndim != 2:
            return result
        # The setting is for the user's eyes: between facecore's own steps, rows stay arrays.
        if sys._getframe().f_back and _is_own(sys._getframe(1).f_globals.get("__name__", "")):
            return result
        names = self._names_out(result.shape[1], None)
        if container == "polars":
            return import_module("polars").DataFrame(result, names.tolist(), orient="row")
        pandas = import_module("pandas")
        X = arguments[0] if arguments else keywords.get("X")
        index = X.index if isinstance(X, pandas.DataFrame | pandas.Series) else None
        return pandas.DataFrame(result, index, names, copy=False)

    return framed


def _global_container() -> str:
    get_config = getattr(sys.modules.get("sklearn"), "get_config", None)
    return get_config()["transform_output"] if get_config else "default"


def _is_own(module: str) -> bool:
    return module.startswith("facecore.")
