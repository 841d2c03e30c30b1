import asyncio
import os
import shlex
import shutil
import time
from contextlib import suppress
from unittest import mock

import psutil
import pytest
from temporalio.client import Client

from council.embedded import server, service
from council.embedded.binary import find_binary
from council.embedded.folder import Folder
from council.embedded.launch import KEY_PREFIXES
from council.settings import Settings


class Home:
    """A home folder, and what a test does to the service in it."""

    def __init__(self, path):
        self.path = path
        self.folder = Folder(path)
        self.opened = 0

    @property
    def settings(self):
        with mock.patch.dict(os.environ, COUNCIL_HOME=str(self.path)):
            return Settings.load()

    def seed(self, database):
        self.folder.path.mkdir(mode=0o700, parents=True)
        shutil.copy(database, self.folder.database)
        return self

    async def ensure(self, **options):
        return await service.ensure(self.settings, **options)

    def find(self):
        return service.find(self.settings)

    def stop(self):
        return service.stop(self.settings)

    def configure(self, text):
        (self.path / "config.toml").write_text(text)

    def processes(self):
        """The supervisor, then its children."""
        return [psutil.Process(pid) for pid in self.folder.last_run().pids]

    async def open_council(self, running):
        """On a queue that nobody serves, so that it stays open."""
        self.opened += 1
        client = await Client.connect(running.address)
        return await client.start_workflow("Council", id=f"council-{self.opened}", task_queue="elsewhere")

    async def takes_councils(self, running):
        return await self.is_open(running, (await self.open_council(running)).id)

    async def is_open(self, running, name):
        client = await Client.connect(running.address)
        return (await client.get_workflow_handle(name).describe()).status.name == "RUNNING"

    async def wrap_binary(self, script):
        """A program that runs `script`, then the real server."""
        wrapper = self.path.parent / "wrapped-temporal"
        wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shlex.quote(str(await find_binary()))} "$@"\n')
        wrapper.chmod(0o755)
        return str(wrapper)

    @staticmethod
    async def until(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            await asyncio.sleep(0.02)
        return result

    @staticmethod
    def gone(*processes):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    return False
        return True


@pytest.fixture
def home(request, tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith((*KEY_PREFIXES, "TEMPORAL_", "COUNCIL_")) and name != "COUNCIL_TEMPORAL_BINARY":
            monkeypatch.delenv(name)
    path = tmp_path / getattr(request, "param", "home")
    monkeypatch.setenv("COUNCIL_HOME", str(path))
    monkeypatch.setenv("COUNCIL_LOGS", str(tmp_path / "logs"))
    settings = Settings.load()
    yield Home(path)
    service.stop(settings)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("database")

    async def create():
        binary = await find_binary()
        await server.create_database(binary, folder / "temporal.db")

    asyncio.run(create())
    return folder / "temporal.db"


@pytest.fixture
def used_home(home, empty_database):
    """With a database already, which halves the time of a start."""
    return home.seed(empty_database)


@pytest.fixture
def more_homes(home, empty_database, tmp_path):
    homes = [Home(tmp_path / name).seed(empty_database) for name in ("second", "third")]
    yield homes
    for each in homes:
        if each.path.exists():
            each.stop()
