"""`help()` is the reference: every public name is documented, and every example runs."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest

import facecore as fc

PACKAGE = Path(fc.__file__).parent
# Under an editable install the files lie in the source tree, where pkgutil does not look.
MODULES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if ">>>" in path.read_text("utf-8")
)
EXAMPLES = [
    test
    for name in MODULES
    for test in doctest.DocTestFinder().find(importlib.import_module(name), globs={})
    if test.examples
]


@pytest.mark.parametrize("test", EXAMPLES, ids=lambda test: test.name)
def test_the_example_runs_as_written(test, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(test, out=report.append).failed, "".join(report)


def public():
    """Each public class and function, then each method and property where it is defined."""
    named = {name: getattr(fc, name) for name in fc.__all__}
    named |= {f"plot.{name}": getattr(fc.plot, name) for name in fc.plot.__all__}
    named = {name: each for name, each in named.items() if callable(each)}
    members = {}
    for owner in filter(inspect.isclass, named.values()):
        for name, member in inspect.getmembers_static(owner):
            member = getattr(member, "fget", getattr(member, "__func__", member))
            is_ours = inspect.isfunction(member) and member.__module__.startswith("facecore")
            if is_ours and not name.startswith("_"):
                is_property = isinstance(inspect.getattr_static(owner, name), property)
                members[member.__qualname__] = member, is_property
    return named, members


NAMED, MEMBERS = public()
METHODS = {name: member for name, (member, is_property) in MEMBERS.items() if not is_property}
CALLED = NAMED | METHODS
ESTIMATORS = [name for name, each in NAMED.items() if hasattr(each, "fit")]


def sections(thing):
    """The text under each numpydoc heading."""
    parts = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(thing.__doc__ or ""))
    return {"": parts[0]} | dict(zip(parts[1::2], parts[2::2], strict=True))


def entries(text):
    """The names that a section lists."""
    heads = (line.partition(" :")[0] for line in text.splitlines() if line[:1].strip())
    return {name.strip(" *") for head in heads for name in head.split(",")}


def arguments(thing):
    if inspect.isclass(thing) and issubclass(thing, BaseException):
        return set()
    names = inspect.signature(thing).parameters.keys() - {"self", "cls"}
    return {name for name in names if not name.startswith("_")}


def test_everything_public_has_a_summary():
    things = NAMED | {name: member for name, (member, _) in MEMBERS.items()}
    lacking = [name for name, each in things.items() if not sections(each)[""].strip()]
    assert not lacking, f"Lacking: {lacking}"


def test_every_argument_is_described():
    wrong = {}
    for name, each in CALLED.items():
        listed = entries(sections(each).get("Parameters", ""))
        # The fields of a result are its attributes.
        described = listed | entries(sections(each).get("Attributes", ""))
        if names := (arguments(each) - described) | (listed - arguments(each)):
            wrong[name] = sorted(names)
    assert not wrong, f"Undescribed, or described but absent: {wrong}"


def test_every_result_is_described():
    lacking = [
        name
        for name, each in CALLED.items()
        if inspect.isfunction(each)
        and each.__annotations__.get("return") not in (None, "None")
        and not sections(each).keys() & {"Returns", "Yields"}
    ]
    assert not lacking, f"Lacking: {lacking}"


def test_every_saved_attribute_is_described():
    lacking = {}
    for name in ESTIMATORS:
        saved = {each for each in getattr(NAMED[name], "_saved", ()) if not each.startswith("_")}
        if names := saved - entries(sections(NAMED[name]).get("Attributes", "")):
            lacking[name] = sorted(names)
    assert not lacking, f"Lacking: {lacking}"


def test_every_class_and_function_has_an_example():
    lacking = [name for name in NAMED if ">>>" not in sections(NAMED[name]).get("Examples", "")]
    assert not lacking, f"Lacking: {lacking}"


def test_the_search_reaches_every_kind_of_name():
    assert {"PCA", "plot.cmc", "PCA.fit", "Projection.transform"} <= CALLED.keys()
    assert "FLD.boundary_" in MEMBERS
    assert "facecore.estimators.pca.PCA" in [test.name for test in EXAMPLES]
