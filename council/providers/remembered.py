"""What a server has shown of a model, kept in the home folder by address and model, until it expires."""

import time
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple
from uuid import uuid4

from council.domain.base import Json, Model, digest
from council.providers.spec import ProviderSpec

Source = Literal["listed", "learnt"]
"""From the server's list of models, or from a request that it refused."""
KEPT_SECONDS = 7 * 24 * 3600
"""Servers are upgraded, so a missing feature is tried again after this long."""
FRESH_SECONDS = 60
"""A list of models that is this young is not asked for again."""


class _Facts(Model):
    values: Json = {}
    since: dict[str, float] = {}


class _FactsKey(NamedTuple):
    home: Path
    kind: str
    address: str
    model: str
    source: Source

    @property
    def file(self) -> Path:
        return self.home / "abilities" / f"{digest(self.kind, self.address, self.model)}.{self.source}.json"


_writes = Counter[_FactsKey]()


def recall(spec: ProviderSpec, model: str, source: Source, within: float | None = None) -> Json:
    key, now = _FactsKey(spec.home, spec.kind, spec.address, model, source), time.time()
    facts, oldest = _read_once(key, _writes[key], int(now)), now - (within or KEPT_SECONDS)
    return {name: value for name, value in facts.values.items() if facts.since.get(name, 0) > oldest}


def remember(spec: ProviderSpec, model: str, source: Source, values: Json) -> None:
    """A list replaces the last one. What is learnt adds up."""
    key = _FactsKey(spec.home, spec.kind, spec.address, model, source)
    facts, file = _read(key) if source == "learnt" else _Facts(), key.file
    facts.values |= values
    facts.since |= dict.fromkeys(values, time.time())
    with suppress(OSError):  # a fact that cannot be kept is found again, and must not cost a paid answer
        file.parent.mkdir(exist_ok=True)
        draft = file.with_suffix(f".{uuid4().hex}")
        draft.write_text(facts.model_dump_json())
        draft.replace(file)
    _writes[key] += 1


@lru_cache(maxsize=256)
def _read_once(key: _FactsKey, writes: int, second: int) -> _Facts:
    """Every call asks several times. What this process writes is seen at once, and another's within a second."""
    return _read(key)


def _read(key: _FactsKey) -> _Facts:
    try:
        return _Facts.model_validate_json(key.file.read_bytes())
    except (OSError, ValueError):
        return _Facts()
