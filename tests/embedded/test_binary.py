import asyncio
import os
import socket
import sys

import pytest

from council.domain.errors import BadInput
from council.embedded.binary import find_binary
from council.workspace import search_paths
from repos import write

FIND = """
import asyncio, sys
from council.domain.errors import Unreachable
from council.embedded import service
from council.settings import Settings
try:
    asyncio.run(service.ensure(Settings.load()))
except Unreachable as error:
    sys.exit(str(error))
"""


def program(path):
    path.parent.mkdir(parents=True)
    path.touch(0o755)
    return path


@pytest.fixture
def bare(home, tmp_path, monkeypatch):
    """A machine with no Temporal CLI."""
    monkeypatch.delenv("COUNCIL_TEMPORAL_BINARY", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return home


async def test_the_variable_comes_before_path_and_path_before_the_cache(bare, tmp_path, monkeypatch):
    cached = program(tmp_path / "cache" / "council" / "temporal")
    assert await find_binary() == cached
    on_path = program(tmp_path / "bin" / "temporal")
    assert await find_binary() == on_path
    named = program(tmp_path / "named" / "cli")
    monkeypatch.chdir(named.parent)
    monkeypatch.setenv("COUNCIL_TEMPORAL_BINARY", "./cli")
    assert await find_binary() == named


async def test_a_variable_that_names_no_program_is_refused(bare, tmp_path, monkeypatch):
    monkeypatch.setenv("COUNCIL_TEMPORAL_BINARY", str(tmp_path / "missing"))
    with pytest.raises(BadInput, match=r"COUNCIL_TEMPORAL_BINARY is .*missing, which is not a program"):
        await bare.ensure()


async def test_a_checkout_that_is_not_installed_downloads_with_its_own_code(bare, tmp_path, monkeypatch):
    download = "import pathlib, sys; pathlib.Path(sys.argv[2]).touch(0o755)"
    write(tmp_path / "checkout", {"council/__init__.py": "", "council/embedded/download.py": download})
    monkeypatch.setattr(search_paths, "PACKAGE", tmp_path / "checkout/council")
    binary = await find_binary()
    assert (binary, binary.read_text()) == (tmp_path / "cache/council/temporal", "")
    assert not binary.with_name("download").exists()


async def test_a_first_download_with_no_network_names_the_remedies(bare, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        variables = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        variables["ALL_PROXY"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", FIND, env=variables, stderr=asyncio.subprocess.PIPE
        )
        said = (await process.communicate())[1].decode()
    assert "Cannot download the Temporal server" in said
    assert "COUNCIL_TEMPORAL_BINARY" in said
    assert "Traceback" not in said
    assert [file.name for file in (tmp_path / "cache" / "council").iterdir() if file.suffix != ".lock"] == []
