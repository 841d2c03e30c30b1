"""Anthropic's Messages API."""

import json
from collections.abc import Sequence
from typing import Any

import anthropic

from council.domain.base import Json
from council.domain.cost import Usage
from council.providers.abilities import Abilities
from council.providers.hosted import Hosted
from council.providers.streams import Completion, Tap, count, object_in, read_whole
from council.providers.wire import Prompt, PromptImage, ToolCall

CACHED: Json = {"cache_control": {"type": "ephemeral"}}
STREAMED_TEXT = ("text", "thinking", "partial_json")


class Adapter(Hosted):
    sdk = anthropic

    def _connect(self, options: Json) -> Any:
        client = self._client(options)
        self._messages = client.messages
        return client

    def _client(self, options: Json) -> Any:
        return anthropic.AsyncAnthropic(api_key=self._api_key, **options)

    async def _look_up(self, model: str) -> int | None:
        found = await self.client.models.retrieve(model)
        if getattr(found, "lifecycle", None) == "retired":
            raise self._retired(model)
        window: int | None = getattr(found, "max_input_tokens", None)
        return min(window, self.spec.window or window) if window else None

    def tool_results(self, results: Sequence[tuple[ToolCall, str]]) -> list[Json]:
        blocks = [{"type": "tool_result", "tool_use_id": call.id, "content": text} for call, text in results]
        return [{"role": "user", "content": blocks}]

    def _request(self, model: str, prompt: Prompt, history: list[Json], last: bool, can: Abilities) -> Json:
        asked = self._task(prompt, can)
        cached = CACHED if "prompt_cache" in can else {}
        rules, shared, task = (
            [{"type": "text", "text": text}] if text.strip() else [] for text in (prompt.rules, prompt.shared, asked)
        )
        for block in shared or rules:
            block |= cached
        images = [block for image in prompt.images for block in _image_blocks(image)]
        output: Json = {}
        if "json_schema" in can:
            output["format"] = {"type": "json_schema", "schema": anthropic.transform_schema(prompt.schema)}
        if "effort" in can:
            output["effort"] = prompt.effort
        body: Json = {
            "model": model,
            "max_tokens": can.max_output,
            "messages": [{"role": "user", "content": images + shared + task}, *history],
        }
        if output:
            body["output_config"] = output
        if "stream" in can:
            body["stream"] = True
        if rules:
            body["system"] = rules
        if prompt.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in prompt.tools
            ]
            if last:
                body["tool_choice"] = {"type": "none"}
            elif history and "turn_cache" in can:
                body |= cached  # so that the next turn reads the files so far from the cache
        return body

    async def _read(self, model: str, body: Json, reply: Completion) -> None:
        message = await self._receive(model, body, reply)
        if message.stop_reason == "refusal":
            details = message.stop_details
            raise self._declined(model, (details and (details.explanation or details.category)) or "")
        if message.stop_reason not in ("end_turn", "tool_use"):
            raise self._stopped(model, str(message.stop_reason))
        # The API writes empty text blocks, and refuses to read them.
        blocks = [block for block in message.content if block.type != "text" or block.text]
        content = [block.to_dict(mode="json", exclude_none=True) for block in blocks]
        reply.replay = [{"role": "assistant", "content": content}]
        reply.text = "".join(block.text for block in blocks if block.type == "text")
        reply.tool_calls = [ToolCall(b.id, b.name, json.dumps(b.input)) for b in blocks if b.type == "tool_use"]

    async def _receive(self, model: str, body: Json, reply: Completion) -> anthropic.types.Message:
        """Raises unless the message came to an end."""
        message: anthropic.types.Message | None = None
        if "stream" in body:
            ended = False
            async with self._messages.stream(**{name: body[name] for name in body if name != "stream"}) as stream:
                tap = Tap(stream.response, reply)
                async for event in stream:
                    reply.begin()
                    if event.type in ("message_start", "message_delta"):
                        message = stream.current_message_snapshot
                        reply.served_by, reply.usage = message.model, _usage(message.usage)
                    elif event.type == "content_block_delta":
                        reply.count_streamed(*(getattr(event.delta, name, None) or "" for name in STREAMED_TEXT))
                    ended = ended or event.type == "message_stop"
            if ended and message and message.stop_reason:
                return message
            text = "" if reply.begun else tap.body
        else:
            text = await read_whole(self._messages.with_streaming_response.create, body, reply)
        if not (whole := object_in(text)).get("stop_reason"):
            raise self._unfinished(model, text)
        reply.begin()
        message = anthropic.types.Message.construct(**whole)
        reply.served_by, reply.usage = message.model, _usage(message.usage)
        return message


def _usage(counts: anthropic.types.Usage | None) -> Usage | None:
    if not counts:
        return None
    cached, written = count(counts.cache_read_input_tokens), count(counts.cache_creation_input_tokens)
    return Usage(
        input_tokens=count(counts.input_tokens) + cached + written,
        cached_tokens=cached,
        written_tokens=written,
        output_tokens=count(counts.output_tokens),
    )


def _image_blocks(image: PromptImage) -> list[Json]:
    source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
    return [{"type": "text", "text": image.caption}, {"type": "image", "source": source}]
