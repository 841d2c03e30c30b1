"""From a record to HTML."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from council.client import Health
from council.domain.base import digest
from council.domain.cost import dollars
from council.domain.names import UPLOADS
from council.domain.patched import only_patched
from council.domain.record import Record, Summary
from council.domain.shortening import CUT
from council.domain.votes import SEVERITY
from council.formats import SPECS
from council.render.log import title_of
from council.render.markdown import printable
from council.web.page import markup, meeting
from council.web.page.ballots import movement
from council.web.page.wording import worded

HERE = Path(__file__).parent
_ONLY_WHEN_CHOSEN = ".convene:not(:has(#format-{0}:checked)) .for-{0} {{ display: none; }}\n"
_TONES = {stance: ("good", "warn", "bad")[severity] for stance, severity in SEVERITY.items()} | {
    word: tone
    for tone, words in {
        "good": "concluded pass RESOLVED fixed A B",
        "warn": "waiting halted unclear SHARPENED unverified unanchored DEFER P1 C D",
        "bad": "failed fail STUCK BLOCKED confirmed P0 E F",
        "live": "running SIDE ESCALATE",
    }.items()
    for word in words.split()
}


@cache
def asset(name: str) -> str:
    """The style sheet and the script are kept in parts and served whole."""
    text = "".join(file.read_text("utf-8") for file in sorted((HERE / "static").glob(f"*{Path(name).suffix}")))
    return text + "".join(_ONLY_WHEN_CHOSEN.format(each) for each in SPECS if name.endswith(".css"))


def _title(council: Summary) -> str:
    return title_of(council if isinstance(council, Record) else Record(**dict(council)), SPECS[council.format])


@cache
def _templates(root: str) -> Environment:
    """`root` is the path under which the page is served. Every link starts with it."""
    templates = Environment(
        loader=FileSystemLoader([HERE / "templates", HERE.parents[1]]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.filters |= {
        "prose": markup.prose,
        "phrase": markup.phrase,
        "log_prose": markup.log_prose,
        "diff_lines": markup.diff_lines,
        "code_lines": markup.code_lines,
        "card_rows": meeting.card_rows,
        "title_of": _title,
        "dollars": dollars,
        "unhidden": markup.unhidden,
        "worded": worded,
        "tone": lambda word: _TONES.get(word, "plain"),
        "utc": lambda moment: datetime.astimezone(moment, UTC),
    }
    version = digest(asset("page.css"), asset("page.js"), length=8)
    templates.globals |= {"CUT": CUT, "specs": SPECS, "root": root, "uploads": UPLOADS, "version": version}
    return templates


def compile_templates() -> None:
    for name in _templates("").list_templates(filter_func=lambda name: name.endswith(".html") and "web/" not in name):
        _templates("").get_template(name)


def render(template: str, root: str = "", **given: Any) -> str:
    return _templates(root).get_template(template).render(given)


def render_council(template: str, record: Record, health: Health | None = None, **given: Any) -> str:
    """`live`: with controls. `shown`: how many turns the browser has already, which are then only named."""
    votes, patched = movement(record), only_patched(record)
    worked_out: dict[str, Any] = {
        "record": record,
        "minutes": record.minutes,
        "steps": meeting.steps(record),
        "places": meeting.places(record, votes, health.retries if health else []),
        "exchanges": meeting.exchanges(record),
        "rounds": meeting.rounds(record),
        "votes": votes,
        "patched": patched,
        "standing": [f for f in record.findings if f.is_standing or patched & {*f.ids}],
        "problem": health.problem if health else None,
    }
    worked_out |= {"live": False, "shown": 0, "temporal_url": None}
    return render(template, **worked_out | given)
