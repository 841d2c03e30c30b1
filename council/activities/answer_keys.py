"""Names a call's stored answer after the material that it reads, so that a change of our wording costs nothing.

Material is the snapshot, the approved card, whatever is fenced in the brief and in the stored text, earlier replies,
the user's notes, and the values in `given`. Wording is the rest: templates, schemas, headings, labels and order.
"""

import re

from council.activities.dependencies import Dependencies
from council.domain.base import digest
from council.meeting.messages import Call
from council.providers.wire import Prompt

_FENCED = re.compile(r"^<(material-[0-9a-f]{8}) source=[^\n]*>\n(.*?)\n</\1>$", re.M | re.S)


def material_in(text: str) -> str:
    return digest(sorted(body for _, body in _FENCED.findall(text)))


async def material_of(deps: Dependencies, council: str, ref: str | None) -> str | None:
    async def load() -> str:
        return material_in(await deps.text(council, ref or ""))

    return ref and await deps.short_texts.get(council, f"material/{ref}", load)


async def material_key(deps: Dependencies, call: Call) -> str:
    """The model is no part of it: a seat that moves to another at a resumption keeps what it has said."""
    texts = [await material_of(deps, call.place.council, ref) for ref in (call.brief, call.material)]
    read = (call.place.snapshot, call.card, texts, sorted(heard.ref for heard in call.reading), call.notes)
    return digest(call.step, read, _values(call.given), call.retries, length=24)


def wording_key(call: Call, prompt: Prompt) -> str:
    """Of the very words sent. The first release stored its answers under this name."""
    asked = (call.brief, call.material, prompt.rules, prompt.task, prompt.schema)
    return digest(call.step, call.model.name, asked, call.retries, length=24)


def _values(given: object) -> object:
    """Without what is empty, so that a new field with nothing in it changes no key."""
    if isinstance(given, dict):
        return {name: kept for name in sorted(given) if (kept := _values(given[name]))}
    return [_values(each) for each in given] if isinstance(given, list) else given
