"""The council's section in a pull request's description. All else in it belongs to the author."""

import re

from council.domain.fences import outside_code
from council.hosts.errors import HostError
from council.hosts.harmless import harmless
from council.hosts.tracker import truncated

HEADING = "## Council review"
_END = "<!-- end of council review -->"
_LEAST_ROOM = 200
_ATTRIBUTION = re.compile(
    r"\W*(?:(?:generated|created|made|written|built) (?:with|by|using) .{0,40}"
    r"(?:\]\(https?:|claude|codex|copilot|cursor|gemini|devin|aider)|🤖|co-authored-by:|https://claude\.ai/code/)",
    re.I,
)


def without_section(body: str) -> str:
    before, after = _around(body)
    return "\n\n".join(filter(None, (before.strip(), after.strip()))).replace("\r\n", "\n")


def with_section(body: str, markdown: str, length: int) -> str:
    """`markdown` may come with the heading or without. Past `length` characters, the section is what gives way."""
    newline = "\r\n" if "\r\n" in body else "\n"
    before, after = (part.strip("\r\n") for part in _around(body))
    if fence := outside_code(before.split("\n"))[1]:
        before += newline + fence  # or the section would be shown as code, and not be found again
    text = harmless(markdown.replace("\r\n", "\n").strip().removeprefix(HEADING).strip())
    text = text.replace(HEADING, "Council review").replace("\n", newline)
    room = length - len(before + after + HEADING + _END) - 8 * len(newline)
    if room < min(len(text), _LEAST_ROOM):
        raise HostError("The pull request's description leaves no room for the review. Shorten it.")
    return (newline * 2).join(filter(None, (before, HEADING, truncated(text, room), _END, after)))


def _around(body: str) -> tuple[str, str]:
    """The author's text before and after the section, or the place for it."""
    lines = body.split("\n")
    visible = outside_code(lines)[0]
    start = next((at for at in visible if lines[at].rstrip() == HEADING), None)
    closing = _closing_line(lines, set(visible))
    if start is None:
        start = end = closing
    else:
        ends = (at + 1 for at in range(start, len(lines)) if lines[at].strip() == _END)
        headings = (at for at in visible if at > start and re.match(r"##? ", lines[at]))
        end = next(ends, None) or next(headings, max(closing, start + 1))
    return "\n".join(lines[:start]), "\n".join(lines[end:])


def _closing_line(lines: list[str], visible: set[int]) -> int:
    """Where a tool's attribution starts, with any rule above it; the end if there is none."""
    closing = len(lines)
    for at in reversed(range(len(lines))):
        line = lines[at].strip()
        is_rule = line == "---" and closing < len(lines) and at > 0 and not lines[at - 1].strip()
        if at in visible and (is_rule or _ATTRIBUTION.match(line[:200])):
            closing = at
        elif line:
            break
    return closing
