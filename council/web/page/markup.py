"""Outside text as HTML that stays text: Markdown, diffs and quoted code."""

import re
from functools import lru_cache
from typing import NamedTuple

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markupsafe import Markup

from council.domain.change import hunk_ranges
from council.domain.findings import Finding
from council.render.markdown import named, printable

_MARKDOWN = MarkdownIt("js-default").disable("image")
_BLOCKS = {"p", "blockquote", "pre", "hr", "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"}
_CLEANER = nh3.Cleaner(
    tags=_BLOCKS | {"h3", "h4", "h5", "h6", "a", "br", "code", "em", "s", "strong"},
    attributes={"a": {"href"}, "ol": {"start"}, "*": set()},
    set_tag_attribute_values={"table": {"tabindex": "0"}},  # a wide one scrolls, also by keyboard
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    link_rel="noopener noreferrer nofollow",
)
_INVISIBLE = re.compile("[\u061c\u200b-\u200f\u2060\ufeff]")
_NUMBERED = re.compile(r"(.) *(\d+) ?(.*)")


class ShownLine(NamedTuple):
    kind: str
    number: int | str
    mark: str
    text: str


def _keep_underscores(state: StateCore) -> None:
    """Around code, `__init__` is a name far more often than it is emphasis."""
    for token in (child for block in state.tokens for child in block.children or ()):
        if token.markup in ("_", "__") and token.nesting:
            token.type, token.content, token.nesting = "text", token.markup, 0


_MARKDOWN.core.ruler.push("keep_underscores", _keep_underscores)


def unhidden(code: str) -> str:
    """Prose needs these characters to join and order its letters. In code they hide a difference."""
    return _INVISIBLE.sub(named, code)


@lru_cache(maxsize=4096)
def prose(text: str) -> Markup:
    """Its headings rank below the page's own."""
    tokens = _MARKDOWN.parse(printable(text))
    for token in tokens:
        if token.type.startswith("heading_"):
            token.tag = f"h{min(6, int(token.tag[1]) + 2)}"
    return Markup(_CLEANER.clean(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})))


@lru_cache(maxsize=4096)
def phrase(text: str) -> Markup:
    return Markup(_CLEANER.clean(_MARKDOWN.renderInline(printable(text))))


def log_prose(log: str) -> Markup:
    return prose(re.sub(r"\A---\n.*?\n---\n", "", log, flags=re.S))


def diff_lines(diff: str) -> list[ShownLine]:
    """A hunk's counts tell a removed `-- comment` from a file's header."""
    lines, old, new, left = [], 0, 0, 0
    for text in diff.removesuffix("\n").split("\n"):
        if hunk := hunk_ranges(text):
            (old, removed), (new, added) = hunk[0], hunk[-1]
            left = removed + added
        if hunk or left <= 0 or text.startswith("\\"):
            lines.append(ShownLine("header", "", "", text))
            continue
        kind = {"+": "added", "-": "removed"}.get(text[:1], "same")
        lines.append(ShownLine(kind, old if kind == "removed" else new, text[:1], text[1:]))
        old, new, left = old + (kind != "added"), new + (kind != "removed"), left - 1 - (kind == "same")
    return lines


def code_lines(finding: Finding) -> list[ShownLine]:
    """The quote among its neighbours, or alone where it was not found in the code."""
    rows = [row for row in map(_NUMBERED.fullmatch, finding.code.split("\n")) if row]
    if not rows:
        return [ShownLine("quoted", "", ">", text) for text in finding.quote.split("\n")]
    quoted = "removed" if finding.removed else "quoted"
    return [ShownLine("same" if row[1] == " " else quoted, row[2], row[1], row[3]) for row in rows]
