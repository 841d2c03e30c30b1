"""`download SCRATCH BINARY` fetches the Temporal CLI, and prints the cause if it cannot.

It runs once on a machine, in a process of its own, so that no command has to load its libraries.
"""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve
from rattler.exceptions import SolverError
from temporalio.testing import WorkflowEnvironment


async def _fetch(scratch: Path) -> Path:
    try:
        return await _from_conda_forge(scratch)
    except SolverError:  # it has no build for this platform
        return await _from_sdk(scratch)


async def _from_conda_forge(folder: Path) -> Path:
    gateway = Gateway(cache_dir=folder / "index")
    records = await solve(["conda-forge"], ["temporalio-cli"], gateway, virtual_packages=VirtualPackage.detect())
    # The binary is moved out of the prefix, and needs nothing else from it.
    cli = [record for record in records if record.name.normalized == "temporalio-cli"]
    await install(cli, folder / "prefix", cache_dir=folder / "packages", show_progress=sys.stderr.isatty())
    return folder / "prefix" / "bin" / "temporal"


async def _from_sdk(folder: Path) -> Path:
    # The SDK downloads only as a step of starting a server.
    environment = await WorkflowEnvironment.start_local(download_dest_dir=str(folder), dev_server_log_level="never")
    await environment.shutdown()
    return next(folder.glob("temporal-*"))


if __name__ == "__main__":
    try:
        asyncio.run(_fetch(Path(sys.argv[1]))).replace(sys.argv[2])
    except Exception as error:  # the errors of the two downloaders share no other base
        print(error)
