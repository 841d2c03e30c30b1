"""Tells a person's text beside a diff, such as the rest of a plan, from what the tools that make diffs write there."""

import re
from collections.abc import Iterable
from itertools import takewhile

from council.workspace.diff_syntax import COMMIT

DIFF_START = ("diff --git ", "diff --cc ", "diff --combined ", "+++ ", "@@ -", "Binary files ")
NOTICES = (
    "Only in ",
    "Binary file",
    "Common subdirectories: ",
    "File",
    "diff -r ",
    "Submodule ",
    "  > ",
    "  < ",
    "Symbolic links ",
)
_MESSAGE = re.compile(rf"{COMMIT.pattern}|(?:From|Subject|Received|Delivered-To|changeset|Property changes on): ")
_TOOLS_LINE = re.compile(
    r"[!-~\t]*\Z"  # a rule, a list of names, or a binary patch
    r"| .{1,500} \| +(?:\d|Bin)| (?:create|delete) mode | mode change | rename | copy |:\d{6} |[\d-]+\t[\d-]+\t"
    r"|diff -|Index: |=== "
)
_CAPTION, _DESCRIPTION = 200, 500
"""The characters that may stand before each file, and in longer passages altogether."""


def has_text_of_its_own(gaps: Iterable[list[str]]) -> bool:
    size = 0
    for gap in gaps:
        lines = list(takewhile(lambda line: not _MESSAGE.match(line), gap))
        if any(line.startswith("@@ -") for line in lines):  # a second diff, in a fence
            return True
        written = sum(len(line) for line in lines if not (line.startswith(NOTICES) or _TOOLS_LINE.match(line)))
        size += written if written > _CAPTION else 0
    return size > _DESCRIPTION
