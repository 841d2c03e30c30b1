"""The files of an earlier council, for its follow-up: as they are now, or else marked as an old copy."""

from pathlib import Path
from typing import Self

from council.domain.base import Model
from council.domain.change import Change
from council.domain.pack import CONVERTED, Image, Pack, Source
from council.intake.workspace import Workspace
from council.workspace.named import NamedFiles
from council.workspace.snapshot import Draft
from council.workspace.trees import Checkout


class Context(Model):
    """Outlives the snapshot in the store, for a follow-up."""

    files: list[Source] = []
    change: Change | None = None
    artifact: str | None = None
    images: list[Image] = []
    root: str | None = None
    on_disk: list[str] = []
    converted: list[str] = []
    uploaded_tree: dict[str, str] = {}
    """The files that an audit was sent in place of a repository."""

    @classmethod
    def of(cls, pack: Pack, change: Change | None, artifact: str | None) -> Self:
        return cls(
            files=[source for source in pack.sources if source.kind == "file"],
            change=change,
            artifact=artifact,
            images=pack.images,
            root=pack.root,
            on_disk=pack.on_disk,
            converted=[file.path for file in pack.files if file.reason == CONVERTED],
        )


def inherit_files(draft: Draft, earlier: Context, workspace: Workspace | None) -> None:
    """A file is read again only from the folder that it came from. One that is named again is there already."""
    checkout = Checkout.find(workspace.cwd) if workspace else None
    named = NamedFiles(draft.pack, draft.screen, checkout)
    root = checkout.root if checkout else workspace.cwd.resolve() if workspace else None
    on_disk = set(earlier.on_disk) if root and str(root) == earlier.root else set()
    copies: list[Source | Image] = [*earlier.files, *earlier.images]
    for copy in copies:
        if root and copy.label in on_disk and Path(root, copy.label).is_file():
            named.add_again(Path(root, copy.label), root, was_converted=copy.label in earlier.converted)
        else:
            named.add_old_copy(copy)
