import pytest

from council.domain.card import Seat
from council.domain.findings import Finding
from council.domain.review_minutes import Coverage
from council.findings.anchors import Code
from council.findings.outcome import outcome_of
from council.findings.places import ranked
from council.findings.pooling import anchored, carried_over, identified, merged
from council.findings.replies import Raised
from reviewing import FAULTY, INJECTION, OTHER_FAULT, REWORDED

FAR = "\n" * 40 + "def find_order(db, name):\n    return db.execute(f'SELECT * FROM orders WHERE name = {name}')\n"


def code_of(text=FAULTY + FAR):
    files = {"shop/users.py": text, "shop/copy.py": text}
    return Code(None, files.get, lambda path: [path] * (path in files))


def pooled(*reports, known=(), code=None):
    """Each report is a seat and what it raised."""
    code = code or code_of()
    return identified(merged([anchored(Raised(**raised), seat, code, 1) for seat, raised in reports]), known, code)


def known(raised, state):
    return [each.model_copy(update={"state": state}) for each in pooled(("a", raised))]


def test_two_wordings_of_one_fault_become_one_with_both_finders_and_the_graver_priority():
    (finding,) = pooled(("a", INJECTION | {"priority": "P2"}), ("b", REWORDED))
    assert (finding.finders, finding.priority, finding.also) == (["a", "b"], "P0", [INJECTION["title"]])


@pytest.mark.parametrize("seats", ["aa", "ab"])
@pytest.mark.parametrize(
    "texts",
    [
        ((INJECTION["title"], INJECTION["why"]), (OTHER_FAULT["title"], OTHER_FAULT["why"])),
        (("Divides by zero", "It crashes at once."), ("Leaks a handle", "It crashes at once.")),
        (("find_user is open to injection", ""), ("find_user never closes its cursor", "")),
        (("db.execute in find_user is unescaped", ""), ("db.execute in find_user has no timeout", "")),
        (("find_user 存在注入漏洞", "攻击者可以执行任意语句"), ("find_user 没有关闭游标", "连接会被耗尽")),
    ],
)
def test_two_faults_on_one_line_stay_two(seats, texts):
    reports = [
        (seat, INJECTION | {"title": title, "why": why}) for seat, (title, why) in zip(seats, texts, strict=True)
    ]
    assert len({finding.id for finding in pooled(*reports)}) == 2


@pytest.mark.parametrize("elsewhere", [{"path": "shop/copy.py"}, {"quote": "SELECT * FROM orders"}])
def test_one_mistake_made_in_two_places_stays_two(elsewhere):
    assert len(pooled(("a", INJECTION), ("b", INJECTION | elsewhere))) == 2


def test_a_misquoted_duplicate_takes_the_place_of_the_anchored_one():
    (finding,) = pooled(("a", INJECTION | {"quote": "query = made up"}), ("b", INJECTION))
    assert (finding.state, finding.line, finding.finders) == ("unverified", 5, ["a", "b"])


@pytest.mark.parametrize("remembered", [True, False])
def test_an_id_survives_rewording_and_moved_lines(remembered):
    first = known(INJECTION, "confirmed")
    (later,) = pooled(("b", REWORDED), known=first * remembered, code=code_of("# A comment\n" * 30 + FAULTY))
    assert (later.id, later.line) == (first[0].id, 35)


def test_a_remembered_id_survives_another_quote_and_an_edited_line():
    first = known(INJECTION, "confirmed")
    (above,) = pooled(("b", REWORDED | {"quote": "def find_user(db, name):\n    return db"}), known=first)
    edited = code_of(FAULTY.replace("fetchone", "fetchall"))
    (changed,) = pooled(("b", INJECTION | {"quote": "fetchall()"}), known=first, code=edited)
    assert above.id == changed.id == first[0].id


def test_a_weaker_report_takes_nothing_from_a_confirmed_finding():
    (finding,) = pooled(("b", INJECTION | {"priority": "P2", "quote": "made up"}), known=known(INJECTION, "confirmed"))
    assert (finding.priority, finding.state, finding.line) == ("P0", "unverified", 5)


def test_a_dismissal_covers_a_rewording_and_no_other_fault():
    (dismissed,) = known(INJECTION, "dismissed")
    others = [OTHER_FAULT, INJECTION | {"quote": "SELECT * FROM orders"}, INJECTION | {"path": "shop/copy.py"}]
    covered = [pooled(("a", raised), known=[dismissed])[0].id == dismissed.id for raised in (REWORDED, *others)]
    assert covered == [True, False, False, False]


def test_a_dismissal_does_not_cover_an_unanchored_finding_for_being_somewhat_alike():
    (dismissed,) = known(INJECTION, "dismissed")
    assert pooled(("a", REWORDED | {"quote": "made up"}), known=[dismissed])[0].id != dismissed.id


def test_silence_closes_a_finding_only_when_its_code_is_gone():
    (earlier,) = known(INJECTION, "confirmed")
    assert carried_over(earlier, code_of(), changed=False).state == "confirmed"
    assert carried_over(earlier, code_of(), changed=True).state == "unverified"
    assert carried_over(earlier, code_of("pass\n"), changed=True).state == "fixed"


def finding(state="confirmed", priority="P1", **fields):
    return Finding(title="t", path="p", quote="q", why="w", state=state, priority=priority, **fields)


def test_findings_rank_by_priority_then_by_their_finders():
    findings = [finding("refuted", "P0", id="d"), finding(id="c", finders=["x"]), finding(id="b", finders=["x", "y"])]
    assert [each.id for each in ranked([*findings, finding(priority="P0", id="a")])] == list("abcd")


READ = Coverage(files=2, read=2, skipped=1, withheld=1)
MISSING = [Seat(role="openai", model="openai:x", state="missing")]


@pytest.mark.parametrize(
    ("findings", "threshold", "coverage", "seats", "outcome"),
    [
        ([], "P1", READ, [], "pass"),
        ([finding()], "P1", READ, [], "fail"),
        ([finding()], "P0", READ, [], "pass"),
        ([finding(priority="P2")], "P1", READ, [], "pass"),
        ([finding(priority="P2")], "P2", READ, [], "fail"),
        ([finding("unverified")], "P1", READ, [], "unclear"),
        ([finding("unanchored")], "P1", READ, [], "unclear"),
        ([finding("unanchored", "P2")], "P1", READ, [], "pass"),
        ([finding(state) for state in ("refuted", "fixed", "withdrawn", "dismissed")], "P1", READ, [], "pass"),
        ([], "P1", READ, MISSING, "unclear"),
        ([], "P1", Coverage(files=2, read=1), [], "unclear"),
        ([], "P1", Coverage(files=2, read=2, unlisted=1), [], "unclear"),
        ([], "P1", Coverage(withheld=1, skipped=1), [], "unclear"),
        ([], "P1", Coverage(skipped=1), [], "pass"),
        ([finding()], "P1", Coverage(files=2), MISSING, "fail"),
    ],
)
def test_the_outcome_follows_from_the_facts(findings, threshold, coverage, seats, outcome):
    computed, reasons = outcome_of(findings, threshold, coverage, seats)
    assert (computed, bool(reasons)) == (outcome, outcome != "pass")


def test_a_dismissal_does_not_cover_a_fault_that_merely_names_the_same_code():
    dismissed = known(INJECTION | {"title": "db.execute in find_user is unescaped", "why": ""}, "dismissed")
    (other,) = pooled(("a", INJECTION | {"title": "db.execute in find_user leaks hashes", "why": ""}), known=dismissed)
    assert other.id != dismissed[0].id
