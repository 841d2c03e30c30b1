"""The sections of the log of `board`."""

from council.domain.minutes import BoardMinutes
from council.domain.record import Record
from council.render.markdown import bullets, line, steps
from council.render.sections import decision, differences, dissent, tally, vote_table
from council.render.words import Words


def sections(record: Record, minutes: BoardMinutes, words: Words) -> list[str]:
    asked = [*minutes.clarifications, *minutes.questions]
    answered = [f"{each.question} **{each.answer}**" for each in asked if each.answer]
    silent = len(asked) - len(answered)
    unanswered = words("nobody_asked") if record.unattended else words("unanswered_count", count=silent)
    failure = minutes.pre_mortem
    verdict = f"**{minutes.verdict}**" if minutes.verdict else ""
    return [
        decision(minutes, words, facts=[verdict, tally(minutes, words)], heading="verdict"),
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
