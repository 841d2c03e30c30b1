import gzip
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.storage.text import decode, decode_file

WESTERN = [
    "naïve",
    "The naïve approach costs €5 — “too much”.\n",
    "Größe ändern für Übung",
    "¿Dónde está el niño?",
    "À bientôt, où est la crème brûlée ?",
    "São João não é",
    "Blåbær på øya",
    "© 2020 Müller ±5°C",
    "x = 1\n" * 2000 + "# naïve\n" + "y = 2\n" * 777,
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", WESTERN, ids=lambda text: text[:10])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_unicode_reads_the_same_however_it_was_saved(text, encoding, newline):
    read = decode_file(text.replace("\n", newline).encode(encoding))
    assert (read.text, read.guessed_encoding, read.doubtful) == (text, None, False)
    assert (read.bom, read.newline) == (encoding != "utf-8", newline if "\n" in text else "\n")


@pytest.mark.parametrize("text", WESTERN, ids=lambda text: text[:10])
def test_a_few_western_letters_are_read_right_or_doubted(text):
    read = decode_file(text.encode("cp1252"))
    assert read.guessed_encoding and (read.text == text or read.doubtful)


def test_a_stray_cr_starts_no_line_and_git_knows_only_lf():
    assert decode(b"a\rb\nc\r\nd\n") == "a\rb\nc\nd\n"
    assert decode(b"a\rb\r", bare_cr=False) == "a\rb\r"


def test_source_with_a_nul_or_in_utf16_without_a_mark_is_read():
    assert decode(b"x = 1\0\n") == "x = 1\u2400\n"
    assert decode("total = price * count\n".encode("utf-16-le") * 3) == "total = price * count\n" * 3


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Kolejka zadań powinna zostać przeniesiona do bazy, bo łatwiej ją utrzymać."),
        ("cp1251", "Очередь задач должна переехать в базу данных."),
        ("gbk", "任务队列是否应该迁移到数据库？我们需要决定。"),
        ("gbk", "def f():\n    # 检查参数\n    return 1\n"),
        ("cp932", "ジョブキューをデータベースに移すべきですか。"),
        ("cp949", "작업 대기열을 데이터베이스로 옮겨야 합니까?"),
        ("cp950", "任務佇列是否應該遷移到資料庫？我們需要決定。"),
    ],
)
@pytest.mark.parametrize("english", ["", "The queue should move to the database.\n" * 300], ids=["alone", "in English"])
def test_windows_code_pages_are_read(encoding, text, english):
    text = f"{english}{text}\n{english}"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["", "→←↑↓★☆♠♣", "ÀÉÎÕÜàéîõü", "# coding: latin-1\né", "\x1b[31mé\x1b[0m", "GIF89a"])
def test_odd_utf8_is_not_taken_for_something_else(text):
    assert decode(text.encode()) == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_any_utf8_comes_back_unchanged(text):
    assert decode(text.encode()) == text


def test_binary_is_not_text():
    noise = [random.Random(seed).randbytes(300) for seed in range(50)]
    files = [
        b"\0" * 64,
        b"SQLite format 3\0\x10\0\1\1\0",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        gzip.compress(b"words " * 50, mtime=0),
    ]
    for data in files + noise + [each.replace(b"\0", b"") for each in noise]:
        assert decode(data) is None


@pytest.mark.parametrize("text", ["任务队列应该迁移吗？", "Zażółć gęślą jaźń", "It’s fine — café."])
def test_a_stray_byte_costs_a_utf8_file_one_character(text):
    assert decode(text.encode() + b"\ncaf\xe9\n") == f"{text}\ncaf\ufffd\n"
