"""Which commits a backtest takes, and what it makes of their scores."""

import codecs
import json
from datetime import UTC, datetime

import pytest

from council.backtest.case_lists import read_list
from council.backtest.choosing import Wanted, choose
from council.backtest.intervals import rate, sign_test
from council.backtest.scoring import with_rows
from council.backtest.text import report_text
from council.domain.backtest import Backtest, CaseResult, CaseScore, Judgment, Reading
from council.domain.cost import Cost
from council.domain.errors import BadInput
from council.workspace.git import Repository
from council.workspace.history import CommitHistory
from repos import make_repo

BLAMES = [
    'Mend it\n\nFixes: {short} ("Change it")',
    "Mend it\n\nRegression from {id}",
    "Mend it\n\nThe bug was introduced\nin commit {short}.",
    'Revert "Change it"\n\nThis reverts commit {id}.',
    "Mend it\n\nBroken by https://example.com/acme/shop/commit/{id}",
    "Mend a regression from #{number}",
    "Fix a leak\n\nFollow-up to {short}",
]
MENTIONS = [
    "Tidy up\n\nFollow-up to {short}",
    "Use the function introduced in {short}",
    "Mend it\n\nFixes #{number}",
    "Fix a crash\n\n(cherry picked from commit {id})",
]


def test_a_blamed_commit_is_a_regression_and_one_that_is_only_mentioned_is_not_even_clean(tmp_path):
    repo, causes = make_repo(tmp_path, {"a.py": ""}), {}
    for number, words in enumerate(BLAMES + MENTIONS, 1):
        id = repo.commit({"a.py": f"x = {number}\n"}, f"Change it (#{number})")
        causes[id] = [repo.commit(message=words.format(id=id, short=id[:8], number=number))]
    history = CommitHistory(Repository.find(tmp_path))
    assert {id: case.fixes for id, case in history.blamed.items()} == dict([*causes.items()][: len(BLAMES)])
    assert history.named == set(causes)


def test_a_blamed_pull_request_is_one_case_and_its_commits_are_not_clean(tmp_path):
    repo = make_repo(tmp_path, {"a.py": ""})
    repo.git("checkout", "-qb", "topic")
    own = [repo.commit({f"{name}.py": "x = 1\n"}, f"Add {name}") for name in "bc"]
    repo.git("checkout", "-q", "-")
    clean = repo.commit({"d.py": "x = 1\n"}, "Add d")
    repo.git("merge", "--no-ff", "-m", "Cache the prices (#7)", "topic")
    merge = repo.git("rev-parse", "HEAD").strip()
    repo.commit(message=f"Mend a regression from #7\n\nThis reverts commit {own[0]}.")
    cases, _ = choose(Wanted([tmp_path], clean=5))
    assert [case.commit for _, case in cases] == [merge, clean]
    listed, _ = choose(Wanted([tmp_path], listed=read_list(own[0].encode(), "cases"), clean=0))
    assert [(case.commit, case.is_regression) for _, case in listed] == [(own[0], True)]


def test_a_revert_that_gives_no_reason_is_taken_last(tmp_path):
    repo = make_repo(tmp_path, {"a.py": ""})
    old, new = (repo.commit({f"{name}.py": "x = 1\n"}, f"Add {name}") for name in "bc")
    repo.commit(message=f'Revert "Add b"\n\nThis reverts commit {old}.\nIt loses orders.')
    repo.commit(message=f'Revert "Add c" (#9)\n\nThis reverts commit {new}.\n\nSigned-off-by: Ann')
    assert [*CommitHistory(Repository.find(tmp_path)).blamed] == [old, new]


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    repo = make_repo(tmp_path_factory.mktemp("past"), {"a.py": ""}, origin="git@example.com:acme/shop.git")
    sizes = {"small": 1, "like": 38, "bad": 40, "huge": 2000}
    ids = {name: repo.commit({f"{name}.py": "x = 1\n" * lines}) for name, lines in sizes.items()}
    ids["fix"] = repo.commit({"a.py": "y = 1\n"}, f"Mend\n\nFixes: {ids['bad']}\nFixes: {ids['huge']}")
    return repo.root, ids


def chosen(past, listed=None, **wanted):
    root, ids = past
    cases, notices = choose(Wanted([root], listed and read_list(listed, "cases"), **wanted))
    names = {id: name for name, id in ids.items()}
    return [(names[case.commit], *map(names.get, case.fixes)) for _, case in cases], " ".join(notices)


def test_each_regression_gets_a_clean_change_of_its_size_and_a_huge_one_is_passed_over(past):
    cases, notices = chosen(past)
    assert cases == [("bad", "fix"), ("like",)] and "1 were passed over" in notices


@pytest.mark.parametrize(
    "text",
    [
        "# ours\n{bad} {fix}  # the cache\n\n{small} -\n",
        "{bad} {fix}  # the commit\n{small}",
        "{bad}\n{small}",
        "PR #,commit,fix\n7,{bad},{fix}\n8,{small},\n",
        "sep=,\nOur cases,\n,\nCommit,Fix\n{bad},{fix}\n  \n{small},\n",
        'Commit;Fix;Defect\n{bad};{fix};"It is; wrong"\n{small};;\n;;\n',
        '[{{"commit": "{bad}", "fix": "{fix}"}}, {{"repo": "acme/shop", "commit": "{small}", "fix": null}}]',
        '{{"sha": "{bad}", "fixes": ["{fix}"]}}\n{{"sha": "{small}"}}\n',
    ],
)
def test_a_list_is_read_in_any_of_its_forms_and_however_it_was_saved(past, text):
    text = text.format(**past[1])
    assert chosen(past, text.encode())[0] == [("bad", "fix"), ("small",)]
    for saved in (codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(), text.encode("utf-16")):
        assert read_list(saved, "cases") == read_list(text.encode(), "cases")


def test_another_repositorys_cases_are_counted_out_and_a_wrong_commit_is_refused(past):
    ids = past[1]
    listed = [{"commit": ids["bad"]}, {"repo": "acme/site", "commit": "1234567"}]
    assert "1 listed cases are left out, being of acme/site" in chosen(past, json.dumps(listed).encode())[1]
    for text, error in {
        '[{"repo": "acme/shop", "commit": "1234567"}]': "`1234567`, which names no commit",
        f"{ids['fix']} {ids['bad']}": "is not later than",
        '[{"fix": "abc"}]': "Case 1 of cases is not valid",
        "[{": "cannot be read as a list",
        "abc\n" * 401: "400 cases at most",
    }.items():
        with pytest.raises(BadInput, match=error):
            chosen(past, text.encode())


def test_intervals_and_the_sign_test_agree_with_the_tables():
    assert [(r.low, r.high) for r in (rate([False] * 10), rate([True] * 8 + [False] * 2))] == [
        (0, 0.2775),
        (0.4902, 0.9433),
    ]
    assert (sign_test(6, 0), sign_test(1, 9), sign_test(0, 0)) == (2 / 64, 22 / 1024, 1)


def report_of(only_c):
    def case(finders, has_defect=True):
        def reading(caught, usd):
            return Reading(caught=caught, blocked=caught, cost=Cost(usd=usd))

        members, judgment = {name: reading(name in finders, 1) for name in "abc"}, Judgment(has_defect=has_defect)
        score = CaseScore(outcome="fail", members=members, council=reading(True, 4), judgment=judgment)
        return CaseResult(commit="1", fixes=["2"], score=score)

    cases = [case("abc"), *[case("c")] * only_c, case("a", has_defect=False), CaseResult(commit="3", reason="No key.")]
    return with_rows(Backtest(id="b", started=datetime.now(UTC), cap=10, status="failed", cases=cases))


def test_a_gap_is_reported_only_once_it_is_beyond_chance_and_an_unfinished_case_counts_nowhere():
    small, large = report_of(7), report_of(8)
    rows = {row.name: (row.caught.count, row.caught.of, row.dollars_a_change.mean) for row in small.rows}
    assert (len(rows), rows["a + b"], rows["a + c"], rows["the council"]) == (7, (1, 8, 2), (8, 8, 2), (8, 8, 4))
    assert all(row.clean_blocked.of == 0 for row in small.rows)
    assert small.too_small_to_tell and "It takes at least 8 cases" in report_text(small)
    assert not large.too_small_to_tell and "caught 8 regressions that a + b did not" in report_text(large)
