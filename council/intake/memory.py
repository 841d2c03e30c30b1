"""What a project remembers, for the brief: its notes, its tracker, and what its earlier councils decided."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from council.domain.pack import Pack, Source
from council.domain.replies.base import paragraphs
from council.domain.request import Request
from council.formats import SPECS
from council.hosts.errors import HostError
from council.hosts.tracking import open_tracker, tracker_key
from council.settings import Settings
from council.storage.logs import Logs
from council.storage.text import decode
from council.workspace.git import Repository
from council.workspace.relevance import by_relevance, topic_of

MEMORY_BYTES = 24_000
MOST_DECISIONS = 8
TRACKER_SECONDS = 15


async def remember(
    pack: Pack, request: Request, settings: Settings, repository: Repository, folder: Path | None
) -> None:
    topic = topic_of(request, [file.path for file in pack.files])
    pack.tracker = tracker_key(settings, pack.project, folder)
    tracker = open_tracker(pack.tracker, settings, pack.project, folder)
    tracked: list[Source] = []
    shares = not request.no_repo and SPECS[request.format].reads_project
    if tracker:
        try:
            if shares:
                recalled = await asyncio.wait_for(tracker.recall(topic), TRACKER_SECONDS)
                tracked, pack.tracker_ids = recalled.sources, recalled.named
        except (HostError, TimeoutError) as error:
            pack.warnings.append(f"The tracker's items are not in the brief. {str(error) or 'It timed out.'}")
        finally:
            await tracker.close()
    if not shares:
        return
    named, tracked = tracked[: len(pack.tracker_ids)], tracked[len(pack.tracker_ids) :]
    decisions = await asyncio.to_thread(lambda: list(_decisions(settings, pack.project, request, topic)))
    candidates = [*_notes(repository), *decisions, *tracked]
    room, left_out = MEMORY_BYTES, 0
    for source in named + [candidates[n] for n in by_relevance(topic, [f"{s.label} {s.text}" for s in candidates])]:
        if (size := len(source.text.encode())) <= room:
            pack.sources.append(source)
            room -= size
        else:
            left_out += 1
    if left_out:
        pack.warnings.append(f"Memory is held to {MEMORY_BYTES // 1000} KB, so {left_out} of its items were left out.")


def _notes(repository: Repository) -> Iterator[Source]:
    """Worktrees share the notes of the main one."""
    for root in dict.fromkeys([repository.main_root, repository.root]):
        folder = Path.home() / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root)) / "memory"
        for file in sorted(folder.glob("*.md"))[:500]:
            with suppress(OSError), file.open("rb") as opened:
                if text := (decode(opened.read(4 * MEMORY_BYTES)) or "").strip():
                    yield Source(kind="note", label=f"note {file.name}", text=text)


def _decisions(settings: Settings, project: str | None, request: Request, topic: str) -> Iterator[Source]:
    """Not those of reviews and audits: their ledgers carry what matters, and members read blind."""
    logs = Logs(settings.logs, SPECS)
    own = [s for s in logs.summaries() if s.project == project and s.status == "concluded" and s.id != request.follows]
    remembered = [name for name, spec in SPECS.items() if spec.reads_project and not spec.has_findings]
    own = sorted((s for s in own if s.format in remembered), key=lambda s: s.started)[::-1]
    for n in by_relevance(topic, [f"{summary.question} {summary.decision}" for summary in own])[:MOST_DECISIONS]:
        folder = Path(own[n].log_path or "").parent
        if (record := logs.read(folder)) and record.minutes:
            later = "A later council followed it up, and may have changed it." * bool(record.followed_by)
            insights = [("Insight", insight) for insight in record.minutes.insights]
            text = paragraphs(("Question", record.question[:600]), ("Decision", record.decision), *insights, later)
            yield Source(kind="decision", label=f"council {folder.name}", text=text)
