"""Turns a diff or a plan, as a person saved it, into what reviewers may see."""

import codecs
import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice, takewhile

from council.domain.change import Change, ChangedFile
from council.domain.errors import BadInput
from council.domain.unread import BINARY, CREDENTIAL, GENERATED, LINK_OUT, LOCK_FILE
from council.storage.text import NUL_SHOWN, Decoded, decode, decode_file
from council.workspace.bulk import BULK, is_bulk, without_images
from council.workspace.diff_limit import LEFT_OUT, check_diff_size
from council.workspace.diff_names import NO_FILE
from council.workspace.diff_prose import DIFF_START, NOTICES, has_text_of_its_own
from council.workspace.diff_syntax import COMMIT, DiffReader, Patch
from council.workspace.file_kinds import generated_mark, is_named_as_binary, is_named_as_source, why_not_source
from council.workspace.secrets import is_credential_file, mask, mask_file, mask_withheld_hunks

# None of these reasons allows a pass.
NOT_SHOWN = "the diff calls it binary, and it may be text: review it from its repository"
SUBMODULE = "a submodule whose commits are not at hand: run `git submodule update`, and review the branch"
MOVED_OUT_OF_SIGHT = "edited, and moved to or from a withheld name"
BESIDE_THE_DIFF = "no part of the diff: pass it as --intent, or review it by itself as a plan"
TOO_LARGE = "too large for the diff's limit"

_SUMMARY = re.compile(r" \d+ files? changed(?:, \d+ \w+\([+-]\))+")
_LISTED_FILE = re.compile(r"(?:[ACDMRTU]\d*\t|[\d-]+\t[\d-]+\t|:\d{6} .*\t)\S.*|[\w./@+-]*(?:/[\w.@+-]+|\.\w+)", re.A)
_GIT_FAILURE = re.compile(r"(?:fatal|error): |usage: git |warning: Not a git repository")
_POINTER = re.compile(r"\+Subproject commit [0-9a-f]{40}")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_FENCE = re.compile(r"(`{3,}|~{3,})([^`]*)")
_SMALL_QUOTE = 2000
_LINK_MODE = "120000"


def read_change(data: bytes | str, *, masked: bool = True) -> Change:
    """A diff's files, or a plan if the text is no diff."""
    data = data.encode(errors="replace") if isinstance(data, str) else data
    check_diff_size(len(data))
    lines = _lines(data)
    diff = DiffReader(_without_quotes(lines))
    # `diff -r` reports some files in a sentence, which a plan might hold too.
    sentences_only = all((patch.absent or patch.binary) and not patch.names for patch in diff.patches)
    if sentences_only and any(line.strip() and not (diff.patches and line.startswith(NOTICES)) for line in lines):
        return Change() if COMMIT.match(lines[0]) else Change(kind="plan", plan=_plan(lines))
    files = [_changed_file(patches, reason, masked) for patches, reason in _by_file(diff.patches)]
    if has_text_of_its_own(lines[gap] for gap in diff.gaps):
        files.append(ChangedFile(path="the text beside the diff", state="skipped", reason=BESIDE_THE_DIFF))
    return Change(files=files, subjects=[mask(subject) for subject in _decoded(diff.subjects)])


def show_hunks(file: ChangedFile, hunks: str) -> None:
    """Gives the file its hunks, masked, unless they are bulk that nobody should pay to read."""
    hunks = without_images(hunks)
    if is_bulk(file.path, hunks):
        file.leave_out("skipped", BULK)
    else:
        file.hunks = mask_file(file.path, hunks, marks=1)
        file.masked = file.hunks != hunks


def keeps_generated_mark(file: ChangedFile, first_lines: Sequence[str]) -> bool:
    """The mark counts only if it was there before, and stays. `first_lines` are those before the change."""
    number = None if file.old_path else generated_mark(file.path, first_lines)
    if number is None or file.kind == "deleted":
        return number is not None
    near = [line for line in islice(file.lines(), 2 * number + 20) if line.side != "context"]
    is_removed = any(line.old == number for line in near)
    return not is_removed or any(line.new and generated_mark(file.path, [line.text]) for line in near)


def _lines(data: bytes) -> list[str]:
    """A diff has no one encoding: each file's bytes are its own, so they are kept until the files are apart."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 0 in data[:2]
    text = (wide and decode(data, bare_cr=False)) or data.decode("utf-8-sig", "surrogateescape")
    if text.startswith("\x1b[") or "\n\x1b[" in text:  # elsewhere, an escape code is a file's content
        text = _COLOUR.sub("", text)
    newline = "\n" if "\n" in text else "\r"
    return [line.rstrip("\r") for line in text.removesuffix(newline).split(newline)]


def _decoded(lines: list[str]) -> list[str]:
    return _with_encoding(lines)[0]


def _with_encoding(lines: list[str]) -> tuple[list[str], Decoded | None]:
    """The lines, with those that are not UTF-8 read together in their own encoding."""
    foreign = [at for at, line in enumerate(lines) if not line.isascii() and _NOT_UTF8.search(line)]
    if not foreign:
        return lines, None
    data = "\n".join(lines[at] for at in foreign).encode(errors="surrogateescape")
    found = decode_file(data, bare_cr=False)
    read = (found.text if found else "").split("\n")
    # A guess that moves line ends or changes a line's mark would corrupt the diff.
    if len(read) != len(foreign) or any(
        not text.startswith(_marks(lines[at])) for at, text in zip(foreign, read, strict=True)
    ):
        found = Decoded(data.decode("ascii", "replace"), "ascii", doubtful=True)
        read = found.text.split("\n")
    replaced = dict(zip(foreign, read, strict=True))
    return [replaced.get(at, line) for at, line in enumerate(lines)], found


def _marks(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" +-@\\"))]


def _without_quotes(lines: list[str]) -> list[str]:
    """Blanks fenced blocks, which a plan or a commit message merely quotes, unless the text is little but diffs."""
    outside, opened, fence, quoted = list(lines), 0, "", 0
    for at, line in enumerate(lines):
        if line.startswith(("```", "~~~")) and (found := _FENCE.fullmatch(line)):
            if not fence:
                opened, fence = at, found[1]
            elif found[1].startswith(fence) and not found[2].strip():
                block = lines[opened : at + 1]
                quoted += sum(map(len, block)) if any(row.startswith(DIFF_START) for row in block) else 0
                outside[opened : at + 1], fence = [""] * len(block), ""
        elif fence and COMMIT.match(line):
            fence = ""
    prose = sum(map(len, lines)) - quoted
    only_wrapped = not prose or quoted > max(_SMALL_QUOTE, 10 * prose)
    return lines if only_wrapped and not any(line.startswith(DIFF_START) for line in outside) else outside


def _plan(lines: list[str]) -> str:
    if _has_binary_rows(lines):
        raise BadInput("The input is not text, so it is neither a diff nor a plan. Pass a diff or a text file.")
    written = [line for line in lines if line.strip()]
    if written and (_SUMMARY.fullmatch(written[-1]) or all(map(_LISTED_FILE.fullmatch, written))):
        raise BadInput("The input lists files, and shows no change to them. Pass the diff itself: `git diff`.")
    if written and _GIT_FAILURE.match(written[0]):
        raise BadInput(f"The input is an error of git's, and no diff: {mask(_decoded(written)[0][:200])}")
    return mask(mask_withheld_hunks("\n".join(_decoded(lines)))).replace("\0", NUL_SHOWN).rstrip()


def _by_file(patches: list[Patch]) -> list[tuple[list[Patch], str | None]]:
    """Each file's patches, followed through the renames of a series of commits, and why it is withheld."""
    series: dict[str, list[Patch]] = {}
    moves: dict[str, list[str]] = defaultdict(list)
    for patch in patches:
        origin = patch.old_path or patch.path
        earlier = series.get(origin, [])
        # Within one commit, a file may take the name that another gives up.
        if patch.kind == "renamed" and earlier and earlier[-1].commit != patch.commit and patch.path not in series:
            series[patch.path] = series.pop(origin)
        series.setdefault(patch.path, []).append(patch)
        moves[origin].append(patch.path)
    secret = with_moves({patch.path for patch in patches if any(map(is_credential_file, _names(patch)))}, moves)
    edited = with_moves({patch.path for patch in patches if patch.rows or patch.binary or patch.absent}, moves)

    def why_withheld(path: str) -> str | None:
        if path not in secret:
            return _why_link_is_withheld(series[path])
        is_credential = all(is_credential_file(name) for patch in series[path] for name in _names(patch))
        return CREDENTIAL if is_credential or path not in edited else MOVED_OUT_OF_SIGHT

    return [(each, why_withheld(path)) for path, each in series.items()]


def with_moves(paths: set[str], moves: Mapping[str, list[str]]) -> set[str]:
    """The paths, and all that they are renamed or copied to, in whichever order a log lists the commits."""
    found, latest = set(paths), paths
    while latest := {new for path in latest for new in moves.get(path, ())} - found:
        found |= latest
    return found


def _names(patch: Patch) -> set[str]:
    return {patch.path, patch.old_path or patch.path, *patch.names} - {NO_FILE}


def _why_link_is_withheld(patches: list[Patch]) -> str | None:
    last = patches[-1]
    targets = [row[1:] for row in last.rows if row.startswith("+")] if last.mode == _LINK_MODE else []
    reached = (posixpath.normpath(posixpath.join(posixpath.dirname(last.path), target)) for target in targets)
    if not any(path.split("/")[0] in ("", "..") for path in reached):
        return None
    return LINK_OUT if all(patch.mode == _LINK_MODE for patch in patches) else f"replaced by a {LINK_OUT}"


def _changed_file(patches: list[Patch], withheld: str | None, masked: bool) -> ChangedFile:
    first, last = patches[0], patches[-1]
    file = ChangedFile(path=_decoded([last.path])[0], state="sent", kind=first.kind)
    moved = next((patch for patch in patches if patch.old_path), None)
    if last.kind == "deleted":
        file.kind = "deleted"
    elif first.kind == "deleted":
        file.kind = "modified"
    elif moved and moved.old_path and first.kind != "added":
        file.kind, file.old_path = moved.kind, _decoded([moved.old_path])[0]
    names = {name for patch in patches for name in _names(patch)}
    file.header_names = _decoded(sorted(names - {prefix + name for name in file.names for prefix in ("", "a/", "b/")}))
    if withheld:
        file.leave_out("withheld", withheld)
        return file
    edits = [patch.rows for patch in patches if patch.rows]
    rows = [
        f"{row} (edit {number} of {len(edits)} to this file)" if len(edits) > 1 and row.startswith("@@") else row
        for number, edit in enumerate(edits, 1)
        for row in edit
    ]
    file.note = "; ".join(dict.fromkeys(_decoded([patch.note for patch in patches if patch.note])))
    if reason := _why_skipped(file, patches, rows):
        file.leave_out("skipped", reason)
        return file
    rows, found = _with_encoding(rows)
    if found:
        file.encoding, file.encoding_doubtful = found.guessed_encoding, found.doubtful
    file.hunks = "".join(f"{row}\n" for row in rows).replace("\0", NUL_SHOWN)
    if len(edits) == 1 and keeps_generated_mark(file, _first_lines(file)):  # a log may list the newest edit first
        file.leave_out("skipped", GENERATED)
    elif masked:
        show_hunks(file, file.hunks)
    return file


def _why_skipped(file: ChangedFile, patches: list[Patch], rows: list[str]) -> str | None:
    # Each of its names must say so, and a name that the change itself gives marks nothing as generated.
    names = {*file.names, *(name for patch in patches for name in patch.names)} - {NO_FILE}
    by_name = set(map(why_not_source, names))
    is_new = any(patch.kind in ("added", "copied") or not patch.names for patch in patches)
    if by_name == {LOCK_FILE} or (by_name == {GENERATED} and not is_new):
        return by_name.pop()
    if absent := next((patch.absent for patch in patches if patch.absent), None):
        return absent
    if any(patch.binary for patch in patches) or _has_binary_rows(rows):
        return BINARY if all(map(is_named_as_binary, file.names)) else NOT_SHOWN
    if any(row.startswith(LEFT_OUT) for row in rows):
        return TOO_LARGE
    if is_named_as_source(file.path) and len(rows) < 10 and any(row.startswith("+oid sha256:") for row in rows):
        return "kept in Git LFS, so the diff shows only its pointer"
    is_pointer = patches[-1].mode == "160000" or (len(rows) <= 3 and any(_POINTER.match(row) for row in rows))
    return SUBMODULE if is_pointer and file.kind != "deleted" else None


def _has_binary_rows(rows: list[str]) -> bool:
    """A stray NUL leaves text readable. UTF-16, cut into rows byte by byte, is not."""
    text = "\n".join(rows)
    return "\0" in text and (text.count("\0") > 2 + len(text) // 100 or bool(_NOT_UTF8.search(text)))


def _first_lines(file: ChangedFile) -> list[str]:
    """Of the file before the change, as far as the diff shows them."""
    if not re.match(r"@@ -1[, ]", file.hunks):
        return []
    before = enumerate((line for line in islice(file.lines(), 100) if line.old), 1)
    return [line.text for _, line in takewhile(lambda pair: pair[0] == pair[1].old, before)]
