"""The three HTTP APIs, through the real SDKs."""

import asyncio
import json
import socket
from functools import partial
from types import SimpleNamespace

import jsonschema
import pytest

from council.domain.cost import tokens_in
from council.providers import hosted
from council.providers.wire import ProviderError
from provider_calls import READ, SCHEMA, ask
from standin import KEY, Turn
from standin.server import Handler

MODELS = {"anthropic": "claude-opus-5-6", "openai": "gpt-6.3-astra", "acme": "acme-large"}
LONG = "The queue runs on Redis and loses jobs on restart. " * 400
only = partial(pytest.mark.parametrize, "api", indirect=True)


def section(name, server, more=""):
    own = f'base_url = "{server.url}/v1"\napi_key_env = "ACME_API_KEY"\n' if name not in ("anthropic", "openai") else ""
    return f"[providers.{name}]\n{own}{more}"


@pytest.fixture(params=MODELS)
async def api(request, server, connect):
    name = request.param
    provider = await connect(name, section(name, server))

    async def fails(**turn):
        server.script = lambda call: Turn(**turn)
        with pytest.raises(ProviderError) as caught:
            await ask(provider, MODELS[name])
        assert len({json.dumps(call.body) for call in server.calls}) == len(server.calls), "the SDK retried"
        return caught.value

    return SimpleNamespace(
        name=name, provider=provider, model=MODELS[name], fails=fails, ask=partial(ask, provider, MODELS[name])
    )


async def test_an_answer_fits_the_schema_and_carries_its_tokens(api, server):
    began = []
    exchange = await api.ask(on_first_byte=lambda: began.append(1))
    jsonschema.validate(json.loads(exchange.text), SCHEMA)
    assert exchange.usage.input_tokens == server.calls[0].input_tokens
    assert exchange.usage.output_tokens > 0
    assert began == [1]
    assert not server.calls[0].stored


async def test_an_empty_part_of_the_prompt_is_not_sent(api, server):
    await api.ask(shared="", rules=" ")
    assert '": ""' not in json.dumps(server.calls[0].body)
    assert '": " "' not in json.dumps(server.calls[0].body)


async def test_a_tool_loop_replays_its_stored_history_and_ends_in_an_answer(api, server):
    server.script = lambda call: Turn(tool=("read", {"path": f"é{call.number}.py"}))
    history = []
    for number in (1, 2):
        exchange = await api.ask(history, tools=[READ])
        [call] = exchange.tool_calls
        assert (call.name, json.loads(call.arguments)) == ("read", {"path": f"é{number}.py"})
        history = json.loads(
            json.dumps(history + exchange.replay + api.provider.tool_results([(call, f"file {number}")]))
        )
    exchange = await api.ask(history, tools=[READ], last=True)
    jsonschema.validate(json.loads(exchange.text), SCHEMA)
    assert "file 1" in server.calls[-1].prompt
    assert server.calls[-1].tools == ([] if api.name == "acme" else ["read"])
    assert ("encrypted_content" in json.dumps(server.calls[-1].body["input"])) if api.name == "openai" else True


async def test_an_answer_can_be_sent_back_for_repair(api, server):
    first = await api.ask()
    await api.ask(first.replay + api.provider.user_says("Fix the score."), last=True)
    assert server.calls[0].marker in server.calls[1].prompt
    assert "Fix the score." in server.calls[1].prompt


@only(["acme"])
async def test_a_compatible_server_gets_tools_or_a_schema_and_nothing_else(api, server):
    exchange = await api.ask(tools=[READ])
    assert (exchange.text, exchange.tool_calls) == (None, [])
    await api.ask(exchange.replay + api.provider.user_says("Answer now."), tools=[READ], last=True)
    plain = {"model", "messages", "max_tokens", "reasoning_effort", "stream", "stream_options"}
    assert [set(call.body) - plain for call in server.calls] == [{"tools"}, {"response_format"}]
    assert '"verdict"' in server.calls[0].prompt


@only(["anthropic", "openai"])
async def test_the_second_seat_reads_the_shared_part_from_the_cache(api):
    first, second = await api.ask(shared=LONG, task="As QA."), await api.ask(shared=LONG, task="As SRE. " * 100)
    assert second.usage.cached_tokens == first.usage.written_tokens > 5000
    assert second.usage.written_tokens == 0


@only(["anthropic", "openai"])
async def test_a_tool_loop_reads_its_earlier_turns_from_the_cache(api, server):
    server.script = lambda call: Turn(tool=("read", {"path": "a.py"}))
    history = []
    for _ in range(3):
        exchange = await api.ask(history, tools=[READ])
        history += exchange.replay + api.provider.tool_results([(exchange.tool_calls[0], LONG)])
    assert exchange.usage.cached_tokens > 5000


@pytest.mark.parametrize(
    ("turn", "retry", "billed", "says"),
    [
        ({"status": 400}, "never", False, "(400): stand-in fault."),
        ({"status": 401}, "never", False, "_API_KEY"),
        ({"status": 402}, "never", False, "credit"),
        ({"status": 403}, "never", False, "denied"),
        ({"status": 404}, "never", False, "does not know"),
        ({"status": 408}, "soon", False, "408"),
        ({"status": 409}, "soon", False, "409"),
        ({"status": 429}, "rate_limit", False, "rate"),
        ({"status": 500}, "soon", False, "500"),
        ({"status": 529}, "soon", False, "529"),
        ({"status": 500, "headers": {"x-should-retry": "false"}}, "never", False, "500"),
        ({"status": 400, "headers": {"x-should-retry": "true"}}, "soon", False, "400"),
        ({"status": 429, "error": {"type": "insufficient_quota"}}, "never", False, "credit"),
        ({"status": 429, "error": {"code": "project_spend_limit_exceeded"}}, "never", False, "credit"),
        (
            {"status": 429, "error": {"details": {"error_code": "enforced_spend_limit_reached"}}},
            "never",
            False,
            "credit",
        ),
        ({"cut": True}, "soon", True, "cut off"),
        ({"drop": True, "stall": 0.1}, "soon", True, "connection"),
        ({"stream_error": True}, "soon", True, "stand-in fault"),
        ({"stream_error": "rate_limit_error"}, "rate_limit", True, "stand-in fault"),
        ({"stream_error": "invalid_request_error"}, "never", True, "stand-in fault"),
        ({"truncated": True}, "never", True, "max_output"),
        ({"refuse": True}, "never", True, "declined"),
        ({"text": ""}, "soon", True, "empty"),
    ],
    ids=str,
)
async def test_each_fault_is_named_and_classed(api, turn, retry, billed, says):
    error = await api.fails(**turn)
    assert (error.retry, error.billed) == (retry, billed)
    assert says in str(error)


@pytest.mark.parametrize("fault", [{"cut": True}, {"stream_error": "rate_limit_error"}], ids=str)
async def test_a_stream_that_breaks_off_tells_how_much_had_arrived(api, fault):
    error = await api.fails(text="word " * 3000, **fault)
    assert error.streamed_tokens == pytest.approx(tokens_in("word " * 2000), rel=0.01)


async def test_the_tokens_of_a_truncated_reply_still_count(api, server):
    error = await api.fails(truncated=True)
    assert error.usage.input_tokens == server.calls[0].input_tokens
    assert error.usage.output_tokens > 1


@only(["openai"])
@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "inf"}, None),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, None),
    ],
)
async def test_the_wait_that_a_provider_asks_for_is_passed_on(api, headers, seconds):
    assert (await api.fails(status=429, headers=headers)).retry_after == seconds


async def test_an_error_never_repeats_the_key(api):
    error = await api.fails(status=401, error={"message": f"Bad key {KEY}\x1b[2J"})
    assert "Bad key [key]." in str(error)
    assert error.__cause__ is None


@only(["anthropic"])
async def test_an_organisation_without_retention_is_told_which_model_to_use(api):
    assert "anthropic:claude-opus-5-5" in str(await api.fails(status=400, error={"message": "needs 30-day retention"}))


@only(["anthropic", "openai"])
async def test_another_of_a_vendors_models_is_a_billed_failure(api):
    error = await api.fails(served_by="gpt-5-mini")
    assert (error.retry, error.billed) == ("never", True)
    assert "gpt-5-mini" in str(error)


async def test_a_dated_snapshot_is_the_same_model(api, server):
    server.script = lambda call: Turn(served_by=f"{call.model}-2026-11-02")
    assert (await api.ask()).text


async def test_a_deployment_may_answer_as_its_configured_model(server, connect):
    server.script = lambda call: Turn(served_by="gpt-6.2-sol")
    assert (await ask(await connect("openai", '[providers.openai.served_as]\nprod = "gpt-6.2-sol"'), "prod")).text


@pytest.mark.parametrize("name", MODELS)
async def test_a_stalled_stream_ends_at_the_deadline(name, server, connect):
    server.script = lambda call: Turn(stall=60)
    with pytest.raises(ProviderError, match=r"within 0\.5 seconds") as caught:
        await ask(await connect(name, section(name, server, "timeout = 0.5")), MODELS[name])
    assert caught.value.retry == "soon"


async def test_cancelling_a_call_hangs_up(api, server):
    server.script = lambda call: Turn(stall=60)
    began = asyncio.Event()
    call = asyncio.create_task(api.ask(on_first_byte=began.set))
    await began.wait()
    call.cancel()
    async with asyncio.timeout(10):
        while server.calls[0].outcome != "abandoned":
            await asyncio.sleep(0.01)
    await asyncio.wait([call])
    assert call.cancelled()


async def test_a_server_that_is_down_is_worth_retrying(connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        provider = await connect("acme", f'[providers.acme]\nbase_url = "http://{address}/v1"')
        with pytest.raises(ProviderError, match=address) as caught:
            await provider.handshake("any")
    assert (caught.value.retry, caught.value.billed) == ("soon", False)


async def test_a_handshake_generates_nothing_and_gives_the_room_for_a_prompt(api, server):
    server.window = 40_000
    assert await api.provider.handshake(api.model) == {"anthropic": 40_000, "openai": None, "acme": 30_000}[api.name]
    assert not server.calls


async def test_handshakes_at_one_time_share_a_lookup_and_a_later_one_asks_again(api, server, monkeypatch):
    monkeypatch.setattr(hosted, "SHARED_LOOKUP_SECONDS", 0.05)
    dropped, *others = [asyncio.create_task(api.provider.handshake(api.model)) for _ in range(5)]
    await asyncio.sleep(0)
    dropped.cancel()
    await asyncio.gather(*others)
    assert len(server.lookups) == 1
    async with asyncio.timeout(30):
        while len(server.lookups) == 1:
            await api.provider.handshake(api.model)
            await asyncio.sleep(0.01)
    assert len(server.lookups) == 2


@only(["anthropic", "openai"])
async def test_a_lookup_that_failed_is_made_again_at_once_and_one_that_succeeded_is_not(api, server):
    server.known = lambda model: False
    with pytest.raises(ProviderError):
        await api.provider.handshake(api.model)
    server.known = lambda model: True
    for _ in range(3):
        await api.provider.handshake(api.model)
    assert len(server.lookups) == 2


@only(["anthropic", "openai"])
async def test_a_handshake_finds_an_unknown_model(api, server):
    server.known = lambda model: False
    with pytest.raises(ProviderError, match="does not know nonesuch"):
        await api.provider.handshake("nonesuch")


@pytest.mark.parametrize("kind", ["compatible", "openai", "anthropic"])
@pytest.mark.parametrize("own_key", [True, False])
async def test_no_vendor_credential_reaches_a_third_party(kind, own_key, server, connect, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "vendor-secret")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Team: vendor-secret\nAuthorization: Bearer vendor-secret")
    seen = []

    class Recording(Handler):
        def parse_request(self):
            parsed = super().parse_request()
            seen.append(str(self.headers))
            return parsed

    server.RequestHandlerClass = Recording
    url = server.url + ("" if kind == "anthropic" else "/v1")
    key = 'api_key_env = "ACME_API_KEY"' if own_key else ""
    provider = await connect("acme", f'[providers.acme]\nkind = "{kind}"\nbase_url = "{url}"\n{key}')
    results = await asyncio.gather(provider.handshake("m"), ask(provider, "m"), return_exceptions=True)
    assert [isinstance(result, ProviderError) for result in results] == [not own_key] * 2
    assert len(seen) == 2
    assert "vendor-secret" not in "".join(seen)


async def test_openrouter_is_told_to_route_only_where_the_schema_holds(server, connect):
    await ask(await connect("openrouter", section("openrouter", server)), "qwen/qwen3")
    assert server.calls[0].body["provider"] == {"require_parameters": True}


async def test_ollama_names_a_model_that_is_not_pulled(server, connect):
    server.listed = ["qwen3:latest"]
    ollama = await connect("ollama", section("ollama", server, "window = 8000"))
    assert await ollama.handshake("qwen3") == 6000
    with pytest.raises(ProviderError, match="ollama pull qwen4"):
        await ollama.handshake("qwen4")


async def test_a_prompt_that_ollama_cut_is_a_failure(server, connect):
    ollama = await connect("ollama", section("ollama", server, "window = 32000"))
    assert (await ask(ollama, "qwen3", shared=LONG)).text

    def reads_less(call):
        call.input_tokens = 2048
        return Turn()

    server.script = reads_less
    with pytest.raises(ProviderError, match="read only 2,048"):
        await ask(ollama, "qwen3", shared=LONG)


@only(["anthropic"])
async def test_calls_do_not_queue_for_a_connection(api, server):
    server.script = lambda call: Turn(stall=60)
    began = asyncio.Semaphore(0)
    calls = [asyncio.create_task(api.ask(on_first_byte=began.release)) for _ in range(120)]
    async with asyncio.timeout(50):
        for _ in calls:
            await began.acquire()
    assert [call.outcome for call in server.calls] == ["open"] * 120
    for call in calls:
        call.cancel()
    await asyncio.wait(calls)
