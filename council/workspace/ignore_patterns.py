"""Patterns as in .gitignore, which .council.toml uses for `exclude` and in its review policy."""

import re
from collections.abc import Callable
from functools import lru_cache

from pathspec import GitIgnoreSpec


@lru_cache(maxsize=64)
def matcher(*patterns: str) -> Callable[[str], bool]:
    """Tells whether a path matches. Raises `ValueError` for a pattern that is not valid."""
    if not patterns:
        return lambda _: False
    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except re.error as error:
        raise ValueError(str(error)) from None
