"""Runs the user's checks on a patched copy of the checkout. Commands and checkout come from the permit alone."""

import asyncio
import os
import shutil
import threading
from asyncio.subprocess import DEVNULL, STDOUT
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from council.activities.dependencies import Dependencies
from council.domain.review_minutes import Check
from council.formats.review.messages import Checked, RunChecks
from council.providers.credentials import child_environment
from council.render.markdown import printable
from council.workspace.git import GitError, run_git
from council.workspace.processes import tethered
from council.workspace.secrets import is_credential_file, mask

CHECK_SECONDS = 900
OUTPUT_CHARACTERS = 4000
ELSEWHERE = "It was not run: checks run only when the worker is on the machine where they were named."
_READ_BYTES = 200_000


async def run_checks(deps: Dependencies, given: RunChecks) -> Checked:
    """The result is kept, so that a resumed council shows its fixer the same output."""
    folder, permit = deps.store.council(given.place.council), deps.permit(given.place)
    if checked := await folder.load(key := f"checks/{given.place.snapshot}.json", Checked):
        return checked
    if not (permit.checks and permit.checkout):
        promised = (await deps.case(given.place)).snapshot.pack.checks
        return Checked(checks=[Check(command=command, passed=False, output=ELSEWHERE) for command in promised])
    patch = await deps.need(given.place.council, given.patch) if given.patch else b""
    variables = {k: v for k, v in child_environment(deps.settings).items() if not k.startswith("GIT_")}
    scratch, is_dropped = TemporaryDirectory(prefix="council-check-", ignore_cleanup_errors=True), threading.Event()
    copy = Path(scratch.name).resolve() / permit.checkout.name
    copying = asyncio.ensure_future(asyncio.to_thread(_copy, permit.checkout, copy, patch, is_dropped))
    try:
        await asyncio.shield(copying)
        checks = [await _run(command, copy, variables) for command in permit.checks]
    except (OSError, GitError) as error:
        problem = f"It could not be run on a copy of the checkout: {mask(str(error))[:500]}"
        checks = [Check(command=mask(command), passed=False, output=problem) for command in permit.checks]
    finally:
        is_dropped.set()
        await asyncio.wait([copying])
        await asyncio.to_thread(scratch.cleanup)
    await folder.put(key, checked := Checked(checks=checks))
    return checked


def _copy(checkout: Path, copy: Path, patch: bytes, is_dropped: threading.Event) -> None:
    """Ignored files come too, since checks need what is installed. Git's folder can hold tokens, and does not."""

    def left_out(folder: str, names: list[str]) -> list[str]:
        def is_left_out(path: Path) -> bool:
            if path.name == ".git" or path == copy.parent or is_dropped.is_set():
                return True
            if path.is_dir():
                return False
            is_special = not (path.is_symlink() or path.is_file())
            return is_special or is_credential_file(path.relative_to(checkout).as_posix())

        return [name for name in names if is_left_out(Path(folder, name))]

    shutil.copytree(checkout, copy, symlinks=True, ignore=left_out)
    for folder, folders, files in os.walk(copy):
        for link in (path for name in folders + files if (path := Path(folder, name)).is_symlink()):
            if (target := link.readlink()).is_relative_to(checkout):  # or a check would write to the user's tree
                link.unlink()
                link.symlink_to(copy / target.relative_to(checkout))
    if patch and not is_dropped.is_set():
        run_git(copy, "apply", "--whitespace=nowarn", stdin=patch, env={"GIT_CEILING_DIRECTORIES": str(copy.parent)})


async def _run(command: str, copy: Path, variables: dict[str, str]) -> Check:
    with TemporaryFile() as output:
        options = {"cwd": copy, "env": variables | {"PWD": str(copy)}, "stdin": DEVNULL, "stdout": output}
        async with tethered(["/bin/sh", "-c", command], scratch=copy.parent, stderr=STDOUT, **options) as process:
            try:
                status = await asyncio.wait_for(process.wait(), CHECK_SECONDS)
                end = f"Exit status {status}."
            except TimeoutError:
                status, end = 1, f"It was stopped at the time limit of {CHECK_SECONDS} seconds."
        output.seek(max(0, output.seek(0, os.SEEK_END) - _READ_BYTES))
        text = output.read().decode(errors="replace").replace(f"{copy}/", "")
    # Masked before it is cut, since half a key is not recognised.
    shown = (await asyncio.to_thread(mask, printable(text)))[-OUTPUT_CHARACTERS:]
    return Check(command=mask(command), passed=status == 0, output=f"{shown.rstrip()}\n{end}".lstrip())
