"""Turns the seats' reports into one list of findings, with what each refuter needs."""

import asyncio
import json

from council.activities.conversation import stored_reply
from council.activities.dependencies import Dependencies
from council.activities.remembering import known_to, known_today
from council.domain.cost import tokens_in
from council.domain.findings import Finding
from council.domain.narrowing import covers
from council.findings import pooling
from council.findings.anchors import Code
from council.findings.dismissals import undismissed
from council.findings.evidence import MOST_GROUPED, evidence_for, listing_of
from council.findings.grouping import grouped, plain_groups
from council.findings.ledgers import Ledger
from council.findings.messages import CatchUp, CaughtUp, JointEvidence, Pool, Pooled, StoredPart
from council.findings.parts import AUDIT_P1S, PLAN, Assignment
from council.findings.places import apart, together
from council.findings.replies import Raised, Report
from council.intake.case import READ, Case
from council.intake.known_findings import UNLISTED, Known, Unlisted
from council.storage.store import StoreFolder

MOST_FINDINGS = 400
PLACES_FOR_ONE_REFUTER = 6
DETAILED_BYTES = 300_000


async def pool_findings(deps: Dependencies, given: Pool) -> Pooled:
    council = given.place.council
    case = await deps.case(given.place)
    known = await known_to(deps, council, case)
    changed = given.earlier is not None or bool(case.change and not known.ledger.is_of(case.change))
    if given.earlier is not None:
        known.ledger.findings, known.ledger.settled = [*map(undismissed, apart(given.earlier))], []
    reports = [(each.seat, await stored_reply(deps, council, each.answer, Report)) for each in given.reports]
    raised = [(seat, each) for seat, report in reports for each in _wanted(report, given, audit=not case.change)]
    code = case.code()
    known.ledger.settled += _out_of_sight(known.ledger, case)
    findings, fresh, unrepeated = await asyncio.to_thread(_pooled, raised, known, code, given, changed)
    findings, unlisted = findings[:MOST_FINDINGS], [finding for finding in findings[MOST_FINDINGS:] if finding.is_open]
    listed = {id for finding in findings for id in finding.ids}
    if unlisted or given.earlier is not None:
        await _keep_unlisted(deps, council, unlisted)

    assignment = Assignment.model_validate_json(await deps.text(council, given.plan))
    read = assignment.read(each.part for each in given.reports)
    if not case.change:
        crowded = [each.part for each, (_, report) in zip(given.reports, reports, strict=True) if report.unreported()]
        done = _done_with(assignment, read, crowded if given.lowest >= "P1" else [])
        await deps.store.saved(council).put(READ, json.dumps(done))
    pooled = Pooled(
        findings=findings,
        evidence={},
        earlier=[each.id for each in known.ledger.findings if case.change and each.is_open and each.id in listed],
        unrepeated=[id for id in unrepeated if id in listed],
        changed=changed,
        coverage=assignment.coverage(read).model_copy(update={"unlisted": len(unlisted) + known.out_of_reach}),
        raised_by={each.id: each.finders for each in fresh if each.id in listed and each.state != "unanchored"},
    )
    await _add_evidence(deps.store.council(council), pooled, code)
    if given.groups == [] and _may_repeat(findings, fresh, known, reports):
        shown = [finding for finding in findings if finding.is_open][:MOST_GROUPED]
        part = await _stored(deps.store.council(council), await asyncio.to_thread(listing_of, shown))
        pooled.to_group = JointEvidence(ids=[finding.id for finding in shown], part=part)
    _fit(findings)
    return pooled


async def catch_up(deps: Dependencies, given: CatchUp) -> CaughtUp:
    """A review must not pass a diff that an overlapping one has failed meanwhile."""
    case = await deps.case(given.place)
    then = await known_to(deps, given.place.council, case)
    today = await known_today(deps.store, given.place.council, case)
    news = set(today.ledger.settled) - set(then.ledger.settled) - {each.id for each in today.dismissed}
    places = {place.id: place for place in apart(given.findings)}
    code = case.code()
    # A rebase leaves the diff the same, and moves its lines.
    for theirs in (pooling.moved(each, code) or each for each in today.ledger.findings if each.id in news):
        ours = next(
            (own for own in places.values() if own.id == theirs.id and pooling.is_same_fault(theirs, own)), None
        )
        if ours is None:
            theirs.id = pooling.new_id(theirs, places) if theirs.id in places else theirs.id
            places[theirs.id] = theirs
        elif ours.state not in ("dismissed", "confirmed"):
            places[ours.id] = pooling.still_confirmed(ours, theirs)
    return CaughtUp(findings=together(places.values()) if news else None)


async def _add_evidence(folder: StoreFolder, pooled: Pooled, code: Code) -> None:
    async def evidence(places: list[Finding]) -> StoredPart:
        return await _stored(folder, await asyncio.to_thread(evidence_for, places, code))

    for finding in pooled.findings:
        in_doubt = [place for place in finding.places if place.state == "unverified"]
        pooled.evidence |= {place.id: await evidence([place]) for place in in_doubt}
        if len(joint := in_doubt[:PLACES_FOR_ONE_REFUTER]) > 1:
            pooled.joint_evidence[finding.id] = JointEvidence(ids=[f.id for f in joint], part=await evidence(joint))


async def _stored(folder: StoreFolder, text: str) -> StoredPart:
    return StoredPart(ref=await folder.keep(text), tokens=tokens_in(text))


def _may_repeat(findings: list[Finding], fresh: list[Finding], known: Known, reports: list[tuple[str, Report]]) -> bool:
    """A report means each of its findings as a fault of its own, and earlier findings were grouped in their round."""
    still_open = [finding for finding in findings if finding.is_open]
    earlier, raised = {each.id for each in known.ledger.findings if each.is_open}, {each.id for each in fresh}
    is_news = any(id not in earlier for finding in still_open for id in finding.ids)
    seats = sorted(seat for seat, report in reports if report.findings)
    all_alike = all(sorted(each.finders) == seats for each in fresh)  # a report each, and the same faults in all
    sources = (bool(seats) if all_alike else len(seats)) + any(raised.isdisjoint(f.ids) for f in still_open)
    return is_news and len(still_open) > 1 and sources > 1


async def _keep_unlisted(deps: Dependencies, council: str, findings: list[Finding]) -> None:
    """The next round or a continued audit takes them up."""
    folder = deps.store.saved(council)
    await (folder.put(UNLISTED, Unlisted(findings=findings)) if findings else folder.delete(UNLISTED))


def _done_with(assignment: Assignment, read: set[str], crowded: list[str]) -> dict[str, list[str]]:
    """What a continued audit need not read. It reads again where a seat saw more than it reported."""
    again = {key for part in crowded for key in assignment.parts[part]}
    by_path = {path: [key for key in keys if key in read] for path, keys in assignment.pieces.items()}
    return {path: keys for path, keys in by_path.items() if keys and again.isdisjoint(keys)}


def _wanted(report: Report, given: Pool, *, audit: bool) -> list[Raised]:
    findings = [each for each in report.findings if each.priority <= given.lowest]
    p0s, others = ([each for each in findings if (each.priority == "P0") == is_p0] for is_p0 in (True, False))
    return p0s + others[: AUDIT_P1S if audit else None]


def _out_of_sight(ledger: Ledger, case: Case) -> list[str]:
    """Confirmed findings in files that this council was not given. That their quotes are not found shows no fix."""
    changed = {PLAN, *ledger.paths, *(n for file in case.change.files for n in file.names)} if case.change else set()
    kept_out = tuple(f"{file.path.rstrip('/')}/" for file in case.snapshot.pack.withheld)

    def is_given(path: str) -> bool:
        is_in_scope = bool(case.snapshot.sizes) and covers(case.request.scope, path)
        return path in changed or (is_in_scope and not f"{path}/".startswith(kept_out))

    return [each.id for each in ledger.own if each.state == "confirmed" and not is_given(each.path)]


def _pooled(
    raised: list[tuple[str, Raised]], known: Known, code: Code, given: Pool, changed: bool
) -> tuple[list[Finding], list[Finding], list[str]]:
    """All findings, the places raised in this round, and the ids of the earlier ones that are in doubt."""
    earlier = {finding.id: finding for finding in known.ledger.findings}
    dismissed = {finding.id: finding for finding in known.dismissed}
    settled, elsewhere = set(known.ledger.settled), set(known.ledger.elsewhere)
    # Being raised again gives no second chance at a refuter to what silence would have left confirmed.
    held = settled | {
        id for id, f in earlier.items() if f.state == "confirmed" and (known.continues or id in elsewhere)
    }
    fresh = pooling.merged([pooling.anchored(each, seat, code, given.round) for seat, each in raised])
    fresh = pooling.identified(fresh, list((earlier | dismissed).values()), code)
    fresh = [pooling.still_confirmed(each, earlier[each.id]) if each.id in held else each for each in fresh]
    repeated = {finding.id for finding in fresh}
    silent = [finding for finding in known.ledger.own if finding.is_open and finding.id not in repeated]

    def carried_over(finding: Finding) -> Finding:
        if finding.id in settled:
            return pooling.moved(finding, code) or finding
        if known.continues and finding.state == "unanchored":
            return finding
        # An overlapping round may have confirmed it in another diff than the latest round saw.
        is_of_another_diff = bool(code.change) and given.groups is not None and finding.state == "confirmed"
        return pooling.carried_over(finding, code, earlier.values(), changed=changed or is_of_another_diff)

    # An audit is no round of another: it reads other files. Only a continued one keeps what was found.
    carried = [*map(carried_over, silent if code.change or known.continues else [])]
    # What this council's own earlier round closed stays in its record.
    closed = [f for f in earlier.values() if given.earlier is not None and not f.is_open and f.id not in repeated]
    places = [
        place.dismissed(dismissed[place.id].dismissals, dismissed[place.id].reason)
        if place.id in dismissed and place.is_open
        else place
        for place in fresh + carried + closed
    ]
    unrepeated = [finding.id for finding in carried if finding.state == "unverified" and not known.continues]
    if given.groups is not None:
        confirmed = {id for id, finding in earlier.items() if finding.state == "confirmed"}
        places = grouped(places, plain_groups(places) + given.groups, confirmed)
    return together(places), fresh, unrepeated


def _fit(findings: list[Finding]) -> None:
    """A Temporal message is bounded. The lowest ranked lose their detail; the transcript has their words."""
    room = DETAILED_BYTES
    for place in (place for finding in findings for place in finding.places):
        room -= len(place.model_dump_json(exclude={"absorbed"}, exclude_defaults=True).encode())
        if room < 0:
            place.code, place.fix, place.why, place.quote = "", "", place.why[:100], place.quote[:100]
            place.also, place.replacement = [], None
