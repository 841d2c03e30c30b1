from council.domain.findings import Score
from council.domain.minutes import ReviewMinutes
from council.domain.record import Record
from council.domain.review_minutes import Check, Fix
from council.web.page.export import render_html
from council.web.page.markup import diff_lines, prose


def test_markdown_keeps_its_structure_and_only_links_to_the_web():
    html = prose("# Title\n\n[docs](https://example.com/a?b=1&c=2) [here](/new) `<b>` ![alt](x.png)\n\n3. three")
    assert html.startswith("<h3>Title</h3>")
    assert html.count("href=") == 1 and 'href="https://example.com/a?b=1&amp;c=2" rel="noopener noreferrer' in html
    assert "<code>&lt;b&gt;</code>" in html and '<ol start="3">' in html and "<img" not in html


def test_a_diff_line_that_looks_like_a_header_is_still_a_change():
    diff = "--- a/q.sql\n+++ b/q.sql\n@@ -7,2 +7,2 @@\n--- old\n+++ new\n same\n--- a/b\n+++ b/b\n@@ -0,0 +1 @@\n+x\n"
    assert [(line.kind, line.number, line.text) for line in diff_lines(diff) if line.kind != "header"] == [
        ("removed", 7, "-- old"),
        ("added", 7, "++ new"),
        ("same", 8, "same"),
        ("added", 1, "x"),
    ]


def test_a_patched_review_says_what_its_outcome_is_of_and_invents_no_score():
    fix = Fix(patch="@@ -1 +1 @@\n-a<b\n+a<=b\n", checks=[Check(command="make", passed=False, output="<boom>")])
    scores = [Score(seat="openai", round=1, score=None), Score(seat="openai", round=2, score=8.5)]
    minutes = ReviewMinutes(round=2, fix=fix)
    html = render_html(Record(id="r", format="review", outcome="pass", minutes=minutes, scores=scores))
    assert "As it was given, the change did not pass." in html
    assert "<code>a&lt;=b</code>" in html and "&lt;boom&gt;" in html
    assert html.index("no score") < html.index("8.5/10")


def test_a_council_that_failed_before_its_card_still_has_a_page():
    html = render_html(Record(id="r", status="failed", phase="ended", reason="The store is <gone>."))
    assert "<strong>Failed.</strong> The store is &lt;gone&gt;." in html
