"""Outside text is data: it is fenced so that nothing inside can close the fence."""

from council.domain.base import digest


def fenced(label: str, text: str) -> str:
    """The tag is named after the text's own hash, which the text cannot contain. The text stays verbatim."""
    tag = f"material-{digest(label, text, length=8)}"
    source = " ".join(label.replace('"', "'").replace("<", "(").replace(">", ")").split())
    body = text.removesuffix("\n")
    return f'<{tag} source="{source}">\n{body}\n</{tag}>'
