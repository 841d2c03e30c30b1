"""Child processes that outlive neither their task nor this process."""

import asyncio
from asyncio.subprocess import Process
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from council.workspace.watchdog import Watchdog


@asynccontextmanager
async def tethered(argv: Sequence[str], *, scratch: Path | None = None, **options: Any) -> AsyncIterator[Process]:
    """Runs a process, and kills it and all that it started on leaving. `scratch` is removed if this process dies."""
    watchdog, process = Watchdog(scratch), None
    try:
        process = await asyncio.create_subprocess_exec(*argv, process_group=watchdog.group, **options)
        yield process
    finally:
        if process and process.returncode is None:
            _kill_tree(process.pid)
        watchdog.kill_group()
        if process:
            await process.wait()


def _kill_tree(pid: int) -> None:
    """Reaches the children that left the process group, as an agent's shell commands do."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for member in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                member.kill()
