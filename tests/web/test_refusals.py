import asyncio
import json
import os
import re
import stat
import sys
from pathlib import Path

import httpx2
import pytest

from chamber import QUESTION, SEATS
from council.domain import limits
from council.domain.errors import BadInput
from council.settings import Settings
from council.web import slow_clients
from council.web.bodies import NAMES_SIZE
from council.web.serve import listen
from council.web.token import api_token
from machines import COUNCIL, Machine
from temporal_server import TemporalServer
from web_server import serving

DESIGN = {"question": QUESTION, "seats": SEATS}
JSON = {"Content-Type": "application/json"}
BAD = [
    (b"", 422, "required"),
    (b'{"question": "cut', 400, "not JSON"),
    (b"\x89PNG\r\n\x1a\n\0\0", 400, "not JSON"),
    (b'{"question": "half \\ud800 a pair"}', 400, "not JSON"),
    (b'{"question": "Why?", "budget": NaN}', 400, "not JSON"),
    (b"[" * 100_000, 400, "not JSON"),
    ([], 422, "not valid"),
    ({}, 422, "needs a question"),
    (DESIGN | {"format": "trial"}, 422, "format"),
    (DESIGN | {"seats": ["qa-enginer"]}, 422, "qa-engineer"),
    (DESIGN | {"seats": ["historian"] * 17}, 422, "16"),
    (DESIGN | {"budget": 100.01}, 422, "max_budget"),
    (DESIGN | {"question": "why " * 26_000}, 413, "100 KB"),
    (DESIGN | {"files": [{"path": "big.md", "text": "a" * (limits.CONTEXT_FILE + 1)}]}, 413, "big.md"),
    (DESIGN | {"files": [{}] * 400_000}, 413, "100,000 JSON values"),
    (DESIGN | {"files": [{}] * 1000}, 422, "files.0.path"),
    (DESIGN | {"files": ["notes.md"]}, 422, "files.0"),
    (DESIGN | {"workspace": {"cwd": "."}}, 422, "workspace"),
    (DESIGN | {"check": "make test"}, 422, "check"),
    (DESIGN | {"snapshot": "0" * 32}, 422, "set by the client"),
    (DESIGN | {"resume": True}, 422, "set by the client"),
    (DESIGN | {"follows": "last"}, 404, "no council"),
    ({"format": "review"}, 422, "something to review"),
    ({"format": "audit", "paths": ["."]}, 422, "repository"),
    ({"format": "review", "pr": "17"}, 422, "not a pull request"),
    ({"format": "review", "pr": "https://github.com/acme/shop/pull/1"}, 422, "not served"),
]


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path, logs=tmp_path / "logs", store=str(tmp_path / "store"))


async def status_of(reader, writer):
    status = int((await asyncio.wait_for(reader.readline(), 30)).split()[1])
    writer.close()
    return status


async def test_a_bad_request_gets_its_cause_and_starts_nothing(web, chamber):
    for body, status, cause in BAD:
        content = body if isinstance(body, bytes) else json.dumps(body)
        answer = await web.http.post("/v1/councils", content=content, headers=JSON)
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text
    form = await web.http.post("/v1/councils", data={"question": QUESTION})
    assert form.status_code == 415 and "application/json" in form.json()["error"]
    assert not await chamber.deps.store.dates() and not chamber.models.calls


async def test_a_body_is_the_same_request_however_it_was_saved(web, chamber):
    text = json.dumps(DESIGN | {"question": "Is the café's naïve queue enough?"}, indent=2, ensure_ascii=False)
    saved = [
        text.encode(),
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        text.encode("cp1252"),
    ]
    headers = JSON | {"Idempotency-Key": chamber.settings.task_queue}
    assert [(await web.http.post("/v1/councils", content=s, headers=headers)).status_code for s in saved] == [202] * 4


async def test_only_a_whole_id_names_a_council(web):
    id = (await web.http.post("/v1/councils", json=DESIGN)).json()["id"]
    for part in (id[:-1], "last", "%00", "a" * 300, f"{id}/files/..%2Fcontext.json"):
        assert (await web.http.get(f"/v1/councils/{part}")).status_code == 404


async def test_every_route_but_the_signed_one_needs_the_token(settings):
    async with serving(settings) as web:
        assert (await web.http.get("/v1/roles")).json()[0]["summary"]
        del web.http.headers["Authorization"]
        paths = (await web.http.get("/openapi.json")).json()["paths"]
        assert (await web.http.get("/healthz")).json() == {"status": "ok"}
        for path in paths.keys() - {"/healthz"}:
            for method in paths[path]:
                for given in ("", "Bearer", f"Bearer {web.token}x", f"Basic {web.token}", "Bearer é"):
                    headers = {"Authorization": given.encode()}
                    answer = await web.http.request(method, re.sub("[{}]", "", path), headers=headers)
                    assert answer.status_code == 401, (method, path)


async def test_a_body_is_refused_before_it_is_sent(settings):
    async with serving(settings) as web:
        assert await status_of(*await web.raw("POST /v1/councils", "Content-Length: 100", token=False)) == 401
        assert await status_of(*await web.raw("POST /v1/github/webhook", "Content-Length: 100")) == 401
        for path in ("/v1/councils", "/v1/github/webhook", "/"):
            assert await status_of(*await web.raw(f"POST {path}", f"Content-Length: {limits.HTTP_BODY + 1}")) == 413


async def test_a_chunked_body_is_refused_as_it_passes_the_limit(settings):
    async with serving(settings) as web:
        reader, writer = await web.raw("POST /v1/councils", "Transfer-Encoding: chunked")
        writer.write(b"%x\r\n" % (2 * limits.HTTP_BODY) + b" " * (limits.HTTP_BODY + 1))
        assert await status_of(reader, writer) == 413


async def test_what_looks_like_json_inside_a_text_does_not_count_as_values(web):
    file = {"path": "rows.json", "text": '[{"a": "\\\\"},' * 60_000}
    assert (await web.http.post("/v1/councils", json=DESIGN | {"files": [file]})).status_code == 202


async def refused_within_300_mb(settings, temporal, posts):
    """The statuses that a service of its own gives to these paths, bodies and headers, all sent at once."""
    if sys.platform != "linux":
        pytest.skip("reads the peak memory from /proc")
    secrets = {"COUNCIL_API_TOKEN": "the-token", "COUNCIL_WEBHOOK_SECRET": "the-secret"}
    env = os.environ | secrets | {"TEMPORAL_ADDRESS": temporal.address}
    machine = Machine(settings.home / "service", env).start(COUNCIL, "serve", "--port", "0")
    headers = {"Authorization": "Bearer the-token", "X-Hub-Signature-256": "sha256=0"}
    try:
        await machine.says("Serving on")
        url = re.search(r"http://[\d.]+:\d+", machine.output)[0]
        async with httpx2.AsyncClient(base_url=url, headers=headers, timeout=120, trust_env=False) as http:
            answers = await asyncio.gather(*(http.post(path, content=body, headers=own) for path, body, own in posts))
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{machine.process.pid}/status").read_text())[1]
    finally:
        machine.kill()
    assert int(peak) < 300_000
    return [answer.status_code for answer in answers]


async def test_bodies_of_many_values_and_many_large_bodies_at_once_are_refused_within_300_mb(settings, temporal):
    room = limits.HTTP_BODY - 100
    bodies = [
        b'{"files": [%s{}]}' % (b"{}," * (room // 3)),
        b'{"files": [%s{}]}' % (b"{}," * 49_000),
        b"{%s}" % b",".join(b'"%d": 0' % number for number in range(99_000)),
        b'{"format": "review", "diff": "x", "previous": {"turns": [%s{}]}}' % (b"{}," * 49_000),
        '{"question": "😀%s"}'.encode() % (b"a" * room),
        '{"question": "😀%s ", "intent": "😀%s"}'.encode() % (b"a" * (limits.DIFF - 9), b"a" * (room - limits.DIFF)),
    ]
    posts = [("/v1/councils", body, JSON) for body in bodies] + [("/v1/github/webhook", bodies[0], JSON)] * 6
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    posts += [("/v1/github/webhook", b"payload=" + b"%41" * 700_000, form)]
    assert await refused_within_300_mb(settings, temporal, posts) == [413, 422, 422, 422, 413, 413, *[401] * 6, 413]


async def test_fields_with_long_names_are_refused_within_300_mb(settings, temporal):
    bodies = [
        '{"😀%s" : 0}'.encode() % (b"a" * (limits.DIFF - 9)),
        b"{%s}" % b",".join('"😀%d%s": 0'.encode() % (number, b"a" * 29_000) for number in range(850)),
        '{"😀%s": 0, "intent": "😀%s"}'.encode() % (b"a" * (NAMES_SIZE - 20), b"a" * (limits.DIFF - 9)),
    ]
    posts = [("/v1/councils", body, JSON) for body in bodies]
    assert await refused_within_300_mb(settings, temporal, posts) == [413, 413, 422]


@pytest.mark.parametrize(
    ("begun", "status"),
    [
        ("", None),
        ("GET /healthz HTTP/1.1\r\nX-Long: ", 408),
        ("POST /v1/councils HTTP/1.1\r\nAuthorization: Bearer TOKEN\r\nEND", 408),
        ("POST /v1/councils HTTP/1.1\r\nEND", 401),
        ("POST /v1/github/webhook HTTP/1.1\r\nX-Hub-Signature-256: sha256=0\r\nEND", 408),
        ("POST /sign-in HTTP/1.1\r\nSec-Fetch-Site: same-origin\r\nEND", 408),
    ],
)
async def test_a_client_that_sends_slowly_loses_its_connection(settings, monkeypatch, caplog, begun, status):
    monkeypatch.setattr(slow_clients, "TICK_SECONDS", 0.02)
    monkeypatch.setenv("COUNCIL_WEBHOOK_SECRET", "the-secret")
    end = "Host: 127.0.0.1\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 90000\r\n\r\n"
    async with serving(settings) as web, asyncio.timeout(30):
        reader, writer = await asyncio.open_connection("127.0.0.1", web.http.base_url.port)
        writer.write(begun.replace("TOKEN", web.token).replace("END", end).encode())
        answer = asyncio.create_task(reader.readline())
        while not writer.is_closing() and not reader.at_eof():
            writer.write(b"a" * bool(begun))
            await asyncio.sleep(0.005)
        line = await answer
        writer.close()
    assert (int(line.split()[1]) if line else None) == status
    assert not [record for record in caplog.records if record.exc_info]


async def test_a_client_that_reads_nothing_loses_its_connection_and_one_that_waits_keeps_it(web, chamber, monkeypatch):
    monkeypatch.setattr(slow_clients, "TICK_SECONDS", 0.005)
    id = (await web.http.post("/v1/councils", json=DESIGN)).json()["id"]
    await web.http.get(f"/v1/councils/{id}?wait=30")
    await chamber.deps.store.saved(id).put("long.md", b"a" * 20_000_000)
    stream, watcher = await web.raw(f"GET /v1/councils/{id}/events")
    _, idler = await web.raw(f"GET /v1/councils/{id}/files/long.md")
    idler.transport.pause_reading()
    while not idler.is_closing():
        idler.write(b"\r\n")
        await asyncio.sleep(0.05)
    await web.http.post(f"/v1/councils/{id}/halt")
    assert await stream.readuntil(b"event: ended")
    watcher.close()


async def test_with_temporal_down_the_answer_is_503_until_it_is_back(settings, models, tmp_path, monkeypatch, capfd):
    temporal = TemporalServer(tmp_path / "temporal")
    for name, value in (models.env | {"TEMPORAL_ADDRESS": temporal.address}).items():
        monkeypatch.setenv(name, value)

    async def statuses():
        reads = [web.http.get(path) for path in ("/healthz", "/v1/councils", "/v1/councils/a", "/v1/councils/a/events")]
        async with asyncio.timeout(30):
            answers = await asyncio.gather(web.http.post("/v1/councils", json=DESIGN), *reads)
        assert all("Temporal" in a.json()["error"] and a.headers["retry-after"] for a in answers if a.status_code > 500)
        return [answer.status_code for answer in answers]

    async with serving(settings) as web:
        assert await statuses() == [503] * 5
        try:
            temporal.start()
            assert await statuses() == [202, 200, 200, 404, 404]
        finally:
            temporal.kill()
        assert await statuses() == [503] * 5
    assert "retried" not in capfd.readouterr().out


def test_the_token_is_made_once_and_kept_private_unless_one_is_set(settings, monkeypatch):
    file, token = settings.home / "api-token", api_token(settings)
    assert len(token) >= 40 and api_token(settings) == token
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.write_text(f"{token}\r\n", "utf-8-sig")
    assert api_token(settings) == token
    file.write_text("\n")
    with pytest.raises(BadInput, match="api-token must hold one token"):
        api_token(settings)
    monkeypatch.setenv("COUNCIL_API_TOKEN", "set-by-the-operator\n")
    assert api_token(settings) == "set-by-the-operator"


def test_a_port_that_is_taken_is_named():
    with listen("127.0.0.1", 0) as taken, pytest.raises(BadInput, match="another --host or --port"):
        listen("127.0.0.1", taken.getsockname()[1])
