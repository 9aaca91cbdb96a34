"""The Python examples of the README and the docs run, each page's in order."""

import re
from pathlib import Path

import pytest

import facecore as fc

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    page.name: code
    for page in PAGES
    if (code := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch, request):
    code = "".join(EXAMPLES[page])
    if "fetch_orl(" in re.sub("#.*", "", code):
        orl = request.getfixturevalue("orl")
        monkeypatch.setattr(fc, "fetch_orl", lambda: orl)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec(compile(code, page, "exec"), namespace)
    assert namespace["fc"] is fc


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in fc.__all__ if f"`{name}" not in reference] == []
