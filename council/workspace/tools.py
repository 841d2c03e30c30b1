"""The read-only tools that a seat has over a snapshot."""

import fnmatch
import json
import math
import posixpath
import re
import time
from collections import Counter
from collections.abc import Iterable

import regex

from council.domain.base import Json
from council.domain.change import Change
from council.domain.errors import suggestion
from council.domain.limits import KB, size_text
from council.domain.narrowing import covers
from council.domain.shortening import within_bytes
from council.workspace.file_before import file_before
from council.workspace.screen import normal, printable_path
from council.workspace.snapshot import Snapshot, lines_of
from council.workspace.tool import Tool

OUTPUT = 24 * KB
_MATCHES, _MATCHES_A_FILE, _MATCH_WIDTH = 200, 20, 240
_SECONDS_A_FILE, _SECONDS_A_SEARCH = 2, 20


def _tool(name: str, description: str, **properties: tuple[str, str]) -> Tool:
    described = {key: {"type": kind, "description": text} for key, (kind, text) in properties.items()}
    schema = {"type": "object", "properties": described, "required": list(described), "additionalProperties": False}
    return Tool(name, description, schema)


_WHERE = (
    "string",
    'A folder or file from the root, or a pattern such as "*.py" or "src/**/test_*.py". "" is everything.',
)
TOOLS: tuple[Tool, ...] = (
    _tool(
        "list_files",
        "List the repository's files with their sizes. If there are many, folders are listed with their counts.",
        path=_WHERE,
    ),
    _tool(
        "read_file",
        "Read a file, with line numbers to cite as file:line. A call returns about 24 KB at most, and says where "
        "to go on. Secrets are masked.",
        path=("string", "The file, from the repository's root."),
        start_line=("integer", "The first line to show, from 1."),
        end_line=("integer", "The last line to show, or 0 for as many as fit."),
    ),
    _tool(
        "search",
        "Find lines in the repository, as file:line: text. Use it for definitions and callers before reading files.",
        pattern=("string", "A regular expression in Python's syntax. Start it with (?i) to ignore case."),
        path=_WHERE,
    ),
)

_LINES = {"start_line": ("integer", "From 1."), "end_line": ("integer", "0 for as many as fit.")}
READ_BEFORE = _tool("read_before", "Read a file as it was before the change.", path=("string", "The file."), **_LINES)
READ_DIFF = _tool(
    "read_diff", "Read any file's diff.", path=("string", 'The file, or "" to list all changed files.'), **_LINES
)


def tools_for(change: Change | None, *, has_whole_diff: bool = False) -> tuple[Tool, ...]:
    if not change or not change.files:
        return TOOLS
    return (*TOOLS, READ_BEFORE) if has_whole_diff else (*TOOLS, READ_BEFORE, READ_DIFF)


class _Mistake(Exception):
    """Tells the seat what to do differently."""


def run_tool(snapshot: Snapshot, name: str, arguments: str, change: Change | None = None) -> str:
    """Whatever the model sent, the result is a text that it can act on."""
    try:
        tools = {tool.name: tool for tool in tools_for(change)}
        if name not in tools:
            raise _Mistake(f"There is no tool `{name[:80]}`. Use {', '.join([*tools][:-1])} or {[*tools][-1]}.")
        given = _arguments(tools[name], arguments)
        path = _path(given)
        if name == "search":
            return _search(snapshot, _string(given, "pattern"), path)
        if name == "list_files":
            return _list_files(snapshot, path)
        start, end = _number(given, "start_line"), _number(given, "end_line")
        if change and name == READ_BEFORE.name:
            return _shown(f"{path} before the change", _lines_before(snapshot, change, path), start, end)
        if change and name == READ_DIFF.name:
            return _shown(f"The diff of {path or 'all files'}", _diff_rows(change, path), start, end, numbered=False)
        return _shown(path, _lines(snapshot, path), start, end)
    except _Mistake as mistake:
        return f"Error: {printable_path(str(mistake))}"


def _arguments(tool: Tool, arguments: str) -> Json:
    fields = tool.parameters["required"]
    try:
        given = json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or (given and given.keys().isdisjoint(fields)):
        raise _Mistake(f"The arguments of {tool.name} must be one JSON object with: {', '.join(fields)}.")
    return given


def _string(given: Json, key: str) -> str:
    value = "" if given.get(key) is None else given[key]
    if not isinstance(value, str) or len(value) > 1000:
        raise _Mistake(f"`{key}` must be a string of at most 1,000 characters.")
    return value


def _number(given: Json, key: str) -> int:
    try:
        return min(int(given.get(key) or 0), 10**9)
    except (TypeError, ValueError, OverflowError):
        raise _Mistake(f"`{key}` must be a whole number.") from None


def _path(given: Json) -> str:
    path = normal(_string(given, "path").strip().replace("\\", "/"))
    return "" if path == "/" else path


def _select(snapshot: Snapshot, path: str) -> list[str]:
    """The files that a folder, a file's path or a pattern stands for."""
    found = [known for known in snapshot.sizes if not path or f"{known}/".startswith(f"{path}/")]
    if not found and re.search(r"[*?[]", path) and not path.startswith(("/", "../")):
        # Here `*` crosses folders too, which is what a model means by "*.py" or "src/*.py".
        spellings = {path.replace("**/", ""), path.replace("**/", "*/"), path if "/" in path else f"*/{path}"}
        found = sorted({known for spelling in spellings for known in fnmatch.filter(snapshot.sizes, spelling)})
    if not found:
        raise _missing(snapshot, path)
    return found


def _missing(snapshot: Snapshot, path: str) -> _Mistake:
    if re.match(r"/|~/|[A-Za-z]:/|\.\.(?:/|$)", path):
        return _Mistake(f"`{path}` is outside the repository. Give a path from its root, such as src/main.py.")
    for entry in [*snapshot.pack.withheld, *snapshot.pack.files]:
        if entry.state != "sent" and f"{path}/".startswith(entry.path.rstrip("/") + "/"):
            return _Mistake(f"`{path}` exists but is {entry.state}: {entry.reason}. Go on without it.")
    folder, name = posixpath.split(path)
    if alike := snapshot.matching(name):
        return _Mistake(f"There is no `{path}`. Files of that name: {', '.join(alike[:10])}.")
    beside = [known for known in snapshot.sizes if known.startswith(folder)][:500]
    return _Mistake(f"Nothing readable is at `{path}`.{suggestion(path, beside)} Use list_files to see what is.")


def _fitting(lines: Iterable[str]) -> list[str]:
    """The first lines, as many as one result holds."""
    kept, room = [], OUTPUT
    for line in lines:
        if (room := room - len(line.encode()) - 1) < 0:
            break
        kept.append(line)
    return kept


def _list_files(snapshot: Snapshot, path: str) -> str:
    found = _select(snapshot, path)
    shown = _fitting(f"{known} ({size_text(snapshot.sizes[known])})" for known in found)
    if len(shown) == len(found):
        return "\n".join(shown)
    depth = posixpath.commonprefix(found).count("/") + 1
    folders = Counter("/".join(known.split("/")[:depth]) for known in found if known.count("/") >= depth)
    entries = [f"{folder}/ ({count:,} files)" for folder, count in folders.items()]
    entries += [f"{known} ({size_text(snapshot.sizes[known])})" for known in found if known.count("/") < depth]
    shown = _fitting(entries)
    cut = f", and {len(entries) - len(shown):,} entries are not shown" if len(shown) < len(entries) else ""
    return "\n".join([*shown, f"[{len(found):,} files{cut}. List one folder, or a narrower pattern, for more.]"])


def _lines(snapshot: Snapshot, path: str) -> list[str]:
    text = snapshot.read(path)
    if text is None:
        if not path or any(known.startswith(f"{path}/") for known in snapshot.sizes):
            raise _Mistake(f"`{path or '.'}` is a folder. Use list_files, then read one file.")
        raise _missing(snapshot, path)
    return lines_of(text)


def _lines_before(snapshot: Snapshot, change: Change, path: str) -> list[str]:
    """A renamed file answers to either name."""
    file = min((each for each in change.files if path in each.names), key=lambda f: f.path != path, default=None)
    if file is None:
        if not covers(change.narrowed, path):
            raise _Mistake(f"`{path}` is outside this review, which does not know how it changed. Use read_file.")
        return _lines(snapshot, path)
    if file.state != "sent":
        raise _Mistake(f"The diff of `{path}` is {file.state}: {file.reason}. Go on without it.")
    if file.kind == "added":
        raise _Mistake(f"`{path}` did not exist before the change.")
    if (rows := file_before(file, lambda name: lines_of(snapshot.read(name) or ""))) is None:
        raise _Mistake(f"The repository has neither side of the diff of `{path}`. Go by the diff.")
    return rows


def _diff_rows(change: Change, path: str) -> list[str]:
    if file := next((each for each in change.files if path in each.names), None):
        return [file.summary, *file.numbered().split("\n")]
    if inside := [each.summary for each in change.files if not path or each.path.startswith(f"{path}/")]:
        return inside
    raise _Mistake(f'The change does not touch `{path}`. The path "" lists what it does.')


def _shown(path: str, lines: list[str], start: int, end: int, *, numbered: bool = True) -> str:
    start = max(start, 1)
    if not lines:
        return f"{path} is empty."
    if start > len(lines) or 0 < end < start:
        raise _Mistake(f"{path} has lines 1 to {len(lines)}. Give start_line and end_line in that range, in order.")
    end = min(end, len(lines)) if end > 0 else len(lines)
    shown = _fitting(f"{number}\t" * numbered + lines[number - 1] for number in range(start, end + 1))
    if not shown:
        beginning = within_bytes(lines[start - 1], OUTPUT)
        after = f" Go on with start_line {start + 1}." if start < len(lines) else ""
        return f"{start}\t{beginning}\n[Line {start} of {path} is cut here; search finds the rest.{after}]"
    last = start + len(shown) - 1
    more = [f"[Cut for length. Go on with start_line {last + 1}.]"] if last < end else []
    return "\n".join([f"{path}, lines {start}-{last} of {len(lines)}", *shown, *more])


def _search(snapshot: Snapshot, pattern: str, path: str) -> str:
    if not pattern:
        raise _Mistake("`pattern` is empty. Give a regular expression to look for.")
    # The timeout covers neither compiling, where counted repeats are unrolled, nor the memory that recursion takes.
    counts = re.findall(r"\{(\d+)", re.sub(r"\s", "", pattern))
    if math.prod(int(count) or 1 for count in counts) > 20_000 or re.search(r"\(\?(?:[R&]|P[>&]|[-+]?\d)", pattern):
        raise _Mistake("That pattern repeats too much. Use a simpler one.")
    try:
        compiled = regex.compile(pattern, regex.MULTILINE, cache_pattern=False)
    except Exception as error:  # some bad patterns raise other errors than `regex.error`
        raise _Mistake(f"The pattern is not valid: {error}. Put a backslash before a literal ( [ or {{.") from None

    files, hits, notes = _select(snapshot, path), list[str](), []
    deadline = time.monotonic() + _SECONDS_A_SEARCH
    for searched, known in enumerate(files):
        if len(hits) >= _MATCHES or time.monotonic() > deadline:
            notes.append(f"[Stopped after {searched:,} of {len(files):,} files. Narrow the path or pattern for more.]")
            break
        text = snapshot.read(known) or ""
        try:
            starts = map(_start, compiled.finditer(text, concurrent=True, timeout=_SECONDS_A_FILE))
            hits += _hits(known, text, starts, _MATCHES if len(files) == 1 else _MATCHES_A_FILE)
        except (TimeoutError, MemoryError):
            raise _Mistake(f"The pattern took too long on {known}. Use one without nested repeats.") from None
    shown = _fitting(hits)
    if len(shown) < len(hits) and not notes:
        notes.append("[Cut for length. Narrow the path or pattern for more.]")
    return "\n".join(shown + notes) or f"No match in {len(files):,} files."


def _start(found: regex.Match[str]) -> int:
    """White space matches line ends too, so a match may begin on a blank line above the one that was looked for."""
    words = found[0].lstrip()
    return found.end() - len(words) if words else found.start()


def _hits(path: str, text: str, starts: Iterable[int], most: int) -> list[str]:
    hits: list[str] = []
    number, counted, end = 1, 0, -1
    for start in starts:
        if start <= end or start == len(text):
            continue
        number, counted = number + text.count("\n", counted, start), start
        if len(hits) == most:
            return [*hits, f"[{path} has more from line {number}. Search it alone, or read it from there.]"]
        begin, end = text.rfind("\n", 0, start) + 1, text.find("\n", start)
        end = len(text) if end < 0 else end
        left = max(begin, min(start - _MATCH_WIDTH // 2, end - _MATCH_WIDTH))
        right = min(end, left + _MATCH_WIDTH)
        hits.append(f"{path}:{number}: {'…' * (left > begin)}{text[left:right].strip()}{'…' * (right < end)}")
    return hits
