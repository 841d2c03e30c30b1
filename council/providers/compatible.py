"""Any server that speaks Chat Completions."""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import openai

from council.domain.base import Json
from council.domain.cost import tokens_in
from council.domain.errors import suggestion
from council.providers.abilities import Abilities, output_limit
from council.providers.answers import is_whole_object
from council.providers.catalog import window_of
from council.providers.chat_replies import ChatReply, streamed_text, usage_in
from council.providers.chat_requests import chat_request
from council.providers.failures import ApiError
from council.providers.hosted import BAD_KEY, NO_LOOKUP, Hosted
from council.providers.listings import entries_in, facts_in, plain_id, retired_on
from council.providers.openai_events import read_events
from council.providers.remembered import FRESH_SECONDS, remember
from council.providers.streams import Completion, object_in, read_whole
from council.providers.wire import Prompt, ProviderError, ToolCall

BAD_END = re.compile(
    "length|max_|window|filter|safety|sensitive|guardrail|recitation|prohibited|block|refus"
    "|error|fail|abort|cancel|timeout|insufficient|malformed"
)
"""Servers have many words for a good end. A reply that was cut for a reason not listed here will not fit its schema."""


class Adapter(Hosted):
    sdk = openai

    def _connect(self, options: Json) -> Any:
        client = openai.AsyncOpenAI(api_key=self._api_key, **options)
        self._create = client.chat.completions.with_streaming_response.create
        self._list = client.models.with_raw_response.list
        self._listing, self._listed_until, self._listed = asyncio.Lock(), 0.0, dict[str, Json]()
        return client

    async def _entries(self, model: str) -> dict[str, Json]:
        """A gateway's list runs to megabytes, so one that has the model serves all handshakes for a while."""
        async with self._listing:
            if time.monotonic() > self._listed_until or plain_id(model) not in self._listed:
                self._listed, response = {}, (await self._list()).http_response
                with suppress(ValueError):  # a server with no such route may answer with its home page
                    self._listed = entries_in(response.json())
                self._listed_until = time.monotonic() + FRESH_SECONDS
            return self._listed

    async def _look_up(self, model: str) -> int | None:
        listed = await self._entries(model)
        # OpenRouter lists a model without its routing variants, such as `:nitro`.
        entry = listed.get(plain_id(model)) or (listed.get(model.partition(":")[0]) if "/" in model else None)
        if entry is None and len(listed) == 1 and not self.spec.preset:
            [only] = listed.values()
            entry = only if "meta" in only else None  # llama.cpp serves its one model under any name
        # Gateways serve variants and deployments that they do not list. Ollama lists all that it has.
        if entry is None and self.spec.preset == "ollama":
            remedy = f"{suggestion(model, listed)} Fetch it with `ollama pull {model}`."
            raise ProviderError(f"{self.spec.title} does not have {model}.{remedy}")
        if day := retired_on(entry or {}):
            raise self._retired(model, day)
        facts = facts_in(entry or {})
        remember(self.spec, model, "listed", facts | {"is_listed": entry is not None})
        window = window_of(self.spec, model)
        return window - output_limit(self.spec, model, window) if "window" in facts else None

    def _has_no_lookup(self, model: str, error: ApiError) -> bool:
        """The list is of all models, so no refusal of it is about this one."""
        return error.status in (*NO_LOOKUP, 500) and not BAD_KEY.search(error.said)

    def tool_results(self, results: Sequence[tuple[ToolCall, str]]) -> list[Json]:
        return [{"role": "tool", "tool_call_id": call.id, "content": text} for call, text in results]

    def _request(self, model: str, prompt: Prompt, history: list[Json], last: bool, can: Abilities) -> Json:
        return chat_request(model, prompt, history, last, can)

    async def _read(self, model: str, body: Json, reply: Completion) -> None:
        chat = await self._receive(model, body, reply)
        message = chat.message
        if message.get("refusal"):
            raise self._declined(model, message["refusal"])
        if chat.reason and BAD_END.search(chat.reason):
            raise self._stopped(model, chat.reason)
        if self.spec.cuts_prompts and reply.usage:
            self._check_all_was_read(model, body["messages"], reply.usage.input_tokens)
        # LM Studio holds a thinking model's thoughts to the schema, and the answer ends up there.
        if not message.get("content") and "tools" not in body:
            thoughts = (message.get(name) for name in ("reasoning_content", "reasoning"))
            message["content"] = next(
                (text for text in thoughts if isinstance(text, str) and is_whole_object(text)), ""
            )
        reply.tool_calls = [
            ToolCall(c["id"], c["function"]["name"], c["function"]["arguments"]) for c in chat.tool_calls()
        ]
        reply.replay = [{"content": None if reply.tool_calls else ""} | message | {"role": "assistant"}]
        reply.text = None if "tools" in body else message["content"]

    async def _receive(self, model: str, body: Json, reply: Completion) -> ChatReply:
        """Raises unless the whole reply came."""
        chat = ChatReply()

        def take(chunk: Json) -> None:
            reply.served_by = chunk.get("model") or reply.served_by
            reply.usage = usage_in(chunk.get("usage")) or reply.usage
            if chunk.get("error") or chunk.get("object") == "error":
                raise self._stream_error(model, chunk)
            for choice in chunk.get("choices") or []:
                if choice.get("error"):
                    raise self._stream_error(model, choice)
                chat.add(choice)
                reply.count_streamed(*streamed_text(choice.get("delta")))

        arguments = {name: value for name, value in body.items() if name != "stream"}
        arguments["extra_body"] = self.spec.extra_body
        if "stream" in body:
            tap = await read_events(self._create, arguments, reply, take)
            # Some servers give no reason. Their `[DONE]` alone proves little, since a proxy adds it to a cut reply.
            is_whole = "tools" in body or is_whole_object(chat.message.get("content", ""))
            if chat.reason or (reply.begun and tap.is_done and is_whole):
                return chat
            text = "" if reply.begun else tap.body
        else:
            text = await read_whole(self._create, arguments, reply)
        whole = object_in(text)
        if not whole.get("choices"):
            raise self._unfinished(model, text)
        take(whole)
        reply.begin()
        return chat

    def _check_all_was_read(self, model: str, messages: list[Json], read: int) -> None:
        contents = [message.get("content") or "" for message in messages]
        sent = tokens_in(*(content if isinstance(content, str) else content[-1]["text"] for content in contents))
        if sent > 2000 and 0 < read < sent * 0.55:  # the estimate leans high, but not by this much
            raise ProviderError(
                f"{self.spec.title} read only {read:,} of about {sent:,} tokens of the prompt for {model}. "
                "Raise its context length (OLLAMA_CONTEXT_LENGTH), or lower `window` in config.toml to match it."
            )
