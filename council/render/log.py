"""The one-page log: the frame that every format shares, around the format's own sections."""

import json
import re

from council.domain.cost import dollars
from council.domain.formats import FormatSpec
from council.domain.record import Record
from council.domain.shortening import clipped
from council.render.markdown import bullets, joined, line, printable, some
from council.render.sections import question, roster
from council.render.words import Words

TITLE_LENGTH = 160
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[^a-z])|(?<=[\u3002\uff1f\uff01])")


def render_log(record: Record, spec: FormatSpec, slug: str) -> str:
    words = Words(record)
    card = record.card
    text = joined(
        _front_matter(record, slug),
        f"# {line(title_of(record, spec))}",
        *(f"> {banner}" for banner in _banners(record, words)),
        *(spec.log_sections(record) if record.minutes else [question(record, words), roster(record, words)]),
        words.section("notes", bullets(_notes(record, words))),
        words.section("lessons", bullets(card.lessons if card else [])),
        words.section("insights", bullets(record.minutes.insights if record.minutes else [])),
        words.section("cost", _cost(record, words)),
    )
    return text + "\n"


def title_of(record: Record, spec: FormatSpec) -> str:
    first = _whole_sentences([record.question, record.card.question if record.card else "", record.decision])
    if spec.has_findings:
        return ": ".join(filter(None, (record.format.capitalize(), first)))
    return first or record.format.capitalize()


def _whole_sentences(wordings: list[str]) -> str:
    """The first wording that fits a title; else the sentence that asks; else the first sentence that fits."""
    lines = [wording.strip().partition("\n")[0] for wording in wordings]
    sentences = [each for text in lines for each in _SENTENCE_END.split(text[:2000])]
    asking = [each for each in sentences if each.endswith(("?", "\uff1f"))]
    fitting = (each for each in [*lines[:2], *asking, *sentences] if 0 < len(each) <= TITLE_LENGTH)
    return lines[0] and next(fitting, clipped(lines[0], TITLE_LENGTH))


def _notes(record: Record, words: Words) -> list[str]:
    notes = [remark for remark in record.conversation if remark.kind == "note"]
    return [f"{note.text} {words('unheard')}" if note.unheard else note.text for note in notes]


def _front_matter(record: Record, slug: str) -> str:
    ids = [*record.tracker_ids, *(item.id for item in record.items if item.id)]
    primary = record.tracker_ids[0] if record.tracker_ids else None
    fields = {
        "date": f"{record.started:%Y-%m-%d}",
        "slug": slug if "-" in slug and not slug[0].isdigit() else json.dumps(slug),  # `no` or `2026` is a string too
        "format": record.format,
        "status": "draft" if record.is_open else record.status,
        "primary-tracker-id": json.dumps(primary),
        "linked-tracker-ids": json.dumps([id for id in ids if id != primary]),
        "format_version": record.format_version,
        "id": json.dumps(record.id),
    }
    return printable("\n".join(["---", *(f"{name}: {value}" for name, value in fields.items()), "---"]))


def _banners(record: Record, words: Words) -> list[str]:
    banners = []
    if record.status in ("halted", "failed"):
        banners += [f"**{words(record.status)}.** {line(record.reason or '')} {words('partial', id=record.id)}"]
    if record.incomplete:
        missing = [seat for seat in record.seats if seat.state == "missing" and seat.ground]
        uncovered = [words("uncovered", ground=seat.ground.rstrip("."), seat=seat.role) for seat in missing]
        banners += [f"**{words('incomplete')}:** {line(' '.join([record.incomplete.rstrip('.') + '.', *uncovered]))}"]
    if record.card and record.card.tiny:
        banners += [words("tiny")]
    if record.card and record.card.left_out:
        banners += [line(words("left_out", names=some(record.card.left_out, 20)))]
    if record.is_open and record.tracker and record.tracker_ids:
        banners += [line(words("will_comment", ids=", ".join(record.tracker_ids)))]
    if record.follows:
        link = f"[{record.follows_log}](../{record.follows_log}/log.md)" if record.follows_log else record.follows
        stands = words(record.minutes.stands) if record.minutes and record.minutes.stands else ""
        banners += [f"{words('follows')} {link}. {stands}".strip()]
    return banners


def _cost(record: Record, words: Words) -> str:
    cost = record.cost
    tokens = {name: f"{getattr(cost, f'{name}_tokens'):,}" for name in ("input", "cached", "output")}
    automatic = {remark.gate for remark in record.conversation if remark.kind == "automatic"}
    sentences = [
        words("spent", cost=cost, cap=dollars(record.cap), calls=cost.calls, **tokens) if record.cap else "",
        words("estimated", calls=cost.estimated_calls) if cost.estimated_calls else "",
        words("chaired", model=record.card.chair) if record.card else "",
        words("requested_by", who=record.requested_by) if record.requested_by else "",
        words("automatic") if "log" in automatic else words("card_automatic") if "plan" in automatic else "",
    ]
    return line(" ".join(sentences))
