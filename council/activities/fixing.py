"""Briefs the fixer, and turns its edits into a patch and a snapshot for the next round."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from council.activities.conversation import stored_reply
from council.activities.dependencies import Dependencies
from council.domain.change import Change, ChangedFile
from council.domain.cost import tokens_in
from council.domain.errors import EditRefused
from council.domain.fences import fenced
from council.domain.findings import Finding
from council.domain.replies.base import paragraphs
from council.domain.shortening import cut
from council.findings.anchors import Code
from council.findings.messages import StoredPart
from council.formats.review.fix_limits import check_bounds, with_edit
from council.formats.review.messages import Applied, ApplyEdits, BriefFixer
from council.formats.review.replies import Edit, Repair
from council.intake.case import CHANGE, Case
from council.meeting.messages import Place
from council.workspace.diff_writing import changed_again, patch_of
from council.workspace.snapshot import Draft, write_snapshot

PATCH = "fix.patch"
PATCH_CHARACTERS = 60_000


async def brief_fixer(deps: Dependencies, given: BriefFixer) -> StoredPart:
    case = await deps.case(given.place)
    text = await asyncio.to_thread(_briefing, given, case.code())
    return StoredPart(ref=await deps.store.council(given.place.council).keep(text), tokens=tokens_in(text))


def _briefing(given: BriefFixer, code: Code) -> str:
    shown: list[tuple[str, str]] = []
    for f in given.findings:
        heading = f"{f.priority}: {f.title}\nPlace: {f.place}{' (removed lines, by their old numbers)' * f.removed}"
        claim = paragraphs(heading, f"Quote:\n{f.quote}", ("Why", f.why), ("Suggested", f.fix), ("Checked", f.reason))
        shown += [(f"{f.id}, {f.state}", claim), *code.surroundings(f.path, f.line or 1, removed=f.removed).items()]
    shown += [(f"the output of the failing check {check.command}", check.output) for check in given.failed]
    shown += [("edits that were refused", "\n".join(given.refused))] * bool(given.refused)
    return "\n\n".join(["# To be fixed", *(fenced(label, text) for label, text in dict.fromkeys(shown))])


async def apply_edits(deps: Dependencies, given: ApplyEdits) -> Applied:
    """The result is kept, since the user's files may have moved on by the time that a halted council is resumed."""
    council, folder = given.place.council, deps.store.council(given.place.council)
    if applied := await folder.load(key := f"fixes/{given.answer}.json", Applied):
        return applied
    edits = (await stored_reply(deps, council, given.answer, Repair)).edits
    first = await deps.case(Place(council=council, snapshot=given.place.origin or given.place.snapshot))
    tree = FixedTree(first, await deps.case(given.place), deps.permit(given.place).checkout)
    applied = Applied(snapshot=given.place.snapshot, edited=given.edited)

    def make_edits() -> bytes:
        for edit in edits:
            try:
                tree.edit(edit, given.findings)
                applied.findings.append(edit.finding)
            except EditRefused as why:
                applied.refused.append(f"{edit.path[:200]} ({edit.finding[:20]}): {why}")
        try:
            return b"".join(tree.patch(path, tree.read(path)) for path in sorted({*given.edited, *tree.texts}))
        except EditRefused as why:
            applied.findings, applied.refused = [], [f"A file of the earlier fix has changed: {why}"]
            return b""

    patch = await asyncio.to_thread(make_edits)
    if applied.findings:
        applied.edited = sorted({*given.edited, *tree.texts})
        with TemporaryDirectory() as scratch:
            applied.snapshot = await asyncio.to_thread(tree.write, file := Path(scratch, "snapshot"), applied.edited)
            await deps.store.snapshots(council).put(applied.snapshot, file)
        applied.patch = cut(patch.decode(errors="replace"), PATCH_CHARACTERS)
        applied.whole_patch = f"fixes/{given.answer}.patch"
        await folder.put(applied.whole_patch, patch)
        await deps.store.saved(council).put(PATCH, patch)
    await folder.put(key, applied)
    return applied


@dataclass
class FixedTree:
    """The tree of the last round, with this round's edits."""

    first: Case
    last: Case
    checkout: Path | None

    def __post_init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.change = self.first.change or Change()

    def read(self, path: str) -> str:
        return self.texts.get(path, self.last.snapshot.read(path) or "")

    def edit(self, edit: Edit, findings: list[Finding]) -> None:
        path = edit.path.strip().removeprefix("./")
        here = [finding for finding in findings if finding.path == path]
        if edit.finding not in [finding.id for finding in here]:
            raise EditRefused("it goes beyond the findings: that is not the file of a confirmed one")
        if path not in self.first.snapshot.sizes:
            raise EditRefused("the file is not in the tree")
        after = with_edit(self.read(path), edit)
        check_bounds(self.last.snapshot.read(path) or "", after, here)
        self.patch(path, after)
        self._changed(path, after)
        self.texts[path] = after

    def patch(self, path: str, after: str) -> bytes:
        """Without a checkout, as for a pull request, the snapshot's text is all that is known of the file."""
        before = self.first.snapshot.read(path) or ""
        if self.checkout is None:
            return patch_of(path, before.encode(), before, after)
        file = self.checkout / path
        if file.resolve() != file or not file.is_file():
            raise EditRefused("the file on disk is gone, or is a link")
        return patch_of(path, file.read_bytes(), before, after)

    def write(self, target: Path, edited: list[str]) -> str:
        files = {file.path: file for file in self.change.files} | {p: self._changed(p, self.read(p)) for p in edited}
        change = self.change.model_copy(update={"files": list(files.values())})
        pack, tree = self.first.snapshot.pack.model_copy(deep=True), self.first.snapshot.sizes
        texts = ((path, self.read(path)) for path in tree)
        return write_snapshot(target, Draft(pack, texts, {CHANGE: change.model_dump_json().encode()}))

    def _changed(self, path: str, after: str) -> ChangedFile:
        file = next((file for file in self.change.files if file.path == path), ChangedFile(path=path, state="sent"))
        if file.state != "sent":
            raise EditRefused(f"the file is {file.state} in this review")
        return changed_again(file, self.first.snapshot.read(path) or "", after)
