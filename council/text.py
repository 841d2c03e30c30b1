"""Bytes to text, for every file that a user hands us."""

import re

from charset_normalizer import CharsetMatch, from_bytes

# In order of preference. Left to choose among every code page, the library reads "naïve" as "naďve".
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "gb18030", "cp932", "cp949", "cp950"]
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


def decode(data: bytes) -> str | None:
    """The text with LF line ends and no BOM, or None when the bytes are not text."""
    # Judging samples is most of the cost, and ASCII leaves nothing to judge. No threshold: code is messy by nature.
    steps, size, known = (1, 1, ["ascii"]) if data.isascii() else (5, 512, _ENCODINGS)
    matches = from_bytes(data, steps, size, threshold=float("inf"), cp_isolation=known, preemptive_behaviour=False)
    match = min(matches, key=_doubt, default=None)
    if match is None or "\0" in (text := str(match)) or (_is_guess(match) and _CONTROL.search(text)):
        return None
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _is_guess(match: CharsetMatch) -> bool:
    return not match.encoding.startswith(("ascii", "utf_"))


def _doubt(match: CharsetMatch) -> tuple[bool, float, int]:
    return _is_guess(match), match.chaos, min(map(_ENCODINGS.index, match.could_be_from_charset))
