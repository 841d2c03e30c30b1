"""Reads what Codex and Claude Code print."""

import json
from contextlib import suppress
from dataclasses import dataclass

from council.domain.base import Json
from council.domain.cost import Usage
from council.providers.failures import reason_in


@dataclass
class CommandOutcome:
    text: str = ""
    error: str | None = None
    usage: Usage | None = None
    served_by: str | None = None


def _objects_in(printed: str) -> list[Json]:
    """From one JSON document, or from JSON lines among others."""
    with suppress(ValueError):
        whole = json.loads(printed)
        return [item for item in (whole if isinstance(whole, list) else [whole]) if isinstance(item, dict)]
    found = []
    for line in printed.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError):
                found.append(json.loads(line))
    return found


def codex_outcome(printed: str, answer: str) -> CommandOutcome:
    outcome, causes = CommandOutcome(answer), []
    for event in _objects_in(printed):
        if event.get("type") == "error":
            causes.append(reason_in(event))
        elif event.get("type") == "turn.failed":  # its last words may be only "high demand", so the first are kept too
            outcome.error = " ".join(dict.fromkeys([*causes[:1], reason_in(event)])).strip() or "its turn failed"
        elif event.get("type") == "turn.completed" and (counts := event.get("usage")):
            outcome.usage = Usage(
                input_tokens=counts.get("input_tokens", 0),
                cached_tokens=counts.get("cached_input_tokens", 0),
                written_tokens=counts.get("cache_write_input_tokens", 0),
                output_tokens=counts.get("output_tokens", 0),
            )
    return outcome


def claude_outcome(printed: str) -> CommandOutcome:
    result = next((found for found in reversed(_objects_in(printed)) if "is_error" in found), {})
    outcome, models = CommandOutcome(), result.get("modelUsage") or {}
    if result.get("is_error"):
        outcome.error = str(result.get("result") or result.get("errors") or result.get("subtype") or "an error")
    elif result.get("structured_output") is not None:
        outcome.text = json.dumps(result["structured_output"], ensure_ascii=False)
    else:
        outcome.text = result.get("result") or ""
    if models:
        fresh, cached, written, output = (
            sum(counts.get(f"{name}Tokens") or 0 for counts in models.values())
            for name in ("input", "cacheReadInput", "cacheCreationInput", "output")
        )
        outcome.usage = Usage(
            input_tokens=fresh + cached + written, cached_tokens=cached, written_tokens=written, output_tokens=output
        )
        # A small model does its chores, so the one that wrote most is the one that answered.
        outcome.served_by = max(models, key=lambda name: models[name].get("outputTokens") or 0)
    return outcome
