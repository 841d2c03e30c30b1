"""A process that outlives its parent."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO


def detach(
    command: Sequence[str],
    environment: Mapping[str, str],
    log: IO[bytes],
    inherited: Sequence[int],
    folder: Path | None = None,
) -> int:
    """Gives its pid. It starts through a shell that exits, so that it is neither our child nor on our terminal."""
    shell = subprocess.run(
        ["/bin/sh", "-c", '"$@" >&2 & echo $!', "detach", *command],
        env=environment,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=log,
        pass_fds=inherited,
        start_new_session=True,
        check=True,
    )
    return int(shell.stdout)
