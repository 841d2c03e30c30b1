"""A Chat Completions reply, put together from its chunks in whichever dialect they come.

The SDK's accumulator will not do: it joins a repeated role or id, and raises on a tool call with no index.
"""

import json
from uuid import uuid4

from council.domain.base import Json
from council.domain.cost import Usage
from council.providers.streams import count

STREAMED_TEXT = {"content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary"}
"""The fields that arrive in pieces. Any other string arrives whole, and may be repeated."""


class ChatReply:
    def __init__(self) -> None:
        self.message: Json = {}
        self.reason: str | None = None

    def add(self, choice: Json) -> None:
        delta = dict(choice.get("delta") or choice.get("message") or {})
        if isinstance(parts := delta.get("content"), list):  # Mistral's and Databricks' models that think
            delta["content"] = "".join(part["text"] for part in parts if part.get("type") == "text")
        elif isinstance(parts, dict):  # a server that has parsed the answer
            delta["content"] = json.dumps(parts)
        for call in delta.get("tool_calls") or []:
            if isinstance(arguments := (call.get("function") or {}).get("arguments"), dict):
                call["function"]["arguments"] = json.dumps(arguments)
        _merge(self.message, delta)
        self.reason = str(choice.get("finish_reason") or "").lower() or self.reason

    def tool_calls(self) -> list[Json]:
        """Completed in place, so that the server takes them back."""
        calls: list[Json] = self.message.get("tool_calls", [])
        for call in calls:
            call.pop("index", None)
            call |= {"id": call.get("id") or f"call_{uuid4().hex[:24]}", "type": "function"}
            call["function"]["arguments"] = call["function"].get("arguments") or "{}"
        return calls


def streamed_text(delta: object) -> set[str]:
    """At any depth. A set, since gateways repeat a thought under several names."""
    if isinstance(delta, list):
        return {text for part in delta for text in streamed_text(part)}
    if not isinstance(delta, dict):
        return set()
    own = {piece for name, piece in delta.items() if name in STREAMED_TEXT and isinstance(piece, str)}
    return own | streamed_text(list(delta.values()))


def _merge(whole: Json, delta: Json) -> None:
    """Adds a delta to a message, keeping the fields we do not know: Gemini and OpenRouter want theirs back."""
    for name, piece in delta.items():
        if piece is None or piece == "" or piece == []:
            continue
        if isinstance(piece, dict):
            _merge(whole.setdefault(name, {}), piece)
        elif isinstance(piece, list):
            items = whole.setdefault(name, [])
            for item in piece:
                if begun := _continued(items, item, name == "tool_calls"):
                    _merge(begun, item)
                else:
                    items.append(item)
        elif isinstance(piece, str) and name in STREAMED_TEXT:
            whole[name] = (whole.get(name) or "") + piece
        else:
            whole[name] = piece


def _continued(items: list[Json], item: object, is_tool_call: bool) -> Json | None:
    """The earlier item that this one goes on with. Gemini's tool calls may have no index, or all the same one."""
    if not isinstance(item, dict):
        return None
    if item.get("index") is None and not is_tool_call:
        return None
    if is_tool_call and not item.get("id") and item.get("index") is None and item["function"].get("name"):
        return None
    for earlier in reversed(items):
        if all(item.get(key) in (None, "", earlier.get(key)) for key in ("index", "id", "type")):
            return earlier
    return None


def usage_in(counts: Json | None) -> Usage | None:
    if not counts or not (read := count(counts.get("prompt_tokens"))):
        return None
    details = counts.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=read,
        cached_tokens=count(details.get("cached_tokens")),
        written_tokens=count(details.get("cache_write_tokens")),
        # Gemini counts thinking in the total alone.
        output_tokens=max(count(counts.get("completion_tokens")), count(counts.get("total_tokens")) - read),
    )
