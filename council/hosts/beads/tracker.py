"""Beads as a tracker, through its `bd` command."""

import asyncio
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory
from typing import Any

from council.domain.base import Json
from council.hosts.errors import HostError
from council.hosts.tracker import MOST_MEMORIES, MOST_NAMED, MOST_READY, Recalled, TrackerItem, source

_TITLE_CHARACTERS = 125  # bd allows 500 bytes
_ID = r"[A-Za-z]\w*(?:-\w+)+(?:\.\d+)*"
_NOT_FOUND = re.compile(r"no issues? found|issue \S+ not found|ambiguous", re.I)
_PASSING = re.compile(r"lock|busy|timeout|timed out|connection|unreachable", re.I)
_VARIABLES = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|TZ|TMPDIR|TEMP|TMP|SYSTEMROOT|USERPROFILE|(LC|XDG|BD|BEADS|DOLT|GIT_AUTHOR)_\w+"
)


class Beads:
    """Model text reaches `bd` on standard input, in a file or joined to its flag, so it is never taken for one."""

    def __init__(self, root: Path, timeout: float = 60) -> None:
        self._root = root
        self._timeout = timeout
        self._writing = asyncio.Lock()

    async def file(self, item: TrackerItem) -> str:
        label = f"council-{item.key}"
        async with self._writing:
            for key in (item.key, *item.other_keys):
                if found := _entries(await self._bd("list", "--all", f"--label=council-{key}", "--limit=0")):
                    break
            else:
                flags = (
                    f"--title={item.headline(_TITLE_CHARACTERS)}",
                    f"--type={item.type}",
                    f"--priority={item.priority}",
                )
                created = await self._bd("create", *flags, f"--labels=council,{label}", "--body-file=-", text=item.body)
                found = _entries(created)
        if not found:
            raise HostError("`bd create` gave no id. Check that bd is up to date.")
        return str(found[0]["id"])

    async def comment(self, item_id: str, key: str, text: str) -> None:
        if not re.fullmatch(_ID, item_id):
            raise HostError(f"`{item_id}` is not the id of a bead. Write it as `bd list` shows it.")
        mark = f"[council:{key}]"
        async with self._writing:
            if any(
                old.get("text", "").rstrip().endswith(mark) for old in _entries(await self._bd("comments", item_id))
            ):
                return
            with TemporaryDirectory() as folder:
                file = Path(folder, "comment.md")
                file.write_text(f"{text}\n\n{mark}", encoding="utf-8")
                await self._bd("comments", "add", item_id, f"--file={file}")

    async def recall(self, request_text: str) -> Recalled:
        recalled = Recalled()
        for item in await self._named(request_text):
            recalled.named.append(item["id"])
            parts = (item.get(part) for part in ("description", "design", "acceptance_criteria", "notes"))
            text = "\n\n".join([f"{item.get('title')} ({item.get('status')})", *filter(None, parts)])
            recalled.sources.append(source(f"Bead {item['id']}", text))
        if memories := await self._memories():
            recalled.sources.append(source("Beads memories", "\n".join(memories[:MOST_MEMORIES])))
        ready = _entries(await self._bd("ready", f"--limit={MOST_READY}"))
        if rows := [f"{i['id']} P{i.get('priority')} {i.get('title')}" for i in ready if i["id"] not in recalled.named]:
            recalled.sources.append(source("Ready beads", "\n".join(rows)))
        return recalled

    async def close(self) -> None:
        """Nothing is held between calls."""

    async def _named(self, request_text: str) -> list[Json]:
        """Any hyphenated word may be an id, so all are asked for at once. `bd` also resolves parts of ids."""
        words = list(dict.fromkeys(re.findall(rf"(?<![\w-]){_ID}", request_text, re.A)))
        words = sorted((word for word in words if len(word) < 80), key=lambda word: not re.search(r"\d", word))[:100]
        try:
            shown = _entries(await self._bd("show", *words)) if words else []
        except HostError as error:
            if not _NOT_FOUND.search(str(error)):
                raise
            return []
        return list({item["id"]: item for item in shown if item["id"] in words}.values())[:MOST_NAMED]

    async def _memories(self) -> list[str]:
        try:
            memories = await self._bd("memories")
        except HostError as error:
            if "unknown command" not in str(error):  # older releases keep no memories
                raise
            return []
        entries = memories.items() if isinstance(memories, dict) else ()
        return [f"{key}: {text}" for key, text in entries if isinstance(text, str)]

    async def _bd(self, *args: str, text: str = "") -> Any:
        environment = {name: value for name, value in os.environ.items() if _VARIABLES.fullmatch(name)}
        try:
            bd = await asyncio.create_subprocess_exec(
                "bd", *args, "--json", cwd=self._root, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE
            )
        except OSError as error:
            raise HostError(
                f"Cannot run bd in {self._root}: {error.strerror}. Check that beads is installed."
            ) from None
        try:
            output, complaint = await asyncio.wait_for(bd.communicate(text.encode()), self._timeout)
        except TimeoutError:
            raise HostError(f"`bd {args[0]}` took over {self._timeout:g} s. Try again.", retry=True) from None
        finally:
            # Left running, it could create an item after the next attempt had looked for one.
            with suppress(ProcessLookupError):
                bd.kill()
            await bd.wait()
        try:
            answer = json.loads(output)
        except ValueError:
            answer = {"error": "it printed no JSON"}
        if isinstance(answer, dict) and "schema_version" in answer and not isinstance(answer.get("data", ""), str):
            answer = answer["data"]
        problem = answer.get("error") if isinstance(answer, dict) and (bd.returncode or args[0] != "memories") else None
        if bd.returncode or problem:
            said = f"{complaint.decode(errors='replace').strip()[-400:]} ({problem or bd.returncode})".strip()
            passing = bool(_PASSING.search(said)) or (bd.returncode or 0) < 0
            raise HostError(f"`bd {args[0]}` failed: {said}. Run `bd doctor` in {self._root}.", retry=passing)
        return answer


def _entries(answer: Any) -> list[Json]:
    """Depending on its release, `bd` gives one item as an object or in an array, and none as null."""
    return [
        entry
        for entry in (answer if isinstance(answer, list) else [answer])
        if isinstance(entry, dict) and "id" in entry
    ]
