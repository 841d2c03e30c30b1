"""Gateways and local servers, through the real SDK. The refusals follow those in their users' bug reports."""

import asyncio
import json
import socket

import jsonschema
import pytest

from council.domain.cost import tokens_in
from council.providers import remembered
from council.providers.catalog import describe
from council.providers.wire import PromptImage, ProviderError, ToolCall
from fake_gateway import events, reads_the_schema
from provider_calls import READ, SCHEMA, ask
from reviewing import shop
from standin import KEY, Turn

ANSWER = {"position": "Move.", "verdict": "yes", "score": 7, "risks": []}
TEXT = json.dumps(ANSWER)
REFUSALS = {
    "json_schema": "This response_format type is unavailable now",
    "maxItems": "output_config.format.schema: For 'array' type, property 'maxItems' is not supported",
    "stream_options": "Unrecognized request argument supplied: stream_options",
    "stream": "Unsupported value: 'stream' does not support true with this model.",
    "tools": '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
    "max_tokens": "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
    "reasoning_effort": '"large" does not support thinking',
    "system": "System role not supported",
}

vendors = pytest.mark.parametrize("kind", ["anthropic", "openai"])


@pytest.fixture
async def acme(gateway, connect):
    return await connect("acme", gateway.section())


@pytest.fixture
def speaking(gateway, connect):
    """Connects to the gateway in a vendor's protocol."""

    def speaking(kind, more="", name="acme"):
        section = gateway.section(f'kind = "{kind}"\n{more}', name)
        return connect(name, section.replace("/v1", "") if kind == "anthropic" else section)

    return speaking


async def conclude(provider, **changes):
    """A seat's call, which reads with tools if it can."""
    history, exchange = [], await ask(provider, "large", tools=[READ], **changes)
    if exchange.text is None:
        results = [(call, "jobs = []") for call in exchange.tool_calls]
        history = exchange.replay + provider.tool_results(results) + provider.user_says("Answer now.")
        exchange = await ask(provider, "large", history, tools=[READ], last=True, **changes)
    jsonschema.validate(json.loads(exchange.text), SCHEMA)
    return exchange


def drops(*fields):
    """A gateway's rule that passes each request on without these."""

    def rule(body):
        for field in fields:
            body.pop(field, None)

    return rule


def delta(reason=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": reason}]}


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("word", REFUSALS)
async def test_a_refused_feature_is_given_up_alone_and_remembered(word, is_named, gateway, acme, connect):
    gateway.refuses(word, REFUSALS[word] if is_named else "Bad request")
    await conclude(acme)
    assert len(gateway.refused) == 1 or not is_named
    gateway.refused.clear(), gateway.calls.clear()

    await conclude(await connect("acme", gateway.section()))
    assert not gateway.refused
    sent = json.dumps([call.body for call in gateway.calls])
    depends = {"json_schema": {"maxItems"}, "stream": {"stream_options"}}.get(word, set())
    assert {each for each in REFUSALS if f'"{each}"' not in sent} == {word} | depends
    assert ("max_completion_tokens" in sent) == (word == "max_tokens")


@pytest.mark.parametrize("is_named", [True, False])
async def test_a_server_that_refuses_everything_but_messages_still_answers(is_named, gateway, acme):
    for word, message in REFUSALS.items():
        gateway.refuses(word, message if is_named else "Bad request")
    gateway.refuses("json_object", "'response_format.type' must be 'text'" if is_named else "Bad request")
    assert "answered without tools" in (await conclude(acme)).notices[0]
    assert set(gateway.calls[0].body) <= {"model", "messages", "max_completion_tokens"}
    assert "Be brief." in gateway.calls[0].prompt


@pytest.mark.parametrize(
    ("status", "message"),
    [(404, "No endpoints found that support tool use."), (500, "tools param requires --jinja flag"), (422, "tools")],
)
async def test_a_refusal_may_come_under_another_status(status, message, gateway, acme, configure):
    gateway.refuses("tools", message, status)
    await conclude(acme)
    assert not describe("acme:large", configure(gateway.section())).tools


async def test_a_last_turn_puts_tool_calls_in_words_where_they_need_tools_beside_them(gateway, acme):
    refusal = 400, {"message": "The toolConfig field must be defined when using toolUse and toolResult blocks."}
    gateway.rules.append(lambda body: "tools" not in body and "tool_calls" in str(body) and refusal)
    gateway.script = lambda call: Turn(tool=("read", {"path": "queue.py"}))
    await conclude(acme)
    assert [message["role"] for message in gateway.calls[-1].body["messages"]] == [
        "system",
        "user",
        "assistant",
        "user",
    ]
    assert "queue.py" in gateway.calls[-1].prompt and "jobs = []" in gateway.calls[-1].prompt


async def test_tools_that_worked_are_not_forgotten_for_one_bad_turn(gateway, acme, configure):
    gateway.script = lambda call: Turn(tool=("read", {"path": "queue.py"}))
    first = await ask(acme, "large", tools=[READ])
    gateway.refuses("tools", "Could not parse a tool call")
    assert (await ask(acme, "large", first.replay + acme.tool_results([(first.tool_calls[0], "x")]), tools=[READ])).text
    assert describe("acme:large", configure(gateway.section())).tools


async def test_thoughts_are_sent_back_only_to_a_server_that_takes_them(gateway, acme):
    gateway.refuses("reasoning", "'messages.2' : property 'reasoning' is unsupported")
    history = [{"role": "assistant", "content": "{}", "reasoning": "Hm."}, *acme.user_says("Fix it.")]
    await ask(acme, "large", history)
    assert gateway.calls[0].body["messages"][2] == {"role": "assistant", "content": "{}"}
    assert "reasoning_effort" in gateway.calls[0].body


async def test_an_output_limit_is_read_from_the_refusal(gateway, acme):
    refusal = 400, {"error": {"message": "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]"}}
    gateway.rules.append(lambda body: body["max_tokens"] > 4096 and refusal)
    await conclude(acme)
    assert ([call.body["max_tokens"] for call in gateway.calls], len(gateway.refused)) == ([4096, 4096], 1)


@pytest.mark.parametrize(
    ("message", "most"), [("Your team is suspended", 12), ("max_tokens 8192 exceeds the context length of 4096", 1)]
)
async def test_a_refusal_for_another_reason_teaches_nothing_and_is_shown(message, most, gateway, acme):
    await ask(acme, "large")
    gateway.answers({"error": message}, 400)
    with pytest.raises(ProviderError, match=message):
        await ask(acme, "large")
    assert len(gateway.refused) <= most
    gateway.rules.clear()
    await ask(acme, "large")
    assert gateway.calls[1].body == gateway.calls[0].body


async def test_an_attempt_that_was_billed_is_reported_and_not_repeated(gateway, acme):
    usage = {"usage": {"prompt_tokens": 50, "completion_tokens": 5}}
    gateway.answers(events(delta(content="{") | usage, {"error": {"code": 400, "message": "bad json_schema"}}))
    with pytest.raises(ProviderError) as caught:
        await ask(acme, "large")
    assert (caught.value.usage.input_tokens, len(gateway.refused)) == (50, 1)


async def test_a_fact_holds_for_one_address_and_model_until_it_expires(gateway, acme, configure, monkeypatch):
    gateway.refuses("tools", REFUSALS["tools"])
    await conclude(acme)
    settings = configure(gateway.section() + '[providers.other]\nbase_url = "http://127.0.0.1:1/v1"')
    assert [describe(m, settings).tools for m in ("acme:large", "acme:small", "other:large")] == [False, True, True]
    monkeypatch.setattr(remembered, "KEPT_SECONDS", 0)
    assert describe("acme:large", settings).tools


async def test_settings_win_over_what_is_learnt(gateway, acme, connect):
    gateway.refuses("tools", REFUSALS["tools"])
    await conclude(acme)
    with pytest.raises(ProviderError, match="enable-auto-tool-choice"):
        await conclude(await connect("acme", gateway.section("supports_by_model.large = { tools = true }")))
    await conclude(await connect("acme", gateway.section("supports = { stream = false }")))
    assert "stream" not in gateway.calls[-1].body


@pytest.mark.parametrize(("kind", "word"), [("anthropic", "cache_control"), ("openai", "prompt_cache_breakpoint")])
async def test_the_vendors_protocols_learn_behind_a_gateway_too(kind, word, gateway, speaking):
    gateway.refuses(word, f"{word}: Extra inputs are not permitted")
    gateway.refuses("json_schema", "structured outputs are not supported")
    gateway.listing = 404, {"detail": "Not Found"}
    provider = await speaking(kind)
    assert await provider.handshake("large") is None
    for _ in range(2):
        await conclude(provider)
    assert len(gateway.refused) == 2


@vendors
async def test_a_gateway_that_drops_the_schema_unannounced_still_shows_it_to_the_model(kind, gateway, speaking):
    gateway.rules.append(drops("output_config", "text"))
    assert set(json.loads((await ask(await speaking(kind), "large")).text)) == set(ANSWER)


@pytest.mark.in_memory
async def test_a_repair_shows_the_schema_at_any_address(gateway, chamber, monkeypatch):
    gateway.rules.append(drops("output_config"))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", gateway.url)
    await chamber.restart()
    record = await chamber.run("panel", members=["opus", "sonnet"])
    assert (record.status, len({turn.seat for turn in record.turns})) == ("concluded", 2)
    assert "cannot be used" in gateway.calls[-1].prompt


@pytest.mark.parametrize("name", ["acme", "anthropic"])
async def test_a_messages_gateway_gets_the_key_in_both_headers_unless_one_is_set(name, gateway, speaking):
    for more in ("", 'headers = { X-API-Key = "own" }'):
        await ask(await speaking("anthropic", more, name), "large")
    sent = [(headers.get_all("x-api-key"), headers["authorization"]) for _, headers in gateway.requests]
    assert sent == [([KEY], f"Bearer {KEY}"), (["own"], f"Bearer {KEY}")]


@vendors
async def test_a_key_that_may_not_look_models_up_passes_the_handshake(kind, gateway, speaking):
    scopes = "Missing scopes: api.model.read. Check your restricted API key."
    for status, message in [(403, scopes), (401, scopes), (403, "/v1/models/large is barred"), (400, "Bad route")]:
        gateway.listing = status, {"error": {"message": message}}
        assert await (await speaking(kind)).handshake("large") is None
    for status, message in [(403, "No access to model large"), (400, "Invalid API key"), (401, "Who are you?")]:
        gateway.listing = status, {"error": {"message": message}}
        with pytest.raises(ProviderError, match=message):
            await (await speaking(kind)).handshake("large")


@vendors
@pytest.mark.parametrize("how", ["buffered", "refused", "set"])
async def test_a_reply_may_come_whole_in_the_vendors_protocols(kind, how, gateway, speaking):
    gateway.script = lambda call: Turn(tool=("read", {"path": "queue.py"}))
    if how == "buffered":
        gateway.rules.append(drops("stream"))
    else:
        gateway.refuses("stream", REFUSALS["stream"])
    provider = await speaking(kind, "supports = { stream = false }" * (how == "set"))
    assert (await conclude(provider)).usage.input_tokens == gateway.calls[1].input_tokens
    assert len(gateway.refused) == (how == "refused")
    gateway.script = lambda call: Turn(truncated=True)
    with pytest.raises(ProviderError, match="output limit") as caught:
        await ask(provider, "large")
    assert caught.value.usage


async def test_thoughts_are_asked_for_without_an_effort_and_not_where_that_is_refused(gateway, speaking):
    provider = await speaking("openai", "supports = { effort = false }")
    await ask(provider, "large")
    gateway.refuses("include", "Encrypted content is not supported with this model.")
    await ask(provider, "large")
    assert ["include" in call.body for call in gateway.calls] == [True, False]


@pytest.mark.parametrize("sealed", [None, "gAAA"])
async def test_thoughts_that_the_server_cannot_take_back_are_left_out(sealed, gateway, speaking):
    message = "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false."
    gateway.refuses("rs_1", message, 404)
    call = {"type": "function_call", "call_id": "c", "name": "read", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c", "output": "jobs = []"}
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": sealed}
    await ask(await speaking("openai"), "large", [thought, call | {"id": "fc_1"}, result], tools=[READ])
    assert (gateway.calls[0].body["input"][3:], len(gateway.refused)) == ([call, result], bool(sealed))


async def test_null_stands_for_a_field_that_is_absent(gateway, acme):
    first = {"index": 0, "id": "c", "type": "function", "function": {"name": "read", "arguments": None}}
    rest = {"index": 0, "id": None, "type": None, "function": {"name": None, "arguments": '{"path": "a"}'}}
    chunks = [delta(role=None, content=None, tool_calls=calls) for calls in (None, [first], [rest], None)]
    gateway.answers(events(*chunks, {"choices": None}, {"choices": [{"delta": None}]}, delta("tool_calls")))
    assert (await ask(acme, "large", tools=[READ])).tool_calls == [ToolCall("c", "read", '{"path": "a"}')]


@pytest.mark.parametrize("kind", ["compatible", "anthropic", "openai"])
async def test_token_counts_may_be_strings(kind, gateway, speaking):
    counts = {"input_tokens": "50", "output_tokens": "5"}
    said = {"type": "message", "content": [{"type": "output_text", "text": TEXT}]}
    replies = {
        "compatible": delta("stop", content=TEXT) | {"usage": {"prompt_tokens": "50", "total_tokens": "55"}},
        "anthropic": {"content": [{"type": "text", "text": TEXT}], "stop_reason": "end_turn", "usage": counts},
        "openai": {"status": "completed", "output": [said], "usage": counts},
    }
    gateway.answers(replies[kind])
    usage = (await ask(await speaking(kind), "large")).usage
    assert (usage.input_tokens, usage.output_tokens) == (50, 5)


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"message": {"content": TEXT}, "finish_reason": "stop"}]},
        events(delta(content=TEXT), "[DONE]"),
        events(delta("STOP", content=TEXT)),
        ": OPENROUTER PROCESSING\n\n" + events({"choices": []}, delta("end_turn", content=TEXT), {"choices": None}),
        events(
            delta(content=[{"type": "thinking", "thinking": []}]),
            delta("stop", content=[{"type": "text", "text": TEXT}]),
        ),
        events(delta(reasoning_content=TEXT), delta("stop", content="")),
        events(delta("stop", content=f'Given {{"retries": 3}}, I say:\n{TEXT}\nHope that helps {{really}}!')),
        events(delta(content=TEXT[:9]), "null", "", "ping", delta("stop", content=TEXT[9:])),
        "id: 1\n" + events(delta(content=TEXT)) + ": ping\n\n" + events(delta("stop")),
        events(delta("end", content=TEXT)),
        {"success": True, "data": {"choices": [{"message": {"content": TEXT}}]}},
        {"choices": [{"message": {"content": ANSWER}, "finish_reason": "stop"}]},
    ],
    ids=[
        *("no stream", "no reason", "upper case", "comments", "parts", "in the thoughts", "prose", "keep-alives"),
        *("a comment after an id", "a reason of its own", "an envelope", "parsed"),
    ],
)
async def test_an_answer_is_read_in_each_dialect(reply, gateway, acme):
    gateway.answers(reply)
    assert json.loads((await ask(acme, "large")).text) == ANSWER


@pytest.mark.parametrize(
    "piece",
    [
        {"role": "assistant", "content": "word "},
        {"content": "word\ud83d"},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "word "}]}]},
        {"reasoning": "word ", "reasoning_content": "word ", "reasoning_details": [{"text": "word "}]},
        {"tool_calls": [{"index": 0, "id": "call_1", "function": {"name": "read", "arguments": "word "}}]},
    ],
)
async def test_a_stream_that_breaks_off_counts_its_words_once_in_each_dialect(piece, gateway, acme):
    gateway.answers(events(*[delta(**piece)] * 70))
    with pytest.raises(ProviderError, match="cut off") as caught:
        await ask(acme, "large")
    assert caught.value.streamed_tokens == tokens_in("word " * 70)


async def test_a_tool_calls_arguments_may_be_an_object(gateway, acme):
    gateway.answers(events(delta("stop", tool_calls=[{"function": {"name": "read", "arguments": {"path": "a"}}}])))
    [call] = (await ask(acme, "large", tools=[READ])).tool_calls
    assert call.id and json.loads(call.arguments) == {"path": "a"}


@pytest.mark.parametrize(
    ("status", "body", "says", "retry"),
    [
        (200, {"error": {"message": "Insufficient credits", "code": 402}}, "Insufficient credits", "never"),
        (200, {"error": "Unexpected endpoint or method. (POST /chat)"}, "Unexpected endpoint", "never"),
        (200, {"base_resp": {"status_code": 1008, "status_msg": "low balance"}}, "low balance", "soon"),
        (200, "<html><style>p{}</style><h1>Sign in to the VPN</h1></html>", "200): Sign in to the VPN.", "never"),
        (200, events({"object": "error", "message": "Engine died", "code": 500}), "Engine died", "soon"),
        (200, events({"choices": [{"error": {"code": 429, "message": "Busy upstream"}}]}), "Busy up", "rate_limit"),
        (200, events(delta(content=TEXT[:20]), "[DONE]"), "cut off", "soon"),
        (200, events(delta(content="{"), '{"choices": [', delta("stop")), "cannot be read", "soon"),
        (200, events(delta("network_error", content=TEXT)), "network_error", "soon"),
        (200, "", "cut off", "soon"),
        (
            429,
            {"error": {"message": "Provider error", "metadata": {"raw": '{"detail": "Daily"}'}}},
            ": Daily.",
            "rate_limit",
        ),
        (
            422,
            {"detail": [{"loc": ["body", "model"], "msg": "Required", "input": "x"}]},
            "body.model: Required.",
            "never",
        ),
        (403, {"errors": [{"code": 10000, "message": "Wrong account"}]}, "Wrong account", "never"),
        (502, "<html><body><h1>Bad Gateway</h1></body></html>", "(502): Bad Gateway.", "soon"),
        (400, {"error": {"code": "tool_use_failed", "message": "Bad tool call"}}, "Bad tool call", "soon"),
        (308, "", "redirects", "never"),
    ],
)
async def test_the_user_sees_the_providers_real_reason(status, body, says, retry, gateway, acme):
    gateway.answers(body, status)
    with pytest.raises(ProviderError) as caught:
        await ask(acme, "large")
    assert says in str(caught.value)
    assert caught.value.retry == retry


@pytest.mark.parametrize("name", ["anthropic", "openai"])
async def test_an_error_under_status_200_is_shown_in_the_vendors_protocols_too(name, gateway, connect):
    gateway.answers({"error": {"message": "Budget has been exceeded"}})
    with pytest.raises(ProviderError, match="Budget has been exceeded"):
        await ask(await connect(name), "large")


@pytest.mark.parametrize(
    "listing", [(404, "Not found"), (405, {}), (403, {"error": "key barred"}), (200, "<html>"), (200, {"error": "?"})]
)
async def test_a_server_needs_no_list_of_models(listing, gateway, acme):
    gateway.listing = listing
    assert await acme.handshake("large") is None


async def test_a_long_list_is_fetched_once_for_all_its_models_and_again_for_one_that_it_lacks(gateway, acme):
    entries = [{"id": f"m{number}", "context_length": 200_000 + number} for number in range(5000)]
    gateway.listing = 200, {"data": entries}
    assert await asyncio.gather(*map(acme.handshake, ("m1", "m4999"))) == [168_001, 172_999]
    assert (await acme.handshake("m2"), len(gateway.requests)) == (168_002, 1)
    entries.append({"id": "new", "context_length": 8000})
    assert await acme.handshake("new") == 6000


async def test_a_bad_key_fails_the_handshake_under_any_status(gateway, acme):
    gateway.listing = 400, [{"error": {"message": "Please pass a valid API key"}}]
    with pytest.raises(ProviderError, match="valid API key"):
        await acme.handshake("large")


async def test_a_gateways_window_price_and_features_are_used(gateway, connect, configure):
    entry = {
        "id": "new/model",
        "context_length": 400_000,
        "top_provider": {"max_completion_tokens": 16_000},
        "pricing": {"prompt": "0.0000006", "completion": "0.0000025", "input_cache_read": "0.00000015"},
        "architecture": {"input_modalities": ["text", "image"]},
        "supported_parameters": ["max_tokens", "response_format"],
    }
    gateway.listing = 200, {"data": [entry, {"id": "router/auto", "pricing": {"prompt": "-1", "completion": "-1"}}]}
    section = gateway.section(name="openrouter")
    openrouter = await connect("openrouter", section)
    assert [await openrouter.handshake(model) for model in ("new/model", "router/auto")] == [384_000, None]
    info = describe("openrouter:new/model", configure(section))
    assert (info.window, info.tools, info.sees_images) == (384_000, False, True)
    assert (info.price.input, info.price.output, info.price.cache_read) == (0.6, 2.5, 0.15)
    assert describe("openrouter:router/auto", configure(section)).price is None
    await ask(openrouter, "new/model")
    assert gateway.calls[0].body["response_format"] == {"type": "json_object"}
    own = describe(
        "openrouter:new/model", configure(section + 'window = 8000\nprices."new/model" = {input=1, output=1}')
    )
    assert (own.window, own.price.input) == (6000, 1)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("anthropic", {"id": "large", "lifecycle": "retired"}),
        ("openai", {"id": "large", "shutdown_date": "2025-02-01"}),
        ("acme", {"data": [{"id": "large", "expiration_date": "2025-02-01"}]}),
    ],
)
async def test_a_retired_model_fails_the_handshake(name, body, gateway, connect):
    gateway.listing = 200, body
    with pytest.raises(ProviderError, match="retired large"):
        await (await connect(name, gateway.section())).handshake("large")


@pytest.mark.parametrize("name", ["anthropic", "openai", "acme"])
async def test_loopback_is_reached_past_a_proxy_with_the_users_headers(name, gateway, connect, monkeypatch):
    headers = 'headers = { X-Team = "payments" }\nheaders_env = { X-Gateway-Key = "GATE" }'
    section = gateway.section(headers) if name == "acme" else f"[providers.{name}]\n{headers}"
    with pytest.raises(ProviderError, match="Set GATE"):
        await connect(name, section)
    monkeypatch.setenv("GATE", "a-gateway-secret")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for variable in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (variable, variable.upper()):
                monkeypatch.setenv(spelling, "" if "no_" in variable else f"http://127.0.0.1:{unused.getsockname()[1]}")
        gateway.script = lambda call: Turn(status=401, error={"message": "a-gateway-secret is wrong"})
        with pytest.raises(ProviderError, match=r"\[key\] is wrong"):
            await ask(await connect(name, section), "large")
    [(_, sent)] = gateway.requests
    assert (sent["x-team"], sent["x-gateway-key"]) == ("payments", "a-gateway-secret")


async def test_images_are_sent_and_never_dropped_after_a_refusal(gateway, acme):
    images = [PromptImage("queue.png", "image/png", "aGk=", 100)]
    await ask(acme, "large", images=images)
    assert [part["type"] for part in gateway.calls[0].body["messages"][1]["content"]] == ["text", "image_url", "text"]
    gateway.refuses("image_url", "image input is not supported")
    with pytest.raises(ProviderError, match="image input is not supported"):
        await ask(acme, "large", images=images)


@pytest.mark.in_memory
async def test_a_council_concludes_on_a_bare_server_and_the_next_card_says_what_it_lacks(gateway, chamber):
    for word, message in REFUSALS.items():
        gateway.refuses(word, message)
    pricing = {"prompt": "0.000001", "completion": "0.000002"}
    gateway.listing = 200, {"data": [{"id": "large", "context_length": 200_000, "pricing": pricing}]}
    gateway.script = lambda call: reads_the_schema(call, "Here you are:\n%s\nAnything else?", served_by="large-q4.gguf")
    await chamber.restart(gateway.section())
    repo = shop(chamber)

    first = await chamber.run("review", "", cwd=repo.root, members=["acme"], chair="acme")
    assert (first.status, first.card.models["acme:large"].window) == ("concluded", 168_000)
    assert first.cost.usd > 0 and first.cost.calls == len(gateway.calls)
    notices = [remark.text for remark in first.conversation if remark.kind == "notice"]
    assert notices.count("acme:large was answered by large-q4.gguf.") == 1
    assert any("without tools" in notice for notice in notices)

    council = await chamber.start("design", cwd=repo.root, model="acme")
    assert "No tools: acme:large" in (await council.wait()).card.text
