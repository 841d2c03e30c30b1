"""The sections of the log of `experts`."""

from council.domain.minutes import ExpertsMinutes
from council.domain.record import Record
from council.render.markdown import bullets, span, steps
from council.render.sections import decision, differences, question, roster
from council.render.words import Words


def sections(record: Record, minutes: ExpertsMinutes, words: Words) -> list[str]:
    name = minutes.improved
    where = "improved_as_diff" if minutes.only_diff else "improved_in"
    saved = words(where, name=span(name), diff=span(f"{name}.diff")) if name else ""
    return [
        decision(minutes, words, facts=[minutes.mode]),
        words.section("recommendations", steps(minutes.recommendations)),
        words.section("improved", saved, bullets([*minutes.caveats, *minutes.changes])),
        question(record, words),
        words.section("agreements", bullets(minutes.agreements)),
        words.section("disagreements", differences(minutes.disagreements)),
        roster(record, words),
    ]
