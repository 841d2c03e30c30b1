"""Fetches the versions of the files that a pull request's diff does not show, to judge them as in a checkout."""

import asyncio
from collections.abc import Collection, Iterable, Mapping

from council.domain.change import ChangedFile
from council.domain.unread import BINARY
from council.findings.parts import NO_PATCH
from council.hosts.code_host import CodeHost
from council.hosts.pull_request import PullRequest
from council.storage.text import decode
from council.workspace.binary_recheck import MOST_BYTES, reread
from council.workspace.diffs import NOT_SHOWN
from council.workspace.trees import Tarball

MOST_FETCHED = 30
"""Of each commit, since a version costs one request. Past this many, only a name such as `.png` excuses a file."""


async def complete_files(
    host: CodeHost, pull: PullRequest, files: Iterable[ChangedFile], without_patch: Collection[str], head: Tarball
) -> None:
    """Text for which the host gives no patch stays unread: not every host says which commit its diff starts from."""
    hidden = {file.path: file for file in files}
    for file in hidden.values():
        if file.reason == NOT_SHOWN and file.path in without_patch:
            file.reason = NO_PATCH
    deleted = [path for path, file in hidden.items() if file.kind == "deleted" and file.reason != BINARY]
    lacking = [path for path, file in hidden.items() if file.kind != "deleted" and path not in head.paths]
    lacking.sort(key=lambda path: hidden[path].reason == BINARY)

    after: dict[str, bytes] = {}
    for versions in (
        head.beginnings(hidden, MOST_BYTES),
        (await host.files(pull.head, lacking[:MOST_FETCHED], MOST_BYTES)).items(),
    ):
        await asyncio.to_thread(_sift, versions, hidden, without_patch, after)
    wanted = [hidden[path] for path in [*after, *deleted][:MOST_FETCHED]]
    old_names = [file.names[-1] for file in wanted if file.kind != "added"]
    before = await host.files(pull.merge_base or pull.base, old_names, MOST_BYTES)
    pairs = (
        (file, b"" if file.kind == "added" else before.get(file.names[-1]), after.get(file.path, b""))
        for file in wanted
    )
    whole = (
        (file, old, new)
        for file, old, new in pairs
        if old is not None and not (file.path in without_patch and decode(new or old) is not None)
    )
    await asyncio.to_thread(reread, whole)


def _sift(
    versions: Iterable[tuple[str, bytes]],
    files: Mapping[str, ChangedFile],
    without_patch: Collection[str],
    kept: dict[str, bytes],
) -> None:
    """Settles the files that their new version decides, which spares a request for each picture. Keeps the others."""
    for path, data in versions:
        file, is_text = files[path], decode(data) is not None
        if not is_text and (file.kind == "added" or file.reason == BINARY):
            reread([(file, b"", data)])
        elif is_text and path in without_patch:
            file.reason = NO_PATCH
        else:
            file.reason = NO_PATCH if path in without_patch else NOT_SHOWN
            if len(kept) < MOST_FETCHED:
                kept[path] = data
