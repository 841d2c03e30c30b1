"""A reply's JSON Schema for one call, and the forgiving reading of what came back."""

import json
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError

from council.domain.base import Json
from council.domain.errors import problems
from council.domain.replies.base import Choices, Reply
from council.planning.commands import name_key

R = TypeVar("R", bound=Reply)


@cache
def _declared(kind: type[Reply]) -> Json:
    return kind.model_json_schema()


def schema_of(kind: type[Reply], choices: Choices) -> Json:
    """The subset that every provider takes: no references, closed objects, every field required."""
    root = _declared(kind)

    def build(node: Json, one_of: str = "") -> Json:
        described = {"description": node["description"]} if "description" in node else {}
        one_of = node.get("one_of", one_of)
        if "$ref" in node:
            return build(root["$defs"][node["$ref"].rpartition("/")[2]]) | described
        if "anyOf" in node and "only_if" in node:  # None there stands for no answer, and is not offered
            return build(node["anyOf"][0]) | described
        if "anyOf" in node:
            return {"anyOf": [build(option) for option in node["anyOf"]]} | described
        if "properties" in node:
            fields = {name: build(field) for name, field in node["properties"].items() if is_asked(field)}
            return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        kept = {key: node[key] for key in ("type", "enum", "maxItems", "minimum", "maximum") if key in node}
        if "items" in node:
            return kept | {"items": build(node["items"], one_of)} | described
        return kept | ({"enum": choices[one_of]} if one_of else {}) | described

    def is_asked(field: Json) -> bool:
        return all(choices.get(field[key]) for key in ("one_of", "only_if") if key in field)

    return build(root)


def read_reply(kind: type[R], text: str, choices: Choices) -> tuple[R | None, list[str]]:
    """The reply, or None when nothing usable came, and its faults."""
    try:
        # A lone surrogate is valid JSON, and could be neither stored nor shown.
        data = json.loads(json.dumps(json.loads(text, strict=False), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None, ["the reply is not one JSON object"]
    faults: list[str] = []
    try:
        reply = kind.model_validate(_forgive(data, schema_of(kind, choices), faults))
    except ValidationError as error:
        return None, [problems(error)]
    return reply, list(dict.fromkeys(faults + reply.faults(choices)))


def _forgive(value: Any, node: Json, faults: list[str]) -> Any:
    """Trims lists, ignores an enum's case, and drops nulls and the fields that were not asked for."""
    if "properties" in node and isinstance(value, dict):
        fields = node["properties"]
        return {k: _forgive(v, fields[k], faults) for k, v in value.items() if k in fields and v is not None}
    if "items" in node:
        items = value if isinstance(value, list) else [value] if value != "" else []
        return [_forgive(item, node["items"], faults) for item in items[: node.get("maxItems")] if item is not None]
    if "enum" in node and value not in node["enum"]:
        known = {name_key(str(option)): option for option in node["enum"]}
        if name_key(str(value)) in known:
            return known[name_key(str(value))]
        faults.append(f"`{str(value)[:60]}` is not one of: {', '.join(map(str, node['enum']))}")
    return str(value) if node.get("type") == "string" and isinstance(value, int | float) else value
