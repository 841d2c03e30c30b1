"""Prompts are data, rendered at the call, so that editing one cannot break a replay."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from council.domain.fences import fenced


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent.parent / "data" / "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters["material"] = lambda text, label: fenced(label, text.strip("\n"))
    return templates


def render_prompt(template: str, /, **values: object) -> str:
    return _templates().get_template(f"{template}.md").render(**values).strip()
