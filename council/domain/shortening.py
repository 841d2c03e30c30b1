"""Texts made shorter, in a way that shows."""

CUT = " […]"
"""Ends a text that was cut to travel through Temporal. The saved transcript has it whole."""


def cut(text: str, keep: int) -> str:
    return text if len(text) <= keep else text[:keep] + CUT


def clipped(text: str, length: int) -> str:
    """For a title or a label: `length` characters at most."""
    return text if len(text) <= length else f"{text[: length - 1]}…"
