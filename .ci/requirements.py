"""Prints requirements from pyproject.toml, one a line: `requirements.py [--floors] GROUP...`.

A group is `build`, `project` or an extra. With --floors, each is held to its lowest release.
"""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))
groups = {
    "build": settings["build-system"]["requires"],
    "project": settings["project"]["dependencies"],
    **settings["project"]["optional-dependencies"],
}
floors = "--floors" in sys.argv


def requirements(group):
    for requirement in groups[group]:
        if requirement.startswith("facecore["):
            for extra in requirement.removeprefix("facecore[").removesuffix("]").split(","):
                yield from requirements(extra.strip())
        elif floors and ">=" not in requirement:
            sys.exit(f"{requirement} has no lower bound in pyproject.toml.")
        else:
            yield requirement.replace(">=", "==") if floors else requirement


print(*(each for name in sys.argv[1:] if name in groups for each in requirements(name)), sep="\n")
