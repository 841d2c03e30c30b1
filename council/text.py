"""Bytes to text, for every file that a user hands us."""

from charset_normalizer import from_bytes


def decode(data: bytes) -> str | None:
    """The text with LF line ends and no BOM, or None when the bytes are not text."""
    match = from_bytes(data).best()
    return None if match is None else str(match).removeprefix("\ufeff").replace("\r\n", "\n")
