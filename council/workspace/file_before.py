"""A file as it was before a change, rebuilt from its diff, so that a snapshot needs to hold one tree only."""

from collections.abc import Callable

from council.domain.change import ChangedFile, hunk_ranges


def file_before(file: ChangedFile, read: Callable[[str], list[str]]) -> list[str] | None:
    """None if the tree holds neither side. A diff from a file need not be applied to it."""
    now, old = [] if file.kind == "deleted" else read(file.path), read(file.old_path or file.path)
    lines = list(file.lines())
    has_old_side = all(line.old <= len(old) and old[line.old - 1] == line.text for line in lines if line.old)
    # Where a diff only adds or only removes, the tree can fit both sides. The side with lines of its own tells.
    if has_old_side and any(line.side == "removed" for line in lines):
        return old
    if file.is_applied_to(now) and (now or lines):
        return rows_before(file, now)
    return old if has_old_side else None


def rows_before(file: ChangedFile, rows: list[str]) -> list[str] | None:
    """`rows`: the file with the change. None for the diff of a merge or of several commits."""
    before, at = list[str](), 0
    for hunk in file.each_hunk():
        *olds, (start, length) = hunk_ranges(hunk.header)
        start -= bool(length)
        if start < at or len(olds) > 1:
            return None
        before += rows[at:start] + [line.text for line in hunk.lines if line.old]
        at = start + length
    return before + rows[at:]
