"""A log's headings and fixed phrases, in its language where they are shipped, else in English."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from council.domain.record import Record
from council.render.markdown import section


@cache
def _languages() -> dict[str, dict[str, Any]]:
    return tomllib.loads((Path(__file__).parent.parent / "data" / "headings.toml").read_text("utf-8"))


class Words:
    def __init__(self, record: Record) -> None:
        language = ((record.card and record.card.language) or "").lower()
        shipped = _languages()
        own = next((words for words in shipped.values() if any(name in language for name in words["names"])), {})
        self._words = shipped["english"] | own

    def __call__(self, key: str, **values: object) -> str:
        return str(self._words[key]).format(**values)

    def section(self, key: str, *parts: str | None) -> str:
        """Nothing when it is empty."""
        return section(self(key), *parts)
