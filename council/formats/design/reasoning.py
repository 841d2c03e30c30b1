"""What a design council gives a decision record."""

from council.domain.formats import Reasoning
from council.domain.minutes import DesignMinutes, Disagreement

LABELS = {"DEFER": ("Deferred", "Revisit when"), "BLOCKED": ("Blocked", "Until")}


def reasoning(minutes: DesignMinutes) -> Reasoning:
    unsettled = [each for each in minutes.disagreements if each.is_open]
    ruled = [each.ruling for each in unsettled if each.ruling and each.ruling.kind == "SIDE"]
    answered = [f"{asked.question} {asked.answer}" for asked in minutes.escalations if asked.answer]
    unanswered = [f"Unanswered: {asked.question}" for asked in minutes.escalations if not asked.answer]
    return Reasoning(
        chosen=minutes.option,
        because=minutes.reason,
        options=[(option.name, option.summary) for option in minutes.options],
        drivers=[*minutes.constraints, *answered, *(f"{each.ruling} {each.rationale}" for each in ruled)],
        next_steps=[task.title for task in minutes.plan.tasks],
        checks=[task.acceptance for task in minutes.plan.tasks],
        assumptions=minutes.assumptions,
        reversal_triggers=minutes.reversal_triggers,
        open_points=[*map(_open_point, unsettled), *unanswered],
    )


def _open_point(disagreement: Disagreement) -> str:
    if (ruling := disagreement.ruling) is None:
        return f"Not ruled on: {disagreement.topic}"
    if ruling.kind not in LABELS:
        return ""
    state, label = LABELS[ruling.kind]
    condition = f" {label}: {ruling.condition}" if ruling.condition else ""
    return f"{state}: {disagreement.topic.rstrip('.')}. {ruling.ruling}{condition}"
