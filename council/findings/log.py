"""The sections of a review's or an audit's log."""

from collections import defaultdict

from council.domain.findings import Finding
from council.domain.formats import FormatSpec
from council.domain.minutes import ReviewMinutes
from council.domain.patched import only_patched
from council.domain.record import Record
from council.domain.review_minutes import Fix
from council.domain.shortening import clipped
from council.render.markdown import bullets, code, joined, line, some, span, steps, table
from council.render.sections import filing
from council.render.words import Words

SHOWN_PATCH = 3000
IN_FULL, ON_A_LINE, PLACES_SHOWN = 10, 25, 8
NOTHING_STANDS, NOT_ENOUGH = "No finding stands.", "No finding stands, but that is not enough to pass."
"""The decisions that code writes, where no chair was asked."""


def sections(record: Record, minutes: ReviewMinutes, words: Words, spec: FormatSpec) -> list[str]:
    standing = [finding for finding in record.findings if finding.is_standing]
    standing.sort(key=lambda f: (f.priority > minutes.threshold, f.state != "confirmed", f.priority))
    # The user's code still has what only the patch fixes, so those findings are shown whole.
    fixed = only_patched(record)
    patched = [f for f in record.findings if f.state == "fixed" and not fixed.isdisjoint(f.ids)]
    settled = [f for f in record.findings if f.state in ("fixed", "withdrawn", "dismissed") and f not in patched]
    apart = [finding for finding in record.findings if finding.state in ("refuted", "unanchored")]
    worst, rest = (standing + patched)[:IN_FULL], (standing + patched)[IN_FULL:]
    listed = {id(finding) for finding in (rest + apart + settled)[:ON_A_LINE]}

    def lines(findings: list[Finding]) -> str:
        shown = [finding for finding in findings if id(finding) in listed]
        left_out = words("in_the_record", count=len(findings) - len(shown)) if len(shown) < len(findings) else ""
        return joined(bullets(_briefly(finding, words) for finding in shown), left_out)

    decision = {NOTHING_STANDS: words("nothing_stands"), NOT_ENOUGH: words("not_enough")}.get(
        minutes.decision, minutes.decision
    )
    facts = [
        f"**{record.outcome}**" if record.outcome else "",
        words("narrowed", paths=some([*map(span, record.narrowed)])) if record.narrowed else "",
        words("with_patch") if minutes.fix and minutes.fix.patch else "",
        f"Council ({minutes.label})" if minutes.label else "",
        words("round", number=minutes.round) if spec.reads == "change" and minutes.digest else "",
        span(minutes.commit[:12]) if minutes.commit else "",
    ]
    return [
        words.section("outcome", line(" · ".join(filter(None, facts))), line(decision), bullets(minutes.reasons)),
        words.section("findings", *(_finding(finding, record, minutes, words) for finding in worst)),
        words.section("other_findings", lines(rest)),
        words.section("ledger", lines(settled)),
        words.section("set_apart", lines(apart)),
        words.section("patch", *_fix(minutes.fix, words)) if minutes.fix else "",
        words.section("disagreements", bullets(minutes.disagreements)),
        words.section("next_steps", steps(minutes.next_steps)),
        words.section("scores", score_table(record, words)) if spec.reads == "change" else "",
        words.section("shared_files", bullets(_shared_files(standing)[:5])),
        words.section("coverage", *_coverage(record, minutes, words, spec)),
    ]


def score_table(record: Record, words: Words) -> str:
    """A row for each member and a column for each round."""
    scores = {(score.seat, score.round): score.score for score in record.scores}
    rounds = sorted({score.round for score in record.scores})[-10:]
    models = {seat.role: seat.model for seat in record.seats}

    def cell(seat: str, number: int) -> str:
        score = scores.get((seat, number))
        return words("no_score") if score is None else f"{score:g}/10"

    seats = dict.fromkeys([*models, *(score.seat for score in record.scores)])
    rows = [(seat, models.get(seat, ""), *(cell(seat, number) for number in rounds)) for seat in seats]
    return table([words("seat"), words("model"), *(words("round", number=number) for number in rounds)], rows)


def _finding(finding: Finding, record: Record, minutes: ReviewMinutes, words: Words) -> str:
    item = next((item for item in record.items if item.finding == finding.id), None)
    facts = [
        span(finding.place),
        words("fixed_by_patch") if finding.state == "fixed" else finding.state,
        words("found_by", finders=", ".join(finding.finders)),
        words("checked_by", seat=finding.checked_by) if finding.checked_by else "",
        words("unanimous") if finding.unanimous and finding.state == "confirmed" else "",
        words("sure", level=words(finding.confidence)) if finding.confidence else "",
        words("since_round", round=finding.round) if finding.is_open and finding.round < minutes.round else "",
        span(finding.id) + filing(item, words),
    ]
    others = [_other_place(place, finding) for place in finding.absorbed]
    more = words("in_the_record", count=len(others) - PLACES_SHOWN) if len(others) > PLACES_SHOWN else ""
    return joined(
        f"### {finding.priority} {line(finding.title)}",
        line(" · ".join(filter(None, facts))),
        code(finding.code or finding.quote),
        line(finding.why),
        joined(words("also_at"), bullets(others[:PLACES_SHOWN]), more) if others else "",
        line(words("also", titles="; ".join(finding.also))) if finding.also else "",
        line(f"**{words('fix')}** ({finding.size}): {finding.fix}") if finding.fix else "",
    )


def _other_place(place: Finding, finding: Finding) -> str:
    """It says what differs, so that a wrong merge can be seen."""
    state = f" **{place.state}**" if place.state != finding.state else ""
    return f"{span(place.place)}, {span(place.id)}{state}" + f": {place.title}" * (place.title != finding.title)


def _briefly(finding: Finding, words: Words) -> str:
    where = f"{some([span(place.place) for place in finding.places], 3)}, {span(finding.id)}"
    people = ", ".join(dict.fromkeys(each.by for each in finding.dismissals if each.by))
    why = "" if finding.is_open else clipped(finding.reason, 160)
    return (
        f"**{finding.state}** {finding.priority} {finding.title} ({where}) {people and words('by', who=people)} {why}"
    )


def _shared_files(findings: list[Finding]) -> list[str]:
    ids = defaultdict(list)
    for finding in findings:
        ids[finding.path].append(finding.id)
    return [f"{span(path)}: {some(each, 5)}" for path, each in ids.items() if len(each) > 1]


def _fix(fix: Fix, words: Words) -> list[str]:
    return [
        words("patch_in") if fix.patch else "",
        code(fix.patch, "diff") if len(fix.patch) <= SHOWN_PATCH else "",
        words("agreed") if fix.agreed else line(fix.stopped),
        bullets(f"{span(check.command)}: {words('green' if check.passed else 'red')}" for check in fix.checks),
        words("no_checks") if fix.patch and not fix.checks else "",
        *(code(check.output[-1500:]) for check in fix.checks if not check.passed),
        f"{words('refused_edits')}:\n\n{bullets(fix.refused)}" if fix.refused else "",
    ]


def _coverage(record: Record, minutes: ReviewMinutes, words: Words, spec: FormatSpec) -> list[str]:
    coverage = minutes.coverage
    unread = coverage.files - coverage.read
    not_sent = [f"{span(file.path)} ({file.state}: {file.reason})" for file in record.files if file.state != "sent"]
    rows = [(r.seat, some(r.area, 4), r.raised, r.more or "", r.clean_reason) for r in minutes.reports]
    merged = [count for finding in record.findings if (count := sum(each.merged for each in finding.places)) > 1]
    share = f"{int(coverage.share * 100)}%"
    return [
        words("covered", **coverage.model_dump() | {"share": share}) if coverage.files else "",
        words("read_earlier", count=coverage.read_earlier) if coverage.read_earlier else "",
        line(words("nobody_read", names=some([*map(span, coverage.unread_paths)], 20, unread))) if unread else "",
        words("read_on", id=record.id) if unread and spec.reads == "tree" else "",
        line(some(not_sent, 20)),
        table([words(key) for key in ("seat", "area", "raised", "more", "clean")], rows),
        words("merges", reports=sum(merged), findings=len(merged)) if merged else "",
    ]
