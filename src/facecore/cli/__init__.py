"""The `facecore` command."""

from facecore.cli.program import main

__all__ = ["main"]
