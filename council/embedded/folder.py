"""The service's private folder in the home: its files, its lock, and what one run leaves for the next."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from council.domain.base import Model
from council.storage.locks import takes_lock

MARK = "COUNCIL_SERVICE"
"""Every process of the service has the folder's path in this variable."""
LOW_DISK_BYTES = 40 * 1024 * 1024
"""The database's write-ahead log alone grows to 32 MB."""


class LastRun(Model):
    port: int | None = None
    ui_port: int | None = None
    pids: tuple[int, ...] = ()
    none_open: bool = False
    """It stopped with no council open."""


class Folder:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / "service"
        self.database = self.path / "temporal.db"
        self.socket = self.path / "control"
        self._last_run = self.path / "last-run.json"

    def log(self, name: str) -> Path:
        return self.path / f"{name}.log"

    @contextmanager
    def lock(self) -> Iterator[int | None]:
        """The lock's descriptor, or None if it is taken. It is held until its last copy is closed."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)
        with (self.path / "lock").open("ab") as file:
            yield file.fileno() if takes_lock(file) else None

    def last_run(self) -> LastRun:
        try:
            return LastRun.model_validate_json(self._last_run.read_bytes())
        except (OSError, ValueError):
            return LastRun()

    def record(self, run: LastRun) -> None:
        draft = self._last_run.with_suffix(".draft")
        try:
            draft.write_text(run.model_dump_json())
            draft.replace(self._last_run)
        except OSError:  # a full disk: of the old record, only "none open" could mislead
            with suppress(OSError):
                if self.last_run().none_open:
                    self._last_run.unlink()

    def lack_of_space(self) -> str | None:
        with suppress(OSError):
            if shutil.disk_usage(self.path).free < LOW_DISK_BYTES:
                return f"The disk that holds {self.home} is full. Free some space, then try again."
        return None

    def kill_recorded(self) -> bool:
        """Kills what is left of the last run. Only the mark tells its processes from strangers with their pids."""
        killed = []
        for pid in set(self.last_run().pids) - {os.getpid()}:
            with suppress(psutil.Error, OSError, ValueError):
                process = psutil.Process(pid)
                mark = process.environ().get(MARK)
                if mark and self.path.samefile(mark):
                    process.kill()
                    killed.append(process)
        deadline = time.monotonic() + 5
        for process in killed:
            with suppress(psutil.Error):
                while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.01)
        return bool(killed)
