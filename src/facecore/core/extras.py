"""Imports of optional dependencies."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import `module`, or say how to install the extra that provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module}, from the '{extra}' extra. "
            f'In the facecore folder, run: pip install ".[{extra}]"'
        ) from error
