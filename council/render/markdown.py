"""Words of users and models, made safe to set in Markdown and to print."""

import re
from collections.abc import Iterable, Sequence

from markdown_it import MarkdownIt

from council.domain.fences import code_block

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
_CODE = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)")
_ACTIVE = re.compile(r"\\*(<(?=[A-Za-z/!?])|(?<=!)\[|\](?=\(\s*<?\s*(?!https?://)[A-Za-z]+:))")
# With no HTML, since it is escaped. With no link definitions, after which this parser sees code where GitHub does not.
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])


def printable(text: str) -> str:
    """A mark that reorders what a reader sees is named, since in code it may be the very fault."""
    return _REORDERING.sub(named, _CONTROLS.sub("", text.replace("\r\n", "\n")))


def flat(text: str) -> str:
    """Printable, and on one line."""
    return " ".join(printable(text).split())


def named(character: re.Match[str]) -> str:
    return f"⟨U+{ord(character[0]):04X}⟩"


def _inert(line: str) -> str:
    """No HTML, image or script link. Code spans are left alone, since they show as text anyway."""
    pieces, at = [], 0
    for code in _CODE.finditer(line) if len(line) < 20_000 else ():
        pieces += [_ACTIVE.sub(r"\\\1", line[at : code.start()]), code[0]]
        at = code.end()
    return "".join([*pieces, _ACTIVE.sub(r"\\\1", line[at:])])


def line(text: str) -> str:
    """On one line, where it can start no heading, quote or fence."""
    return re.sub(r"^(?=[#>]|```|~~~)", r"\\", _inert(flat(text)))


def block(text: str) -> str:
    """Several paragraphs, whose headings rank below the document's and whose fences are closed."""
    text = printable(text).strip()
    lines = text.split("\n")
    tokens = _BLOCKS.parse(f"{text}\n\nend")  # only an open fence swallows the last word
    if tokens[-1].type != "fence" and tokens[-2].content != "end":
        return code(text)  # it is nested too deeply to be parsed
    # On GitHub, indented lines go on with a footnote.
    kinds = ("fence",) if re.search(r"\[\^[^\s\[]+\]:", text) else ("fence", "code_block")
    in_code = {at for token in tokens if token.type in kinds and token.map for at in range(*token.map)}
    for at in set(range(len(lines))) - in_code:
        lines[at] = _inert(re.sub(r"^( {0,3})#{1,3}(?=\s)", r"\1####", lines[at]))
    return "\n".join([*lines, tokens[-1].markup] if tokens[-1].type == "fence" else lines)


def code(text: str, language: str = "") -> str:
    return code_block(printable(text).rstrip(), language) if text.strip() else ""


def span(text: str) -> str:
    return f"`{' '.join(printable(text).replace('`', chr(39)).split())}`"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {line(item)}" for item in items if item)


def steps(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {line(item)}" for number, item in enumerate(items, 1))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns with nothing in them are left out."""
    cells = [[line(str(cell)).replace("|", "\\|") for cell in row] for row in rows]
    used = [n for n in range(len(header)) if any(row[n] for row in cells)]
    lines = [[header[n] for n in used], ["---"] * len(used), *([row[n] for n in used] for row in cells)]
    return "\n".join(f"| {' | '.join(row)} |" for row in lines) if used else ""


def joined(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)


def section(heading: str, *parts: str | None, level: int = 2) -> str:
    """Nothing when it is empty."""
    return joined(f"{'#' * level} {heading}", body) if (body := joined(*parts)) else ""


def some(names: Sequence[str], most: int = 8, total: int | None = None) -> str:
    rest = (len(names) if total is None else total) - len(names[:most])
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")
