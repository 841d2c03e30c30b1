"""Marks the `file:line` citations in a reply that point at nothing."""

import re
from collections.abc import Callable
from functools import cache

_CITATION = re.compile(
    r"""
      (?P<skip> ^[ ]{0,3}```(?s:.*?)(?:^[ ]{0,3}```|\Z) | ://[^\s)>\]]*+ )
    | (?<![\w./\\@+~$-]) (?P<path>[\w./\\@+~$-]++)
      :L?(?P<first>\d{1,9}+) (?:[-\u2013]L?(?P<last>\d{1,9}+) | :\d{1,4}+)?+
      (?![A-Za-z0-9_]|[./:-][A-Za-z0-9]) (?:`|\*\*)?+ (?![ ]\[no[ ]such[ ])
    """,
    re.X | re.M,
)
_FILE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|rb|java|kts?|scala|swift|[ch](?:pp|xx)?|cc|cs|php|pl|lua|exs?|erl|hs|clj|dart|zig"
    r"|sh|bash|ps1|sql|proto|graphql|tf|vue|svelte|html?|s?css|mdx?|rst|txt|json|ya?ml|toml|ini|cfg|conf|xml|csv"
    r"|gradle|j2|jinja|lock)\Z|(?:^|/)(?:Makefile|Dockerfile|Gemfile|Jenkinsfile)\Z"
)
_ALSO_A_DOMAIN = re.compile(r"[\w.@-]+\.(?:py|rs|sh|pl|md|cc|tf)")
_PORTS = {80, 443, 3000, 5000, 5432, 6379, 8000, 8080, 8443}
_PRODUCTS = {"node.js", "next.js", "vue.js", "react.js", "nuxt.js"}


def mark_citations(text: str, line_count: Callable[[str], int | None]) -> str:
    """Appends " [no such line]" or " [no such file]". What may not be a citation at all is left alone."""
    count_of = cache(line_count)

    def marked(found: re.Match[str]) -> str:
        if found["skip"]:
            return found[0]
        path = found["path"].replace("\\", "/")
        lines = [int(number) for number in (found["first"], found["last"]) if number]
        count = next((n for n in map(count_of, _readings(path)) if n is not None), None)
        if count is None:
            return f"{found[0]} [no such file]" if _is_surely_a_file(path, lines[0]) else found[0]
        is_citation = _FILE.search(path) or "/" in path or "." in path
        return f"{found[0]} [no such line]" if is_citation and not 1 <= min(lines) <= max(lines) <= count else found[0]

    return _CITATION.sub(marked, text)


def _readings(path: str) -> list[str]:
    """As written; without a diff's or a shell's prefix; and without Chinese words, which no space sets off."""
    bare = re.sub(r"^(?:[ab]/|[-_./]*/|[-_]|\.\.\.)", "", path)
    return [path, bare, re.split(r"[^\x00-\x7f]", path)[-1]]


def _is_surely_a_file(path: str, line: int) -> bool:
    if path.lower() in _PRODUCTS or (line in _PORTS and _ALSO_A_DOMAIN.fullmatch(path)):
        return False
    return bool(_FILE.search(path))
