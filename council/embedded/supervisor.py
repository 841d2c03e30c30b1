"""The background process that keeps a server and a worker running until it is told to stop, or idle."""

import asyncio
import json
import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from council.domain.errors import Unreachable
from council.embedded import control, server
from council.embedded.api import HOST, START_SECONDS, Api
from council.embedded.children import Child, ChildSlot, open_log
from council.embedded.control import ControlRequest, ControlResponse, Ensure, Service
from council.embedded.folder import Folder, LastRun
from council.embedded.launch import Launch

LEASE_SECONDS = 5
"""However short `idle_minutes` is, a command has this long to start its council."""
SILENCES = 5
"""A server that misses this many questions in a row is hung. A suspended machine misses one."""


class Supervisor:
    launch: Launch
    """What the running worker was started with."""
    wanted: Launch
    """What the next one gets."""

    def __init__(self, folder: Folder, binary: Path) -> None:
        self.folder, self.binary = folder, binary
        self.log = open_log(folder, "supervisor", "%(asctime)s %(message)s")
        self.server, self.worker = ChildSlot("server", folder, self.log), ChildSlot("worker", folder, self.log)
        self.children: list[Child] = []
        self.api: Api | None = None
        self.port = self.ui_port = 0
        self.idle_seconds, self.keep = float(LEASE_SECONDS), False
        self.idle_for, self.callers = 0.0, 0
        self.has_served, self.worker_deaths_seen = False, 0
        self.tasks = asyncio.TaskGroup()
        self.loops: list[asyncio.Task[None]] = []
        self.refreshing = asyncio.Lock()
        self.stopping, self.stopped = asyncio.Event(), asyncio.Event()

    async def run(self, listener: socket.socket) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self.stopping.set)
        self.socket = self.folder.socket.stat()
        self.folder.kill_recorded()
        last = self.folder.last_run()
        if last.pids and last.port:  # a killed server takes a moment to let go of its port
            await until(lambda: server.is_free(last.port or 0), 1)
        self._choose_ports(last.port, last.ui_port)
        self._record()
        async with self.tasks:
            await asyncio.start_unix_server(self._serve, sock=listener, limit=control.MAX_LINE, backlog=control.BACKLOG)
            watch = self.tasks.create_task(self._watch())
            await self.stopping.wait()
            for task in (watch, *self.loops):
                task.cancel()
        await self._stop()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ConnectionError, json.JSONDecodeError, asyncio.CancelledError):
            request = ControlRequest.model_validate(json.loads(await reader.readline()))
            problem = None
            if self.stopped.is_set():
                return
            if request.stop:
                self.stopping.set()
            elif request.ensure and not self.stopping.is_set():
                problem = await self._attend(request.ensure)
            if self.stopping.is_set() and not problem:
                await self.stopped.wait()
                if not request.stop:
                    return  # to the caller there is no supervisor, and it may start the next
            held = tuple(self.launch.keys) if self.worker.child else ()
            writer.write(control.encode(ControlResponse(service=self._service(), held=held, problem=problem)))
            await writer.drain()

    async def _attend(self, ask: Ensure) -> str | None:
        self.callers += 1
        try:
            await self._ensure(ask)
        except Unreachable as error:
            if not self.has_served:  # the next command starts afresh, perhaps with another binary
                self.stopping.set()
            return str(error)
        finally:
            self.callers -= 1
            self.idle_for = 0
        return None

    async def _ensure(self, ask: Ensure) -> None:
        self.idle_seconds = max(ask.idle_minutes * 60, LEASE_SECONDS)
        self.keep |= ask.keep
        if not self.loops:
            self.launch = self.wanted = ask.launch
            for slot, start in ((self.worker, self._start_worker), (self.server, self._start_server)):
                self.loops.append(self.tasks.create_task(slot.keep_filled(start)))
        await self._await_server()
        if ask.refresh != "never":
            # Work is about to begin, and all that Temporal would say is "shard status unknown".
            if full := self.folder.lack_of_space():
                raise Unreachable(full)
            async with self.refreshing:
                self.wanted = ask.launch.keeping_keys_of(self.wanted)
                await self._refresh(now=ask.refresh == "now")
            # A start does not wait for the worker, unless the last one died.
            if ask.refresh == "now" or self.worker.deaths > self.worker_deaths_seen:
                await self._await_worker()
            await self._await_server()

    async def _await_server(self) -> None:
        # One death may be a kill that is only now noticed; the second is a fault.
        limit = self.server.deaths + 2
        while not self._service():
            if self.server.deaths >= limit:
                raise Unreachable(self.server.problem)
            if self.worker.deaths and not self.worker.child:
                raise Unreachable(self.worker.problem)
            if self.stopping.is_set():
                return
            self.server.hurry()
            await asyncio.sleep(0.01)
        self.has_served = True

    async def _await_worker(self) -> None:
        limit, deadline = self.worker.deaths + 2, time.monotonic() + START_SECONDS
        while not self.stopping.is_set() and time.monotonic() < deadline:
            if self.worker.deaths >= limit:
                raise Unreachable(self.worker.problem)
            self.worker.hurry()
            child, queue = self.worker.child, self.launch.task_queue
            polls = await self.api.is_polled_by(child.process.pid, queue) if child and self.api else False
            if polls is not False and child and child.alive():
                self.worker_deaths_seen = self.worker.deaths
                return
            await asyncio.sleep(0.1)

    async def _refresh(self, *, now: bool) -> None:
        if not self.wanted.differs_from(self.launch):
            return
        if not now and (not self.api or await self.api.any_call() is not False):
            return  # the watch tries again
        old = self.worker.child
        if self.stopping.is_set() or not old or not old.alive():
            return
        self.log.info("Keys, settings or code have changed: replacing the worker.")
        try:
            await self._start_worker()
        except OSError as error:
            raise Unreachable(f"The embedded worker cannot start: {error}. Fix that, then try again.") from None
        old.process.terminate()
        await until(lambda: not old.alive(), 2)

    async def _start_worker(self) -> None:
        variables = self.wanted.variables | {"TEMPORAL_ADDRESS": self._address(), "COUNCIL_EMBEDDED": "1"}
        self._adopt(self.worker, Child(self.worker, self.wanted.command("council.worker"), variables, self.wanted.keys))
        self.launch = self.wanted

    async def _start_server(self) -> None:
        self.api = None
        await server.create_database(self.binary, self.folder.database)
        address = self._address()
        self._choose_ports(self.port, self.ui_port)
        if address != self._address():  # another program took the port
            self._signal_workers(signal.SIGKILL)
        api = Api(server.free_port(besides=(self.port, self.ui_port)))
        command = server.command(self.binary, self.folder.database, self.port, api, self.ui_port)
        child = Child(self.server, command, server.environment(), {})
        self._adopt(self.server, child)
        if await api.becomes_ready(child.alive):
            self.api = api
        else:
            child.process.kill()

    async def _watch(self) -> None:
        silences, was_open = 0, True
        while True:
            tick = min(self.idle_seconds / 10, 5)
            await asyncio.sleep(tick)
            is_open = await self.api.any_open() if self.api else None
            silences = silences + 1 if is_open is None and self.api else 0
            if silences >= SILENCES and self.server.child:
                self.log.info("The server does not answer: killing it.")
                self.server.child.process.kill()
            was_open = was_open if is_open is None else is_open
            # Counted in ticks, not by a clock, so that a suspension is not taken for idleness.
            self.idle_for = 0 if self.callers or (self.loops and was_open) else self.idle_for + tick
            # Nothing is awaited between this test and the stop, so no caller can slip in.
            if self._is_abandoned() or (not self.keep and self.idle_for > self.idle_seconds):
                self.stopping.set()
                return
            if self.loops:
                with suppress(Unreachable):
                    async with self.refreshing:
                        await self._refresh(now=False)

    async def _stop(self) -> None:
        self._signal_workers(signal.SIGINT)
        await until(lambda: not self.worker.alive(), 3)
        # All that the server has acknowledged is on disk. A graceful stop would only add two seconds.
        for child in self.children:
            child.process.kill()
        await until(lambda: not any(child.alive() for child in self.children), 10)
        if not self._is_abandoned():
            none_open = server.holds_nothing_open(self.folder.database)
            self.folder.record(LastRun(port=self.port, ui_port=self.ui_port, none_open=none_open))
            self.log.info("Stopped.")
        self.stopped.set()
        await asyncio.sleep(0.01)  # for the last replies

    def _service(self) -> Service | None:
        if not (self.api and self.server.child and self.server.alive() and self.worker.child):
            return None
        return Service(
            address=self._address(),
            ui=f"http://{HOST}:{self.ui_port}",
            worker_pid=self.worker.child.process.pid,
            server_pid=self.server.child.process.pid,
        )

    def _address(self) -> str:
        return f"{HOST}:{self.port}"

    def _choose_ports(self, port: int | None, ui_port: int | None) -> None:
        self.port = server.free_port(port, besides=(ui_port,))
        self.ui_port = server.free_port(ui_port, besides=(self.port,))

    def _adopt(self, slot: ChildSlot, child: Child) -> None:
        slot.child = child
        self.children = [*filter(Child.alive, self.children), child]
        self.log.info("Started the %s, pid %d, for %s.", slot.name, child.process.pid, self._address())
        self._record()

    def _record(self) -> None:
        pids = (os.getpid(), *(child.process.pid for child in self.children))
        self.folder.record(LastRun(port=self.port, ui_port=self.ui_port, pids=pids))

    def _signal_workers(self, number: int) -> None:
        for child in self.children:
            if child is not self.server.child:
                child.process.send_signal(number)

    def _is_abandoned(self) -> bool:
        """Its home was deleted, so nobody could reach it to stop it."""
        try:
            return not os.path.samestat(self.socket, self.folder.socket.stat())
        except OSError:
            return True


async def until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.01)


if __name__ == "__main__":
    # It inherits the lock and the listening socket from the command that starts it.
    home, binary, descriptor = sys.argv[1:]
    logging.raiseExceptions = False  # a full disk costs log lines, nothing more
    asyncio.run(Supervisor(Folder(Path(home)), Path(binary)).run(socket.socket(fileno=int(descriptor))))
