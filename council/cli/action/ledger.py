"""Carries what the store knows of one pull request from job to job, as an artifact.

The cache would not do: GitHub gives the events that have secrets no right to write to it.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from council.domain.errors import BadInput, Unreachable
from council.hosts.errors import HostError
from council.hosts.github.artifacts import save_newest
from council.hosts.pull_folder import PullFolder
from council.hosts.pull_request import PullRef
from council.intake.packing import REQUEST
from council.storage.store import Store
from council.web.pushes import LatestPush

LEDGER = "ledger.zip"
"""One file, since an artifact refuses some names and drops hidden files."""


def artifact_name(ref: PullRef) -> str:
    return f"council-ledger-{ref.number}"


async def restore(ref: PullRef, store: Path) -> None:
    """A ledger that cannot be had stops the job. Starting afresh would forget confirmed findings."""
    name = artifact_name(ref)
    with TemporaryDirectory() as scratch:
        download = Path(scratch, "artifact.zip")
        try:
            if await save_newest(ref.repository, name, int(os.environ["GITHUB_RUN_ID"]), download):
                with ZipFile(download) as artifact, ZipFile(artifact.extract(LEDGER, scratch)) as ledger:
                    ledger.extractall(store)
        except HostError as error:
            remedy = "Run the job again." if error.retry else "The workflow needs the permission `actions: read`."
            raise Unreachable(f"The earlier rounds cannot be read. {error} {remedy}") from None
        except (BadZipFile, KeyError):
            raise BadInput(f"The artifact {name} holds no ledger. Delete it, and run the job again.") from None


async def archive(ref: PullRef, store: Path, target: Path) -> None:
    """Without the snapshots, and without the councils that no command can reach any more."""
    pushes = store.glob(f"projects/*/pulls/{ref.number}.json")
    councils = {LatestPush.model_validate_json(file.read_bytes()).council for file in pushes}
    if reviewed := await PullFolder(Store(str(store)), ref).reviewed():
        councils.add(reviewed.record.id)
    parts = (REQUEST, "contexts/*", "saved/**/*")
    patterns = ["projects/**/*", "pulls/**/*", *(f"councils/{id}/{part}" for id in councils for part in parts)]
    with ZipFile(target, "w", ZIP_DEFLATED) as ledger:
        for file in (file for pattern in patterns for file in store.glob(pattern) if file.is_file()):
            ledger.write(file, file.relative_to(store))
