"""What is asked of every answer, whichever model gave it."""

import json
import re

from council.domain.base import Json
from council.providers.spec import DEFAULT_MODEL, Spec

SNAPSHOT_DATE = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|\d{4})$")
DECORATION = re.compile(r"([-:]latest|:(free|nitro|floor|online|exacto)|\.gguf|\[\w+\])$")


def schema_request(schema: Json) -> str:
    """The schema in words, for a server or a command that may not enforce it."""
    compact = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    return f"Your final answer is one JSON object, with nothing around it, that fits this JSON Schema:\n{compact}"


def unwrapped(text: str) -> str:
    """The answer without a `<think>` block before it or a code fence around it."""
    text = text.strip()
    if text.startswith("{"):
        return text  # a tag or a fence in here is part of a string
    before, closed, after = text.partition("</think>")  # some chat templates write the opening tag themselves
    if closed and (before.startswith("<think>") or "```" not in before):
        text = after.strip()
    opening = re.search(r"^```[\w ]*\s*(?=\{)", text, re.M)
    if opening and not text.startswith("{"):
        inside = text[opening.end() :]
        return (inside.rpartition("```")[0] or inside).strip()
    return text


def wrong_model(spec: Spec, asked: str, served: str | None) -> str | None:
    """The complaint, if a model other than the one asked for answered."""
    if not served or asked == DEFAULT_MODEL:
        return None
    accepted = [_essence(asked), _essence(spec.served_as.get(asked, asked))]
    if _essence(served) in accepted or _essence(SNAPSHOT_DATE.sub("", served)) in accepted:
        return None
    return (
        f"{spec.title} answered with {served[:200]}, not {asked}. Name that model, or, if {asked} is a deployment "
        f"of it, say so under [providers.{spec.name}.served_as] in config.toml."
    )


def _essence(model: str) -> tuple[list[str], list[str]]:
    """Gateways add a maker's prefix, and write `claude-sonnet-4.5` as `claude-4-5-sonnet`."""
    name = DECORATION.sub("", model.lower().rpartition("/")[2])
    return sorted(re.findall(r"[^\W\d_]+", name)), re.findall(r"\d+", name)
