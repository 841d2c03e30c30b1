"""Child processes that get no keys, and that outlive neither their call nor the worker."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from council.providers.catalog import credential_variables
from council.providers.spec import Spec
from council.settings import Settings

# Leads the process group. Its input ends when the worker does, even by `kill -9`.
WATCHDOG = 'trap "" TERM HUP; read _; kill -TERM 0; rm -rf -- "$@"; kill -KILL 0'


def environment(spec: Spec, settings: Settings) -> dict[str, str]:
    """The worker's environment without its secrets, but for the ones that this provider signs in with."""
    secret = credential_variables(settings) | {"GH_TOKEN", "GITHUB_TOKEN"}
    return {
        name: value
        for name, value in os.environ.items()
        if name in (spec.api_key_env, *spec.own_variables)
        or not (name in secret or name.startswith(("COUNCIL_", "TEMPORAL_")) or name.endswith("_API_KEY"))
    }


@asynccontextmanager
async def tethered(argv: Sequence[str], *, scratch: Path | None = None, **options: Any) -> AsyncIterator[Process]:
    """Runs a process, and kills it and all that it started on leaving. `scratch` is removed if the worker dies."""
    watchdog = process = None
    try:
        script = ["/bin/sh", "-c", WATCHDOG, "watchdog", *([str(scratch)] if scratch else [])]
        watchdog = await asyncio.create_subprocess_exec(
            *script, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env={"PATH": os.defpath}, process_group=0
        )
        process = await asyncio.create_subprocess_exec(*argv, process_group=watchdog.pid, **options)
        yield process
    finally:
        if process and process.returncode is None:
            _kill_tree(process.pid)
        if watchdog:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(watchdog.pid, signal.SIGKILL)
        for child in filter(None, (process, watchdog)):
            await child.wait()


def _kill_tree(pid: int) -> None:
    """Reaches the children that left the process group, as an agent's shell commands do."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for member in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                member.kill()
