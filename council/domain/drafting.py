"""The first card: by rules alone, then with what the chair proposes."""

import contextlib
import re
from collections.abc import Iterable

from council.domain.card import Card, Omission, Seat
from council.domain.commands import within_ceiling
from council.domain.edits import distinct
from council.domain.errors import BadInput
from council.domain.pack import Pack
from council.domain.replies.planning import CardDraft
from council.domain.request import ExpertsMode, Request
from council.domain.roles import Role
from council.domain.roster import NO_PROVIDER, Bench, check_roster_size

CORE_ROLES = ("principal-engineer", "test-engineer", "platform-engineer", "product-manager", "security-engineer")
AUDIT_ROLES = ("security-engineer", "principal-engineer", "platform-engineer", "performance-engineer", "test-engineer")
VIEWPOINTS = {
    "pragmatist": "the cheapest step that solves today's problem, and what can wait",
    "skeptic": "what the proposal assumes without evidence, and how it fails",
    "long-term owner": "what living with the choice costs after two years",
}
MODE_CUES: dict[ExpertsMode, str] = {
    "debate": r"\b(debat|argu)|辩论",
    "improve": r"\b(improv|rewrit|polish|refin)|改进|优化",
    "review": r"\b(review|grad(e|ing)|assess)|评审|评分",
    "discuss": r"\bdiscuss|讨论",
}
NUMBERS = {
    word: number
    for words in ("one two three four five six seven eight nine ten", "一 二|两 三 四 五 六 七 八 九 十")
    for number, spellings in enumerate(words.split(), 1)
    for word in spellings.split("|")
}
SCRIPTS = {"Japanese": r"[\u3040-\u30ff]", "Korean": r"[\uac00-\ud7af]", "Chinese": r"[\u4e00-\u9fff]"}
HISTORIAN_AGE_DAYS = 730
SMALL_MODEL_SEATS = 3


def card_by_rules(request: Request, pack: Pack, bench: Bench, *, budget: float, language: str | None) -> Card:
    """`budget` and `language` are the settings' defaults."""
    # Neither a default nor a repository can ask for more than the operator allows.
    default_cap = min(budget, pack.budget or budget, bench.max_budget)
    seats = _roster(request, pack, bench)
    card = Card(
        format=request.format,
        question=request.question or request.intent or request.focus,
        seats=seats,
        chair=_chair(request, bench, seats),
        cap=within_ceiling(request.budget, bench.max_budget) if request.budget else default_cap,
        language=request.language or pack.language or language or _language_of(request.question),
    )
    if request.format == "experts":
        card.mode = request.mode or _mode_in(request.question) or "discuss"
        card.artifact = _artifact(request, pack)
        if card.mode == "improve" and not card.artifact:
            raise BadInput("`improve` needs one artifact. Name it with --artifact FILE, or choose another --mode.")
    check_roster_size(card)
    return card


def roster_is_given(request: Request, pack: Pack) -> bool:
    return bool(request.seats or request.members or (pack.seats and request.format in ("design", "audit")))


def with_draft(card: Card, draft: CardDraft, request: Request, bench: Bench, *, roster_is_given: bool) -> Card:
    """Bad references in the chair's draft are dropped, and a short roster is filled from the one by rules."""
    card = card.model_copy(deep=True)
    card.question = draft.question
    options = distinct(draft.options)
    card.options = options if len(options) > 1 else []
    card.non_goals, card.settled_when = draft.non_goals, draft.settled_when
    card.wrong_tool, card.lessons = draft.wrong_tool, draft.lessons
    if card.format == "experts":
        if draft.mode and not request.mode and not _mode_in(request.question):
            card.mode = draft.mode if card.artifact or draft.mode != "improve" else card.mode
        if not draft.has_goal:
            card.question = ""
    if card.shape.seats in ("roles", "viewpoints") and not roster_is_given:
        card.seats = _drafted_roster(card, draft, request, bench)
        seated = {seat.role for seat in card.seats}
        left_off = {out.role: out.why for out in draft.left_off if out.role in bench.roles and out.role not in seated}
        card.left_off = [Omission(name=role, why=why) for role, why in left_off.items()]
        if card.lessons and not request.model:
            wanted = {pick.role: pick.model for pick in draft.seats if pick.model in remembered_model_choices(bench)}
            for seat in card.seats:
                seat.model = wanted.get(seat.role, seat.model)
    return card


def _drafted_roster(card: Card, draft: CardDraft, request: Request, bench: Bench) -> list[Seat]:
    fewest, most = card.shape.fewest, card.shape.most
    picks = [(pick.role, pick.why, "") for pick in draft.seats] + [(v.name, "", v.holds) for v in draft.viewpoints]
    if card.format == "experts":
        named = _named_roles(request.question, bench)
        picks = [(name, "you named it", "") for name in named] + picks
        fewest = most = len(card.seats)
    seats: list[Seat] = []
    for name, why, ground, room in [
        *((*pick, most) for pick in picks),
        *((seat.role, seat.why, seat.ground, fewest) for seat in card.seats),
    ]:
        if len(seats) < room:
            with contextlib.suppress(BadInput):
                seats.append(bench.seat(name.replace("=", " "), seats, why))
                seats[-1].ground = ground or seats[-1].ground
    return seats


def remembered_model_choices(bench: Bench) -> list[str]:
    """The models to which a lesson may move a seat: only those of providers that the user configured."""
    catalog = bench.catalog
    return list(dict.fromkeys(catalog.resolve(p, tier) for p in catalog.configured for tier in ("deep", "standard")))


def _chair(request: Request, bench: Bench, seats: list[Seat]) -> str:
    if request.chair:
        return bench.catalog.resolve(request.chair, "deep")
    # Members that were named are the only providers that the user chose to show this to.
    if (request.members or not bench.catalog.configured) and not request.model and seats:
        return seats[0].model
    return bench.default_model("deep")


def _roster(request: Request, pack: Pack, bench: Bench) -> list[Seat]:
    if roster_is_given(request, pack):
        return _seated(((name, "you named it") for name in request.seats or request.members or pack.seats), bench)
    match request.format:
        case "review" | "panel":
            return _seated(((model, "") for model in _members(request, bench)), bench)
        case "board":
            return _seated(((name, "") for name in bench.roles), bench)
        case "perspectives":
            seats = _seated(((name, "") for name in VIEWPOINTS), bench)
            return [seat.model_copy(update={"ground": VIEWPOINTS[seat.role]}) for seat in seats]
        case "experts":
            named = dict.fromkeys(_named_roles(request.question, bench), "you named it")
            count = request.count or _count_in(request.question) or max(3, len(named))
            picks = named | {n: w for n, w in _cued_then_core(request, pack, bench).items() if n not in named}
            picks |= {name: "a further view" for name in bench.roles if name not in picks}
            return _seated(list(picks.items())[:count], bench)
        case "audit":
            return _seated(((name, "a core role") for name in AUDIT_ROLES), bench)
        case "design":
            wanted = _cued_then_core(request, pack, bench)
            cued = sum(why != "a core role" for why in wanted.values())
            local = bench.default_model("standard").startswith("local:")
            return _seated(list(wanted.items())[: SMALL_MODEL_SEATS if local else min(6, max(4, cued + 2))], bench)


def _seated(picks: Iterable[tuple[str, str]], bench: Bench) -> list[Seat]:
    seats: list[Seat] = []
    for name, why in picks:
        seats.append(bench.seat(name, seats, why))
    return seats


def _members(request: Request, bench: Bench) -> list[str]:
    catalog = bench.catalog
    providers = [name for name in catalog.configured if catalog.providers[name].kind != "local"]
    if request.model:
        return [request.model] * (1 if request.format == "review" else 3)
    if not providers:
        raise BadInput(NO_PROVIDER)
    if request.format == "review":
        return providers[:3]
    models = [catalog.resolve(name, "deep") for name in providers][:8]
    return models if len(models) > 1 else [*models, catalog.resolve(providers[0], "standard")]


def _cued_then_core(request: Request, pack: Pack, bench: Bench) -> dict[str, str]:
    """Roles in order of claim on a seat, each with its reason."""
    cues = {name: _cues_in(request.question, role) for name, role in bench.roles.items()}
    cued = sorted((name for name in cues if cues[name]), key=lambda name: -len(cues[name]))
    wanted = {CORE_ROLES[0]: "a core role"} | {name: f"the request mentions “{cues[name][0]}”" for name in cued}
    if pack.age_days > HISTORIAN_AGE_DAYS:
        wanted.setdefault("historian", "the repository is over two years old")
    return wanted | {name: "a core role" for name in CORE_ROLES if name not in wanted}


def _cues_in(text: str, role: Role) -> list[str]:
    return [cue for cue in role.cues if re.search(rf"(?<![a-z]){re.escape(cue)}s?(?![a-z])", text, re.I)]


def _named_roles(text: str, bench: Bench) -> list[str]:
    spelled = {name: re.escape(name).replace(r"\-", "[- ]") for name in bench.roles}
    return [name for name, pattern in spelled.items() if re.search(rf"(?<![a-z]){pattern}(?![a-z])", text, re.I)]


def _count_in(text: str) -> int | None:
    number = rf"(?<![a-z\d.])(\d{{1,4}}|{'|'.join(NUMBERS)})"
    found = re.search(number + r"(?:\s+(?:[\w-]+\s+)?experts?\b|\s*[位个名]?\s*专家)", text.lower())
    if not found:
        return None
    count = NUMBERS.get(found[1]) or int(found[1])
    if not 2 <= count <= 6:
        raise BadInput(f"An experts council has 2 to 6 experts, not {count}. Ask for fewer or more, or pass --count.")
    return count


def _mode_in(text: str) -> ExpertsMode | None:
    """The first mode that is asked for: "debate whether to rewrite it" is a debate."""
    asked = re.split(r"\b(?:whether|how|if|should|why|what)\b", text.lower(), maxsplit=1)[0]
    found = [(match.start(), mode) for mode, cue in MODE_CUES.items() if (match := re.search(cue, asked))]
    return min(found)[1] if found else None


def _artifact(request: Request, pack: Pack) -> str | None:
    files = [source.label for source in pack.sources if source.kind == "file"]
    if request.artifact:
        if request.artifact not in files:
            raise BadInput(f"The artifact {request.artifact} is not among the files sent. Add it, or name another.")
        return request.artifact
    mentioned = [label for label in files if label.rpartition("/")[2] in request.question]
    return next((candidates[0] for candidates in (mentioned, files) if len(candidates) == 1), None)


def _language_of(text: str) -> str | None:
    """Named only where the script tells. Otherwise seats are told to follow the request."""
    words = len(re.findall(r"[A-Za-z]+", text))
    return next((name for name, script in SCRIPTS.items() if len(re.findall(script, text)) > words / 2), None)
