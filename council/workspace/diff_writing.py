"""Writes what the fixer did to masked text as a patch for the real file, and as a change to review."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from io import BytesIO

from council.domain.change import ChangedFile
from council.domain.errors import EditRefused
from council.domain.pack import MASK
from council.storage.text import decode
from council.workspace.file_before import rows_before
from council.workspace.secrets import mask, mask_file
from council.workspace.snapshot import lines_of

CONTEXT = 3


def patch_of(path: str, real: bytes, before: str, after: str) -> bytes:
    """`before` is the file `real` as seats saw it. The patch has the file's own bytes, and no masked line."""
    if mask_file(path, decode(real, bare_cr=False) or "") != before:
        raise EditRefused("the file on disk is not the one that was reviewed")
    if 0 in real:
        raise EditRefused("git cannot patch a file in that encoding")
    if mask(after) != after:
        raise EditRefused("it adds what looks like a secret")
    old, seen = _with_ends(real), lines_of(before)
    hunks = b"".join(_hunks(old, _edited(real, seen, lines_of(after)), {n for n, s in enumerate(seen) if MASK in s}))
    a, b = (_name(f"{side}/{path}") for side in "ab")
    return hunks and f"diff --git {a} {b}\n--- {a}\n+++ {b}\n".encode() + hunks


def changed_again(file: ChangedFile, before: str, after: str) -> ChangedFile:
    """The file's diff from the base to `after`, given that it led from there to `before`."""
    rows = lines_of(before)
    if not file.is_applied_to(rows):
        raise EditRefused("the working tree does not hold the reviewed change to that file")
    if (base := rows_before(file, rows)) is None:
        raise EditRefused("its diff is of a merge or of several commits; review the branch instead")
    diff = list(unified_diff(base, lines_of(after), lineterm=""))[2:]
    note = file.note if diff else "the fix undoes the change to this file"
    return file.model_copy(update={"hunks": mask("".join(f"{row}\n" for row in diff)), "note": note})


def _with_ends(data: bytes) -> list[bytes]:
    """Unlike `splitlines`, it ends no line at a bare CR."""
    return BytesIO(data).readlines()


def _edited(real: bytes, before: list[str], after: list[str]) -> list[bytes]:
    """Untouched lines keep their bytes. The file keeps its line ends, its BOM and its last newline or lack of one."""
    bom = BOM_UTF8 if real.startswith(BOM_UTF8) else b""
    old, end = _with_ends(real.removeprefix(bom)), b"\r\n" if real.count(b"\r\n") * 2 > real.count(b"\n") else b"\n"
    is_utf8 = real.decode(errors="replace").encode() == real
    new: list[bytes] = []
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
        written = after[new_start:new_stop]
        if tag != "equal" and not is_utf8 and not "".join(written).isascii():
            raise EditRefused("it writes letters beyond ASCII to a file that is not in UTF-8")
        new += old[start:stop] if tag == "equal" else [line.encode() + end for line in written]
    data = b"".join(line if line.endswith(b"\n") else line + end for line in new)
    return _with_ends(bom + (data if real.endswith(b"\n") else data.removesuffix(b"\n").removesuffix(b"\r")))


def _hunks(old: list[bytes], new: list[bytes], hidden: set[int]) -> Iterator[bytes]:
    """A hunk's context stops short of a hidden line."""
    runs: list[list[tuple[int, int, int, int]]] = []
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            continue
        # Git takes a hunk with no line after it for the end of the file.
        if not hidden.isdisjoint(range(start, stop + 1)):
            raise EditRefused("it touches a masked line, or the one above it")
        between = range(runs[-1][-1][1] if runs else 0, start)
        if not runs or len(between) > 2 * CONTEXT or not hidden.isdisjoint(between):
            runs.append([])
        runs[-1].append((start, stop, new_start, new_stop))
    for run in runs:
        first = max(0, run[0][0] - CONTEXT, *(n + 1 for n in hidden if n < run[0][0]))
        last = min(len(old), run[-1][1] + CONTEXT, *(n for n in hidden if n >= run[-1][1]))
        rows, at = list[bytes](), first
        for start, stop, new_start, new_stop in run:
            for mark, lines in ((b" ", old[at:start]), (b"-", old[start:stop]), (b"+", new[new_start:new_stop])):
                rows += [mark + line for line in lines]
            at = stop
        rows += [b" " + line for line in old[at:last]]
        new_first, length = first + run[0][2] - run[0][0], sum(not row.startswith(b"-") for row in rows)
        yield f"@@ -{first + (last > first)},{last - first} +{new_first + bool(length)},{length} @@\n".encode()
        yield from (row if row.endswith(b"\n") else row + b"\n\\ No newline at end of file\n" for row in rows)


def _name(path: str) -> str:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"')
    return path if escaped == path and " " not in path else f'"{escaped}"'
