"""The published contracts. `python -m council.web.contracts docs` writes them anew."""

import json
import sys
from pathlib import Path

from council.domain.base import Json
from council.domain.record import Record
from council.domain.request import Request
from council.web.app import bare_app

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def contracts() -> dict[str, Json]:
    """By their paths in the docs."""
    return {
        "openapi.json": bare_app().openapi(),
        "schemas/request.json": _DIALECT | Request.model_json_schema(),
        "schemas/record.json": _DIALECT | Record.model_json_schema(mode="serialization"),
    }


if __name__ == "__main__":
    for name, contract in contracts().items():
        file = Path(*sys.argv[1:2] or ["docs"], name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(contract, indent=1, ensure_ascii=False) + "\n", "utf-8")
