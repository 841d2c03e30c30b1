"""A second look at the files that a diff calls binary. Git says so of UTF-16, of one NUL, and under `-diff`."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from council.domain import limits
from council.domain.change import ChangedFile
from council.domain.unread import BINARY
from council.storage.text import decode_file
from council.workspace.diff_limit import check_diff_size
from council.workspace.diffs import NOT_SHOWN, read_change, show_hunks
from council.workspace.file_kinds import is_named_as_binary, should_be_text
from council.workspace.git import run_git

MOST_BYTES = limits.DIFF + 1
"""Of each version, no more than this need be fetched."""


def is_called_binary(file: ChangedFile) -> bool:
    return file.reason in (BINARY, NOT_SHOWN)


def reread(versions: Iterable[tuple[ChangedFile, bytes, bytes]]) -> None:
    """Completes each file from its bytes before and after the change, which are empty where it did not exist."""
    texts: list[ChangedFile] = []
    size = 0
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for side in "ab":
            (folder / side).mkdir()
        for file, before, after in versions:
            old, new = (decode_file(data, bare_cr=False) for data in (before, after))
            was_text = bool(old and old.text) and not is_named_as_binary(file.path)
            if new is None and (was_text or should_be_text(file.path, after)):
                file.reason = "it should be text, and is not"
            elif not (old and old.text) and not (new and new.text) and None in (old, new):
                file.reason = BINARY
            elif max(len(before), len(after)) >= MOST_BYTES:
                if not (before and after):  # all of it is the change
                    check_diff_size(MOST_BYTES)
                file.reason = f"text of over {limits.size_text(limits.DIFF)}, which is too large to compare"
            else:
                for side, version in (("a", old), ("b", new)):
                    (folder / side / str(len(texts))).write_bytes(version.text.encode() if version else b"")
                if shown := new if after else old:
                    file.encoding, file.encoding_doubtful = shown.guessed_encoding, shown.doubtful
                remark = "it was binary before" if old is None else "it is binary now" if new is None else ""
                if old and new and before and after and old.codec != new.codec:
                    remark = f"encoding {old.codec} → {new.codec}"
                file.note = "; ".join(filter(None, (file.note, remark)))
                texts.append(file)
        if not texts:
            return
        diff = run_git(folder, "diff", "--no-index", "--no-renames", "--no-prefix", "--text", "a", "b", ok=(0, 1))
    hunks = {each.path: each for each in read_change(diff, masked=False).files}
    for number, file in enumerate(texts):
        compared = hunks.get(str(number), ChangedFile(path=file.path, state="sent"))
        file.state, file.reason = compared.state, compared.reason
        if file.state == "sent":
            show_hunks(file, compared.hunks)
        check_diff_size(size := size + len(file.hunks))
