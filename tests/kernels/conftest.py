import pytest


@pytest.fixture(autouse=True, scope="module")
def _every_level(level):
    """Every kernel test runs at every instruction set."""
