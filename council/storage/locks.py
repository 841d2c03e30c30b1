"""A lock between processes. The kernel frees it when its file is closed, so it is never stale."""

import fcntl
from typing import IO


def takes_lock(file: IO[bytes]) -> bool:
    """False if another holds it."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
