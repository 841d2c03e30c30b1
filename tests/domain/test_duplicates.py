import json
import math
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from council.domain.duplicates import group, link, similarities

FINDINGS = Path(__file__).parents[3] / "shared/data/findings/duplicates.json"
INJECTION = "SQL injection: user_id is concatenated into the query in load_orders"
REWORDED = "load_orders concatenates user_id into its SQL query, allowing injection"
LEAK = "The connection opened in load_orders is never closed when an exception is raised"


def test_rewordings_are_one_and_another_fault_in_the_same_place_is_not():
    assert group([INJECTION, LEAK, REWORDED]) == [[0, 2], [1]]
    assert group([INJECTION, REWORDED]) == [[0, 1]]
    assert group([INJECTION, REWORDED] * 10) == [list(range(20))]


def test_chinese_findings_are_grouped():
    texts = [
        "用户输入直接拼接到查询语句，存在注入风险",
        "异常发生时文件句柄没有关闭",
        "查询语句拼接了用户输入，可能被注入",
    ]
    assert group(texts) == [[0, 2], [1]]


def test_texts_without_words_stay_apart():
    assert group([]) == []
    assert group(["", "!?", ""]) == [[0], [1], [2]]


def test_a_forbidden_pair_is_not_joined_through_a_third():
    assert link([[1, 0.9, -math.inf], [0.9, 1, 0.8], [-math.inf, 0.8, 1]]) == [[0, 1], [2]]


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 12), st.randoms(use_true_random=True))
def test_linkage_equals_always_merging_the_best_pair(size, random):
    matrix = [[1.0] * size for _ in range(size)]
    for i, j in combinations(range(size), 2):
        matrix[i][j] = matrix[j][i] = random.random()
    groups = [[index] for index in range(size)]
    while len(groups) > 1:
        mean, a, b = max(
            (sum(matrix[i][j] for i in a for j in b) / len(a) / len(b), a, b) for a, b in combinations(groups, 2)
        )
        if mean < 0.5:
            break
        groups = [other for other in groups if other not in (a, b)] + [sorted(a + b)]
    assert link(matrix, 0.5) == sorted(groups)


@pytest.fixture(scope="module")
def pull_requests():
    if not FINDINGS.exists():
        pytest.skip("the public findings are absent")
    return [pull["findings"] for pull in json.loads(FINDINGS.read_text())]


def counts(findings, groups):
    joined = {pair for members in groups for pair in combinations(members, 2)}
    same = {(i, j) for i, j in combinations(range(len(findings)), 2) if findings[i]["defect"] == findings[j]["defect"]}
    return len(joined & same), len(joined), len(same)


def f1(rows):
    right, joined, same = map(sum, zip(*rows, strict=True))
    return 2 * right / (joined + same)


def test_public_findings_are_grouped_as_labelled(pull_requests):
    assert f1(counts(findings, group([f["text"] for f in findings])) for findings in pull_requests) >= 0.93


def test_the_threshold_holds_on_a_pull_request_that_did_not_choose_it(pull_requests):
    scored = [(findings, similarities([f["text"] for f in findings])) for findings in pull_requests]
    trials = [[counts(findings, link(matrix, step / 100)) for findings, matrix in scored] for step in range(10, 61)]
    unseen = [max(trials, key=lambda rows: f1(rows[:at] + rows[at + 1 :]))[at] for at in range(len(scored))]
    assert f1(unseen) >= 0.92
