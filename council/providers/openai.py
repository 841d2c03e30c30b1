"""OpenAI's Responses API."""

from collections.abc import Sequence
from typing import Any

import openai

from council.domain.base import Json
from council.domain.cost import Usage
from council.providers.abilities import Abilities
from council.providers.hosted import Hosted
from council.providers.listings import retired_on
from council.providers.openai_events import read_events
from council.providers.streams import Completion, count, object_in, read_whole
from council.providers.wire import Prompt, PromptImage, ToolCall

ENDS = ("completed", "incomplete", "failed")


class Adapter(Hosted):
    sdk = openai

    def _connect(self, options: Json) -> Any:
        client = self._client(options)
        self._create, self._retrieve = client.responses.with_streaming_response.create, client.models.retrieve
        return client

    def _client(self, options: Json) -> Any:
        return openai.AsyncOpenAI(api_key=self._api_key, **options)

    async def _look_up(self, model: str) -> int | None:
        found = await self._retrieve(self.spec.served(model))
        if day := retired_on({"shutdown_date": getattr(found, "shutdown_date", None)}):
            raise self._retired(model, day)
        return None

    def tool_results(self, results: Sequence[tuple[ToolCall, str]]) -> list[Json]:
        return [{"type": "function_call_output", "call_id": call.id, "output": text} for call, text in results]

    def _request(self, model: str, prompt: Prompt, history: list[Json], last: bool, can: Abilities) -> Json:
        asked = self._task(prompt, can)
        # Not `instructions`, which the API puts last and never caches.
        texts = (("developer", prompt.rules), ("user", prompt.shared), ("user", asked))
        messages: list[Json] = [
            {"role": role, "content": [{"type": "input_text", "text": text}]} for role, text in texts if text.strip()
        ]
        if len(messages) > 1 and "prompt_cache" in can:
            messages[-2]["content"][0]["prompt_cache_breakpoint"] = {"mode": "explicit"}
        if prompt.images:
            parts = [part for image in prompt.images for part in _image_parts(image)]
            messages.insert(bool(prompt.rules.strip()), {"role": "user", "content": parts})
        body: Json = {
            "model": model,
            "input": messages + _replayable(history, can),
            "store": False,
            "max_output_tokens": can.max_output,
        }
        if "json_schema" in can:
            body["text"] = {
                "format": {"type": "json_schema", "name": "answer", "strict": True, "schema": prompt.schema}
            }
        if "effort" in can:
            body["reasoning"] = {"effort": prompt.effort}
        if "reasoning_replay" in can:
            body["include"] = ["reasoning.encrypted_content"]
        if "stream" in can:
            body["stream"] = True
        if prompt.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "name": t.name,
                    "description": t.description,
                    "parameters": t.parameters,
                    "strict": True,
                }
                for t in prompt.tools
            ]
            if last:
                body["tool_choice"] = "none"
        elif "prompt_cache" in can:
            # No later turn will read the seat's own part, so writing it to the cache would only cost more.
            body["prompt_cache_options"] = {"mode": "explicit"}
        return body

    async def _read(self, model: str, body: Json, reply: Completion) -> None:
        response = await self._receive(model, body, reply)
        if response["status"] == "failed":
            raise self._stream_error(model, response.get("error"))
        if response["status"] == "incomplete":
            raise self._stopped(model, (response.get("incomplete_details") or {}).get("reason") or "")
        reply.replay = items = response["output"]
        said = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
        parts = said[-1]["content"] if said else []
        if refusals := [part["refusal"] for part in parts if part["type"] == "refusal"]:
            raise self._declined(model, " ".join(refusals))
        reply.text = "".join(part["text"] for part in parts if part["type"] == "output_text")
        reply.tool_calls = [
            ToolCall(item["call_id"], item["name"], item["arguments"])
            for item in items
            if item["type"] == "function_call"
        ]

    async def _receive(self, model: str, body: Json, reply: Completion) -> Json:
        """Raises unless the response came to an end."""
        response: Json = {}

        def end(ended: Json) -> None:
            response.update(ended)
            reply.usage, reply.served_by = _usage(response.get("usage")), response.get("model")

        def take(event: Json) -> None:
            if (status := str(event.get("type")).removeprefix("response.")) in ENDS:
                end(event["response"] | {"status": status})
            elif status == "error":
                response.update(status="failed", error=event)
            elif status.endswith(".delta"):
                reply.count_streamed(str(event.get("delta")))

        # As `extra_body` it goes as it is. The SDK would walk the schema and the whole history against its types.
        arguments = {"extra_body": body}
        if "stream" in body:
            tap = await read_events(self._create, arguments, reply, take)
            text = "" if reply.begun else tap.body
        else:
            text = await read_whole(self._create, arguments, reply)
        if "output" in (whole := object_in(text)) and whole.get("status") in ENDS:
            reply.begin()
            end(whole)
        if not response:
            raise self._unfinished(model, text)
        return response


def _replayable(history: list[Json], can: Abilities) -> list[Json]:
    """Nothing is stored, so a thought that is only an id is refused, as is the id of an item that came with it."""
    thoughts = [item for item in history if item.get("type") == "reasoning"]
    is_whole = all(thought.get("encrypted_content") or thought.get("content") for thought in thoughts)
    if not thoughts or (is_whole and "reasoning_replay" in can):
        return history
    return [{name: value for name, value in item.items() if name != "id"} for item in history if item not in thoughts]


def _image_parts(image: PromptImage) -> list[Json]:
    return [
        {"type": "input_text", "text": image.caption},
        {"type": "input_image", "image_url": image.data_url, "detail": "high"},
    ]


def _usage(counts: Json | None) -> Usage | None:
    if not counts:
        return None
    details = counts.get("input_tokens_details") or {}
    return Usage(
        input_tokens=count(counts["input_tokens"]),
        cached_tokens=count(details.get("cached_tokens")),
        written_tokens=count(details.get("cache_write_tokens")),
        output_tokens=count(counts["output_tokens"]),
    )
