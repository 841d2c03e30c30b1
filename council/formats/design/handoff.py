"""The execution plan as one self-contained brief for each task, for fresh implementers in separate worktrees."""

from council.domain.errors import Conflict
from council.domain.minutes import DesignMinutes
from council.domain.plan import PlannedTask
from council.domain.record import Record
from council.render.markdown import bullets, joined, line, section, span


def handoff_briefs(record: Record) -> dict[str, str]:
    """Markdown by file name."""
    minutes = record.minutes
    if record.status != "concluded" or not isinstance(minutes, DesignMinutes) or not minutes.plan.tasks:
        raise Conflict(
            f"Only a concluded design council with an execution plan can be handed off. {record.id} is a "
            f"{record.status} {record.format} council."
        )
    return {f"{task.id}.md": _brief(record, minutes, task) for task in minutes.plan.tasks}


def _brief(record: Record, minutes: DesignMinutes, task: PlannedTask) -> str:
    tasks = minutes.plan.tasks
    owners = {file: each.id for each in tasks for file in each.owns}
    shared = [
        f"{span(file)}: owned by {owners[file]}; change it only once that has merged"
        for file in task.files
        if file not in task.owns
    ]
    rulings = [
        f"{d.topic}: {d.ruling.ruling} {d.ruling.condition}"
        for d in minutes.disagreements
        if d.ruling and d.ruling.kind != "ESCALATE"
    ]
    settled = [f"{d.topic}: {d.note}" for d in minutes.disagreements if not d.is_open]
    answers = [
        f"{asked.question} Answer: {asked.answer or 'none yet; do not decide it'}" for asked in minutes.escalations
    ]
    order = [
        f"{each.id}{' (this task)' * (each is task)}: {each.title}"
        + f", after {', '.join(each.depends_on)}" * bool(each.depends_on)
        for each in tasks
    ]
    start = f"Start once {', '.join(task.depends_on)} merged." if task.depends_on else "It can start now."
    card = record.card
    question = card.question if card else record.question
    text = joined(
        f"# {task.id}: {line(task.title)}",
        f"One task of a decided plan. Work in a worktree of your own. {start} If the decision proves wrong, "
        "stop and report it; do not work around it.",
        section("Decision", line(question), line(minutes.decision), line(minutes.reason)),
        section("Constraints", bullets([*minutes.constraints, *settled, *rulings, *answers])),
        section("Assumptions: report any that proves false", bullets(minutes.assumptions)),
        section("Non-goals", bullets(card.non_goals if card else [])),
        section("Your files", bullets([*map(span, task.owns), *shared])),
        section(
            "Other tasks' files: leave them alone",
            bullets(f"{span(f)} ({t})" for f, t in owners.items() if f not in task.files),
        ),
        section("Acceptance", line(task.acceptance)),
        section("Merge order", bullets(order)),
        f"From the council `{record.id}`, {record.started:%Y-%m-%d}.",
    )
    return text + "\n"
