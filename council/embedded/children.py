"""The supervisor's children: one process with its log, and the loop that starts the next when it dies."""

import asyncio
import logging
import subprocess
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from council.domain.errors import CouncilError
from council.embedded import tether
from council.embedded.folder import MARK, Folder

LOG_BYTES = 2 * 1024 * 1024
LINE_BYTES = 16 * 1024
STEADY_SECONDS = 15
LONGEST_PAUSE = 30


def open_log(folder: Folder, name: str, line: str = "%(message)s") -> logging.Logger:
    handler = RotatingFileHandler(folder.log(name), "a", LOG_BYTES, 1, "utf-8", delay=True, errors="replace")
    handler.setFormatter(logging.Formatter(line))
    log = logging.Logger(name)
    log.addHandler(handler)
    return log


class Child:
    def __init__(
        self, slot: "ChildSlot", command: Sequence[str], variables: Mapping[str, str], keys: Mapping[str, str]
    ):
        folder = slot.folder.path
        self.process = tether.spawn(command, {**variables, **keys, MARK: str(folder)}, folder, subprocess.PIPE)
        self.last_lines: deque[str] = deque(maxlen=12)
        self.ended = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._copier = threading.Thread(target=self._copy_output, args=(slot.log, keys), daemon=True)
        self._copier.start()
        threading.Thread(target=self._wait, daemon=True).start()

    def alive(self) -> bool:
        return self.process.returncode is None

    def _copy_output(self, log: logging.Logger, keys: Mapping[str, str]) -> None:
        assert self.process.stdout
        with self.process.stdout as output:
            while data := output.readline(LINE_BYTES):
                line = data.decode(errors="replace").rstrip()
                for name, value in keys.items():
                    if len(value) >= 12:  # shorter ones are flags and regions
                        line = line.replace(value, f"${name}")
                self.last_lines.append(line[:400])
                log.info(line)

    def _wait(self) -> None:
        self.process.wait()
        tether.kill(self.process)
        self._copier.join(1)
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self.ended.set)


class ChildSlot:
    """The server or the worker: a place that one child after another fills."""

    def __init__(self, name: str, folder: Folder, events: logging.Logger) -> None:
        self.name, self.folder, self.events = name, folder, events
        self.log = open_log(folder, name)
        self.child: Child | None = None
        self.deaths = 0
        self.problem = ""
        self._hurry = asyncio.Event()

    def alive(self) -> bool:
        return self.child is not None and self.child.alive()

    def hurry(self) -> None:
        """Cuts the pause short: someone is waiting, and may have mended the cause."""
        self._hurry.set()

    async def keep_filled(self, start: Callable[[], Awaitable[None]]) -> None:
        pause = 0.0
        while True:
            began = time.monotonic()
            try:
                if not self.alive():
                    await start()
                self.problem = self._obituary(await self._death())
            except CouncilError as error:
                self.problem = str(error)
            except OSError as error:
                self.problem = f"The embedded {self.name} cannot start: {error}. Fix that, then try again."
            self.problem = self.folder.lack_of_space() or self.problem
            self.deaths += 1
            self.events.info(self.problem)
            if time.monotonic() - began > STEADY_SECONDS:
                pause = 0
            self._hurry.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hurry.wait(), pause)
            pause = min(max(2 * pause, 0.5), LONGEST_PAUSE)

    async def _death(self) -> Child:
        """Waits for the end of a child that nobody has replaced."""
        while True:
            child = self.child
            assert child
            with suppress(TimeoutError):  # one that was replaced may go on for long
                await asyncio.wait_for(child.ended.wait(), 1)
                if child is self.child:
                    return child

    def _obituary(self, child: Child) -> str:
        code = child.process.returncode
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        said = "\n".join(child.last_lines).strip() or "(nothing)"
        log = self.folder.log(self.name)
        return f"The embedded {self.name} {how}. Fix what it reports, then try again. From {log}:\n{said}"
