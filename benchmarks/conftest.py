"""Gives `measure.py` the cases of one suite, for the contenders of one library."""

import re
from importlib import import_module

from benchmarks.case import library_of


def selected_cases(suite, seed, pattern):
    cases = import_module(f"benchmarks.{suite}").cases(seed)
    return [case for case in cases if re.search(pattern, case.name)]


def pytest_addoption(parser):
    parser.addoption("--suite", default="targets")
    parser.addoption("--seed", type=int, default=0)
    parser.addoption("--only", default="")
    parser.addoption("--without", default="^$")
    parser.addoption("--library", default="facecore")
    parser.addoption("--answers", help="a folder for each contender's answer")


def pytest_generate_tests(metafunc):
    option = metafunc.config.option
    pairs = [
        (case, contender)
        for case in selected_cases(option.suite, option.seed, option.only)
        for contender in case.operation.contenders
        if library_of(contender) == option.library and not re.search(option.without, contender)
    ]
    metafunc.parametrize(("case", "contender"), pairs, ids=[f"{c.name}, {n}" for c, n in pairs])
