"""Outside text is data: it is fenced so that nothing inside can close the fence."""

import re
from collections.abc import Iterable

from council.domain.base import digest

_CODE_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")


def fenced(label: str, text: str) -> str:
    """The tag is named after the text's own hash, which the text cannot contain. The text stays verbatim."""
    tag = f"material-{digest(label, text, length=8)}"
    source = " ".join(label.replace('"', "'").replace("<", "(").replace(">", ")").split())
    body = text.removesuffix("\n")
    return f'<{tag} source="{source}">\n{body}\n</{tag}>'


def code_block(text: str, language: str = "") -> str:
    """In Markdown, between more backticks than it holds in a row."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def outside_code(lines: Iterable[str]) -> tuple[list[int], str]:
    """Which lines of Markdown are outside its code blocks, and the fence that is still open at the end."""
    outside, fence = [], ""
    for at, line in enumerate(lines):
        found = _CODE_FENCE.match(line)
        if fence:
            fence = "" if found and found[1].startswith(fence) and line.strip() == found[1] else fence
        elif found:
            fence = found[1]
        else:
            outside.append(at)
    return outside, fence
