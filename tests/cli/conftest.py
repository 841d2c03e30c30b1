import asyncio
import io
import json
import sys
from dataclasses import dataclass

import pytest

from council.cli.app import run


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def typed(capsys, monkeypatch):
    """Runs a command in this process, with no terminal."""

    async def command(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        code = await asyncio.to_thread(run, [str(each) for each in arguments])
        return Ran(code, *capsys.readouterr())

    return command


@pytest.fixture
def council(chamber, typed, monkeypatch):
    """The command, with a cluster and a worker."""
    monkeypatch.chdir(chamber.cwd)
    return typed


@pytest.fixture
def offline(typed, tmp_path, monkeypatch):
    """The command on a machine with no key. Afterwards, no service may have been started."""
    for name, folder in {"COUNCIL_HOME": "home", "COUNCIL_LOGS": "logs", "HOME": "user"}.items():
        monkeypatch.setenv(name, str(tmp_path / folder))
    monkeypatch.chdir(tmp_path)
    yield typed
    assert not (tmp_path / "home" / "service").exists()
