"""The sections of a design council's log."""

from itertools import groupby

from council.domain.minutes import Asked, DesignMinutes, Disagreement
from council.domain.plan import Plan, PlannedTask
from council.domain.record import Record
from council.render.markdown import bullets, line, span
from council.render.sections import decision, dissent, filing, question, tally, vote_table
from council.render.words import Words


def sections(record: Record, minutes: DesignMinutes, words: Words) -> list[str]:
    items = {(item.origin, item.title): item for item in record.items}
    ruled: dict[str, list[str]] = {"SIDE": [], "DEFER": [], "BLOCKED": [], "ESCALATE": [], "open": []}
    for each in minutes.disagreements:
        item = items.get(("deferred", each.topic))
        if each.is_open and (each.ruling is None or (item and item.state == "demoted")):
            ruled["open"].append(_left_open(each, words))
        elif each.is_open and each.ruling:
            ruled[each.ruling.kind].append(_ruling(each, words) + filing(item, words))
    against = f"**{words('against_majority')}**" if minutes.against_majority else ""
    out_of_scope = [
        f"**{matter.title.rstrip('.')}.** {matter.why}" + filing(items.get(("out-of-scope", matter.title)), words)
        for matter in minutes.out_of_scope
    ]
    result = [
        decision(minutes, words, line(minutes.reason), facts=[tally(minutes, words), against], heading="to_build"),
        words.section("assumptions", bullets(minutes.assumptions)),
        words.section("reversal", bullets(minutes.reversal_triggers)),
        dissent(record, minutes, words),
        words.section("plan", *_plan(minutes.plan, words)) if minutes.decision else "",
        words.section("constraints", bullets(minutes.constraints)),
        words.section("escalations", bullets(_escalation(asked, words) for asked in minutes.escalations)),
        words.section("blocked", bullets(ruled["BLOCKED"])),
        words.section("deferred", bullets(ruled["DEFER"])),
        words.section("open_questions", bullets(ruled["open"])),
        words.section("out_of_scope", bullets(out_of_scope)),
    ]
    process = [
        question(record, words),
        words.section("options", bullets(f"**{each.name}.** {each.summary}" for each in minutes.options)),
        words.section("rulings", bullets(ruled["SIDE"])),
        words.section("resolved", bullets(f"{_topic(d)} {d.note}" for d in minutes.disagreements if not d.is_open)),
        vote_table(record, minutes, words),
    ]
    return result + process


def _escalation(asked: Asked, words: Words) -> str:
    answer = f"**{words('answer')}:** {asked.answer}" if asked.answer else f"(**{words('unanswered')}**)"
    return f"{asked.question} {answer}"


def _topic(disagreement: Disagreement) -> str:
    topic = disagreement.topic.strip()
    return f"**{topic}{'' if topic[-1:] in '.?。？' else '.'}**"  # noqa: RUF001 (Chinese punctuation)


def _ruling(disagreement: Disagreement, words: Words) -> str:
    ruling = disagreement.ruling
    assert ruling is not None
    has_winner = ruling.kind == "SIDE" and ruling.winner in disagreement.seats
    marks = [
        words("sides_with", seat=ruling.winner) if has_winner else "",
        f"**{words('against_majority')}**" if disagreement.against_majority else "",
    ]
    label = {"DEFER": "revisit", "BLOCKED": "until"}.get(ruling.kind)
    condition = f" {words(label)}: {ruling.condition}" if label and ruling.condition else ""
    marked = f" ({', '.join(filter(None, marks))})" if any(marks) else ""
    return f"{_topic(disagreement)} {ruling.ruling}{marked} {ruling.rationale}{condition}"


def _left_open(disagreement: Disagreement, words: Words) -> str:
    if disagreement.ruling:
        return _ruling(disagreement, words)
    sides = " ".join(f"{', '.join(side.seats)}: {side.position}" for side in disagreement.sides)
    return f"{_topic(disagreement)} ({words('unruled')}) {sides}"


def _plan(plan: Plan, words: Words) -> list[str]:
    if not plan.tasks:
        return [words("no_plan")]
    owners = {file: task.id for task in plan.tasks for file in task.owns}

    def entry(task: PlannedTask) -> str:
        files = [span(f) + ("" if f in task.owns else f" ({words('owner', task=owners[f])})") for f in task.files]
        facts = {"acceptance": task.acceptance, "files": ", ".join(files), "after": ", ".join(task.depends_on)}
        sentences = (f"{words(key)}: {text.rstrip('.')}." for key, text in facts.items() if text)
        return " ".join([f"**{task.id} {task.title.rstrip('.')}.**", *sentences])

    waves = [[task.id for task in wave] for _, wave in groupby(plan.tasks, key=lambda task: task.wave)]
    together = "; ".join(" + ".join(wave) for wave in waves if len(wave) > 1)
    return [
        bullets(map(entry, sorted(plan.tasks, key=lambda task: int(task.id.removeprefix("T"))))),
        f"{words('parallel')}: {together}." if together else "",
        bullets(plan.corrections),
    ]
