"""A child process that cannot outlive its parent."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

# macOS has no parent-death signal. So a subshell waits on a pipe that only the parent holds, and kills
# the child's process group when it closes. The command takes the shell's place, and keeps its pid.
SCRIPT = 'exec 3<&0 </dev/null; (read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-'


def spawn(
    command: Sequence[str], environment: Mapping[str, str], folder: Path, output: IO[bytes] | int
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", SCRIPT, "tether", *command],
        env=environment,
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def kill(process: subprocess.Popen[bytes]) -> None:
    """Ends the process, if it lives, and whatever it left in its group."""
    process.kill()
    process.wait()
    if process.stdin:
        process.stdin.close()
