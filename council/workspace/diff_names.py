"""File names as diff headers write them."""

import codecs
import re
from itertools import takewhile

NO_FILE = "/dev/null"
_QUOTED = r'"(?:[^"\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*+"'
_STAMP_AFTER_SPACES = re.compile(r" (\d{4}-\d\d-\d\d \d\d:\d\d|\((revision \d+|working copy|nonexistent)\)$)")


def unquoted(name: str) -> str:
    """Undoes the C-style quoting, byte by byte in octal, that git and GNU diff give to unusual names."""
    if not re.fullmatch(_QUOTED, name):
        return name
    raw = codecs.decode(name[1:-1].encode(errors="surrogateescape"), "unicode_escape").encode("latin-1")
    return raw.decode(errors="surrogateescape")


def header_name(line: str) -> str:
    """The name on a `---` or `+++` line, without its date or revision."""
    name, tab, _ = line[4:].partition("\t")
    return unquoted(name if tab else _STAMP_AFTER_SPACES.split(name)[0].rstrip())


def git_names(both: str) -> tuple[str, str]:
    """The two names on a `diff --git` line, where spaces in a name are not quoted."""
    if quoted := re.fullmatch(rf"({_QUOTED}) (.+)", both) or re.fullmatch(rf'([^"]+) ({_QUOTED})', both):
        return unquoted(quoted[1]), unquoted(quoted[2])
    words = both.split(" ")
    old, new = " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])
    if " b/" in both and old != new and old.partition("/")[2] != new.partition("/")[2]:
        old, _, new = both.partition(" b/")
        return old, f"b/{new}"
    return old, new


def path_of(old: str, new: str) -> str:
    """The file's path, without whatever prefixes (`a/` and `b/`, `v1/` and `v2/`, none) tell its versions apart."""
    if NO_FILE in (old, new):
        path = new.removeprefix("b/") if old == NO_FILE else old.removeprefix("a/")
    else:
        pairs = zip(reversed(old.split("/")), reversed(new.split("/")), strict=False)
        shared = [part for part, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        prefixed = (old[:2], new[:2]) in (("a/", "b/"), ("b/", "a/"))
        path = "/".join(reversed(shared)) or (new[2:] if prefixed else new)
    return path.removeprefix("./")
