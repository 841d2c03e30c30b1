"""The plan card, as plain text for one screen."""

from rich.cells import cell_len, chop_cells

from council.domain.card import NAMED, Card
from council.domain.change import Change
from council.domain.cost import UNPRICED_TOKENS_PER_DOLLAR, dollars, whole_cents
from council.domain.formats import FormatSpec
from council.domain.models import provider_of
from council.domain.pack import FileState, Pack
from council.domain.shortening import clipped
from council.render.file_notes import encodings_text, file_rows
from council.render.markdown import printable, some

WIDTH, LABEL = 76, 10


def render_card(card: Card, pack: Pack, change: Change | None, spec: FormatSpec) -> str:
    rows = [
        ("Council", " · ".join(filter(None, (card.format, card.mode, card.language)))),
        ("Question", clipped(card.question, 700)),
        ("Options", " | ".join(card.options)),
        ("Non-goals", "; ".join(goal.rstrip(".") for goal in card.non_goals)),
        ("Settled", card.settled_when),
        ("Artifact", card.artifact or ""),
        *_roster(card, spec),
        ("Left off", "; ".join(f"{role.name} ({role.why.rstrip('.')})" for role in card.left_off)),
        ("Rounds", spec.rounds_text(card)),
        *_money(card),
        *_disclosure(card, pack, change),
        *(("Lesson", lesson) for lesson in card.lessons),
        *(("Note", note) for note in _notes(card, pack, spec)),
    ]
    lines = [f"{label * (n == 0):<{LABEL}}{each}" for label, text in rows for n, each in enumerate(_wrapped(text))]
    return printable("\n".join(lines))


def _roster(card: Card, spec: FormatSpec) -> list[tuple[str, str]]:
    names = [seat.title or seat.role for seat in card.seats]
    width = min(38, max(map(cell_len, names)))
    rows = []
    for name, seat in zip(names, card.seats, strict=True):
        rows.append(f"{name}{' ' * max(0, width - cell_len(name))}  {seat.model}")
        why = seat.ground if spec.seats == "viewpoints" else seat.why
        if why and why != NAMED:
            rows.append(f"  {why}")
    return [*(("" if n else "Seats", row) for n, row in enumerate(rows)), ("Chair", card.chair)]


def _money(card: Card) -> list[tuple[str, str]]:
    whole = card.estimate.whole
    unpriced = [name for name in card.model_names if card.models[name].price is None]
    cost = dollars(whole.usd) if not unpriced else f"{dollars(whole.usd)} + unpriced" if whole.usd else "unpriced"
    tokens = round(whole.input_tokens + whole.output_tokens, -3)
    token_cap = f"the cap holds it to {int(card.cap * UNPRICED_TOKENS_PER_DOLLAR):,} tokens"
    return [
        ("Estimate", f"{cost} · {tokens:,} tokens · {card.estimate.minutes} min · cap {dollars(card.cap)}"),
        ("Unpriced", f"{', '.join(unpriced)}: {token_cap}" if unpriced else ""),
    ]


def _disclosure(card: Card, pack: Pack, change: Change | None) -> list[tuple[str, str]]:
    to = ", ".join(dict.fromkeys(provider_of(model) for model in card.model_names))
    sent = [source.label for source in pack.sources if source.label not in card.left_out]
    named = [*pack.files, *(change.files if change else [])]
    masked = pack.masked
    if change:
        masked = list(dict.fromkeys([file.path for file in change.files if file.masked] + masked))
    held = [*named, *pack.withheld]
    return [
        ("Sent", f"to {to}: {some(['the change' if change else 'the request', *sent])}"),
        ("Readable", f"by {to}: {pack.readable:,} files of the repository" if card.tools else ""),
        ("Left out", f"{some(card.left_out)}: no room in the smallest context" if card.left_out else ""),
        ("Withheld", _by_reason([file for file in held if file.state == "withheld"])),
        ("Skipped", _by_reason([file for file in named if file.state == "skipped"])),
        ("Read as", encodings_text(named)),
        *file_rows(card, pack),
        ("Masked", f"keys in {some(masked, 6)}" if masked else ""),
    ]


def _by_reason(files: list[FileState]) -> str:
    paths: dict[str | None, dict[str, None]] = {}
    for file in files:
        paths.setdefault(file.reason, {})[file.path] = None
    return "; ".join(f"{some(list(each), 3 if len(each) > 6 else 6)} ({reason})" for reason, each in paths.items())


def _notes(card: Card, pack: Pack, spec: FormatSpec) -> list[str]:
    alone = len(card.seats) > 1 and len({seat.model for seat in card.seats}) == 1
    too_low = card.cap < card.estimate.first_round
    needed = dollars(whole_cents(card.estimate.first_round))
    needed += ", besides the chair's draft" * (spec.chair_drafts and not card.by_rules)
    blind = dict.fromkeys(seat.model for seat in card.seats if not card.models[seat.model].tools)
    return [
        f"No tools: {', '.join(blind)} can read only what is sent." if blind and spec.tools and pack.readable else "",
        f"A council may be the wrong tool. {card.wrong_tool}" if card.wrong_tool else "",
        "A tiny local model takes part. It shows the process, and is too small to trust." if card.tiny else "",
        "One model plays every seat, so the seats share its blind spots." if alone else "",
        f"The cap is too low: the first round and the log take {needed}." if too_low else "",
        f"Drafted by rules alone, since {card.by_rules.rstrip('.')}." if card.by_rules else "",
        *card.notices,
        *pack.warnings[:8],
    ]


def _wrapped(text: str) -> list[str]:
    """By terminal cells, so that Chinese lines up too. Spaces inside a row that fits are kept."""
    text = printable(text).replace("\n", " ").replace("\t", " ")
    indent = " " * (len(text) - len(text.lstrip(" ")))
    room = WIDTH - LABEL - len(indent)
    if cell_len(text.strip()) <= room:
        return [text.rstrip()] if text.strip() else []
    lines = [""]
    for word in (piece for each in text.split() for piece in chop_cells(each, room)):
        if lines[-1] and cell_len(f"{lines[-1]} {word}") > room:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return [indent + each for each in lines]
