"""The exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    FINDINGS = 1
    BAD_INPUT = 2
    UNFINISHED = 3
    STOPPED = 4
    FAILED = 5
    INTERRUPTED = 130
    BROKEN_PIPE = 141
