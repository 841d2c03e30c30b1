"""The server behind `council open`."""

import asyncio
import json
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest

from chamber import QUESTION, until
from council.domain.errors import Unreachable
from council.web.page import local

pytestmark = pytest.mark.asyncio(loop_scope="session")


def process_of(chamber):
    return psutil.Process(json.loads((chamber.home / "page/server.json").read_text())["pid"])


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(autouse=True)
def _no_server_is_left(chamber):
    yield
    local.stop(chamber.settings)


async def test_one_server_is_started_found_again_replaced_and_stopped_when_idle(chamber):
    council = await chamber.start()
    links = await asyncio.gather(local.link(chamber.settings, council.id), local.link(chamber.settings, None))
    first, address = process_of(chamber), urlsplit(links[0]).netloc
    assert urlsplit(links[1]).netloc == address and links[0] != links[1]
    assert {each.laddr.ip for each in first.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False, timeout=60) as http:
        assert QUESTION in (await http.get(links[0])).text

        (chamber.home / "config.toml").write_text("idle_minutes = 0.03")
        assert urlsplit(await local.link(chamber.settings, None)).netloc == address
        second = process_of(chamber)
        async with http.stream("GET", f"http://{address}/councils/{council.id}/stream") as watching:
            assert watching.status_code == 200 and has_ended(first)
            with pytest.raises(TimeoutError):
                await until(lambda: has_ended(second), 3)
    await until(lambda: has_ended(second))


async def test_a_server_that_cannot_start_says_why(chamber, monkeypatch):
    monkeypatch.setenv("COUNCIL_API_TOKEN", "two words")
    with pytest.raises(Unreachable, match="COUNCIL_API_TOKEN must hold one token"):
        await local.link(chamber.settings, None)
