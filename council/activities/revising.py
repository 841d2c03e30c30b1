"""Keeps the artifact that an experts council improved."""

import asyncio
from pathlib import PurePosixPath

from council.activities.conversation import stored_reply
from council.activities.dependencies import Dependencies
from council.domain.pack import CONVERTED, Pack, SavedAs
from council.domain.shortening import cut
from council.formats.experts.messages import KeepRevision, KeptRevision
from council.formats.experts.replies import Revision
from council.workspace.rewrites import revise

DIFF_CHARACTERS = 60_000


async def keep_revision(deps: Dependencies, given: KeepRevision) -> KeptRevision:
    """Puts an improved artifact and its diff where they are saved with the log."""
    council, snapshot = given.place.council, (await deps.case(given.place)).snapshot
    after = (await stored_reply(deps, council, given.answer, Revision)).artifact
    saved_as = snapshot.pack.saved_as.get(given.artifact, SavedAs())
    revised = await asyncio.to_thread(revise, given.artifact, snapshot.named[given.artifact], after, saved_as)
    name = "improved" + _suffix(given.artifact, snapshot.pack)
    if revised.file is not None:
        await deps.store.saved(council).put(name, revised.file)
    await deps.store.saved(council).put(f"{name}.diff", revised.patch)
    diff = cut(revised.diff, DIFF_CHARACTERS)
    return KeptRevision(name=name, diff=diff, only_diff=revised.file is None, caveats=revised.caveats)


def _suffix(artifact: str, pack: Pack) -> str:
    suffix = PurePosixPath(artifact).suffix
    is_converted = suffix.lower() == ".pdf" or any(f.path == artifact and f.reason == CONVERTED for f in pack.files)
    return suffix if suffix[1:].isalnum() and suffix.isascii() and not is_converted else ".md"
