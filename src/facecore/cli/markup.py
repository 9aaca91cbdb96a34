"""Tables for a paper, in Markdown or LaTeX. Each takes columns of text, headed by their names."""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

Columns: TypeAlias = Sequence[Sequence[str]]

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&$!#@:]")
_LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}
# A row that began with a bare [ or * would be read as an argument of the \\ before it.
_LATEX = str.maketrans(
    _LATEX_WORDS
    | {each: "\\" + each for each in "&%$#_{}"}
    | {each: f"{{{each}}}" for each in "[*"}
)


def markdown(columns: Columns, to_right: Sequence[bool]) -> list[str]:
    head, *body = _rows(columns, lambda text: _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text))
    rule = ["---:" if is_right else "---" for is_right in to_right]
    return [f"| {' | '.join(row)} |" for row in (head, rule, *body)]


def latex(columns: Columns, to_right: Sequence[bool]) -> list[str]:
    # Two hyphens would become a dash.
    rows = _rows(columns, lambda text: re.sub("-(?=-)", "-{}", text.translate(_LATEX)))
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    sides = "".join("r" if is_right else "l" for is_right in to_right)
    rule = r"\hline"
    return [rf"\begin{{tabular}}{{{sides}}}", rule, head, rule, *body, rule, r"\end{tabular}"]


WRITERS = {"markdown": markdown, "latex": latex}


def _rows(columns: Columns, escape: Callable[[str], str]) -> list[list[str]]:
    return [list(map(escape, row)) for row in zip(*columns, strict=True)]
