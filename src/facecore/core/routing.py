"""scikit-learn's metadata routing: which extra arguments a method wants a pipeline to pass on."""

import inspect
from collections.abc import Mapping
from typing import Any, TypeAlias

Requests: TypeAlias = Mapping[tuple[str, str], bool | str | None]  # by method and argument

_METHODS = ("fit", "score")
_METADATA = ("sample_weight",)


def defaults(model: Any) -> Requests:
    """None makes it an error to pass weights without saying whether they are wanted."""
    return {
        (method, name): None
        for method in _METHODS
        if hasattr(model, method)
        for name in _METADATA
        if name in inspect.signature(getattr(model, method)).parameters
    }


def checked(model: Any, method: str, aliases: Mapping[str, Any]) -> Requests:
    from sklearn import get_config

    if not get_config()["enable_metadata_routing"]:
        raise RuntimeError(
            f"set_{method}_request is only available when metadata routing is enabled. "
            "Call sklearn.set_config(enable_metadata_routing=True) first."
        )
    requests = {(method, name): alias for name, alias in aliases.items()}
    for _, name in requests.keys() - defaults(model).keys():
        raise TypeError(f"{type(model).__name__}.{method} takes no {name!r} that can be routed.")
    for_sklearn(model, requests)  # which checks the aliases
    return requests


def for_sklearn(model: Any, requests: Requests) -> Any:
    from sklearn.utils.metadata_routing import MetadataRequest

    routing = MetadataRequest(owner=type(model).__name__)
    for (method, name), alias in {**defaults(model), **requests}.items():
        getattr(routing, method).add_request(param=name, alias=alias)
    return routing
