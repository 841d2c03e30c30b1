"""The sections of the logs of perspectives, experts, the board and the panel."""

from council.domain.minutes import BoardMinutes, ExpertsMinutes, PanelMinutes, PerspectivesMinutes
from council.domain.record import Record
from council.render.markdown import block, bullets, line, span, steps, table
from council.render.sections import decision, differences, dissent, question, roster, tally, vote_table
from council.render.words import Words


def perspectives(record: Record, minutes: PerspectivesMinutes, words: Words) -> list[str]:
    return [
        decision(minutes, words, heading="verdict"),
        words.section("key_risk", line(minutes.key_risk)),
        words.section("reversal", line(minutes.reversal_trigger)),
        question(record, words),
        words.section("agreements", bullets(minutes.agreements)),
        words.section("disagreements", differences(minutes.disagreements)),
        roster(record, words),
    ]


def experts(record: Record, minutes: ExpertsMinutes, words: Words) -> list[str]:
    name = minutes.improved
    saved = words("improved_in", name=span(name), diff=span(f"{name}.diff")) if name else ""
    return [
        decision(minutes, words, facts=[f"{minutes.mode}"]),
        words.section("recommendations", steps(minutes.recommendations)),
        words.section("improved", saved, bullets(minutes.changes)),
        question(record, words),
        words.section("agreements", bullets(minutes.agreements)),
        words.section("disagreements", differences(minutes.disagreements)),
        roster(record, words),
    ]


def board(record: Record, minutes: BoardMinutes, words: Words) -> list[str]:
    asked = [*minutes.clarifications, *minutes.questions]
    answered = [f"{each.question} **{each.answer}**" for each in asked if each.answer]
    silent = len(asked) - len(answered)
    unanswered = words("nobody_asked") if record.unattended else words("unanswered_count", count=silent)
    failure = minutes.pre_mortem
    return [
        decision(
            minutes,
            words,
            facts=[f"**{minutes.verdict}**" * bool(minutes.verdict), tally(minutes, words)],
            heading="verdict",
        ),
        words.section("question", line(minutes.framing or record.question)),
        words.section("actions", steps(minutes.actions)),
        words.section("consensus", bullets(minutes.consensus)),
        words.section("tensions", differences(minutes.tensions)),
        dissent(record, minutes, words),
        words.section(
            "debated", bullets(f"{c.topic} ({', '.join(c.advisors)})" for c in minutes.conflicts if c.picked)
        ),
        words.section(
            "pre_mortem",
            line(f"{failure.how} {failure.when}") if failure else "",
            f"{words('warnings')}:\n\n{bullets(failure.warnings)}" if failure and failure.warnings else "",
        ),
        vote_table(record, minutes, words, words("manner")),
        words.section("asked", bullets([*answered, minutes.remarks]), unanswered if silent else ""),
    ]


def panel(record: Record, minutes: PanelMinutes, words: Words) -> list[str]:
    models = {seat.role: seat.model for seat in record.seats}
    rows = [
        (rank.letter, models[rank.seat], f"{rank.mean:.2f}" if rank.mean else "", ", ".join(map(str, rank.ranks)))
        for rank in minutes.ranking
    ]
    header = [words(key) for key in ("answer", "model", "mean_rank", "ranks")]
    return [
        decision(minutes, words, block(minutes.answer), heading="answer"),
        words.section("contradictions", bullets(minutes.contradictions)),
        question(record, words),
        words.section("ranking", table(header, rows), words("not_proof")) if rows else roster(record, words),
    ]
