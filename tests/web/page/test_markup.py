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
