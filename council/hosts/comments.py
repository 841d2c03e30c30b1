"""Comments on a pull request. A hidden first line holds the keys of ours, so that none is written twice."""

import re
from collections.abc import Iterable, Sequence

from council.domain.base import Model
from council.domain.change import Line
from council.hosts.harmless import can_suggest, harmless
from council.hosts.tracker import truncated

_MARK = re.compile(r"<!-- council:([\w .:%-]+) -->")
MOST_CHARACTERS = 8_000
"""Of one finding's text, so that a review's body holds several."""


class Lines(Model):
    """Neighbouring lines of one hunk of the diff."""

    path: str
    old_path: str
    first: Line
    last: Line


class Comment(Model):
    """Its text may be a model's: each host makes it harmless."""

    keys: list[str]
    """Any one of them finds it again."""
    text: str
    lines: Lines | None = None
    """None for a comment on code that the diff does not show."""
    suggestion: str | None = None
    """What should take the place of exactly those lines."""


class Posted(Model):
    """One key of one of our comments, as it stands on the host."""

    key: str
    thread: str | None = None
    """None unless it can be resolved."""
    resolved: bool = False


def marked(keys: Iterable[str], text: str, length: int) -> str:
    mark = f"<!-- council:{' '.join(keys)} -->\n\n"
    return mark + truncated(harmless(text), length - len(mark))


def keys_of(body: str | None) -> list[str]:
    """Only a mark at the very start counts, so that text which quotes one cannot stand in for that comment."""
    found = _MARK.match(body or "")
    return found[1].split() if found else []


def inline_body(comment: Comment, fence: str) -> str:
    """`fence` is the host's word for a suggestion of these lines."""
    body, code = marked(comment.keys, comment.text, MOST_CHARACTERS), comment.suggestion
    if code is None or not can_suggest(code) or len(code) > MOST_CHARACTERS:
        return body
    return "\n".join([body, "", f"```{fence}", *([code.removesuffix("\n")] if code else []), "```"])


def review_bodies(introduction: str, comments: Sequence[Comment], length: int) -> list[str]:
    """Bodies of at most `length` characters that hold these comments, each whole. Nearly always one is enough."""
    pages: list[tuple[list[str], list[str]]] = [([], [introduction])]
    used = len(introduction) + 100
    for comment in comments:
        text = truncated(comment.text, MOST_CHARACTERS)
        size = len(harmless(text)) + len(" ".join(comment.keys)) + 10
        if used + size > length:
            pages.append(([], [introduction]))
            used = len(introduction) + 100
        keys, texts = pages[-1]
        keys += comment.keys
        texts.append(text)
        used += size
    return [marked(keys or ["review"], "\n\n---\n\n".join(texts), length) for keys, texts in pages]
