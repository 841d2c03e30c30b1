"""Where the Temporal CLI, which holds the server, comes from."""

import asyncio
import os
import shutil
import sys
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path

from platformdirs import user_cache_path

from council.domain.errors import BadInput, Unreachable
from council.storage.locks import takes_lock
from council.workspace.processes import tethered
from council.workspace.search_paths import absolute_only, own_imports

VARIABLE = "COUNCIL_TEMPORAL_BINARY"


def installed_binary() -> Path | None:
    """The binary, if no download is needed."""
    if named := os.environ.get(VARIABLE):
        found = shutil.which(os.path.expanduser(named))  # noqa: PTH111 - a Path would drop a leading ./
        if not found:
            raise BadInput(f"{VARIABLE} is {named}, which is not a program. Point it at the Temporal CLI, or unset it.")
        return Path(found).absolute()
    path = os.pathsep.join(absolute_only(os.get_exec_path()))
    found = shutil.which("temporal", path=path) or shutil.which(_fetched())
    return Path(found) if found else None


async def find_binary() -> Path:
    """The binary, fetched if need be into a cache that all homes share."""
    if found := installed_binary():
        return found
    binary = _fetched()
    try:
        binary.parent.mkdir(parents=True, exist_ok=True)
        with binary.with_suffix(".lock").open("ab") as lock:
            while not takes_lock(lock):
                await asyncio.sleep(0.1)
            if not shutil.which(binary):
                await _download(binary)
    except OSError as error:
        raise Unreachable(
            f"Cannot download the Temporal server into {binary.parent}: {' '.join(str(error).split())[:300]}. "
            f"Check the network and the disk, or install the Temporal CLI on PATH, or set {VARIABLE}."
        ) from None
    return binary


def _fetched() -> Path:
    return user_cache_path("council") / "temporal"


async def _download(binary: Path) -> None:
    print("Downloading the Temporal server, once…", file=sys.stderr, flush=True)
    scratch = binary.with_name("download")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    command = [sys.executable, "-P", "-m", "council.embedded.download", str(scratch), str(binary)]
    env = os.environ | own_imports()
    try:
        async with tethered(command, scratch=scratch, env=env, stdin=DEVNULL, stdout=PIPE) as child:
            cause, _ = await child.communicate()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if not shutil.which(binary):
        raise OSError(cause.decode(errors="replace") or f"the download ended with code {child.returncode}")
