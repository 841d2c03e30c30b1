"""A format is a plain function over a meeting."""

from collections.abc import Awaitable, Callable

from council.domain.request import Format
from council.workflows.formats.audit import audit
from council.workflows.formats.board import board
from council.workflows.formats.design import design
from council.workflows.formats.experts import experts
from council.workflows.formats.panel import panel
from council.workflows.formats.perspectives import perspectives
from council.workflows.formats.review import review
from council.workflows.meeting import Meeting

FORMATS: dict[Format, Callable[[Meeting], Awaitable[None]]] = {
    "design": design,
    "review": review,
    "audit": audit,
    "experts": experts,
    "perspectives": perspectives,
    "board": board,
    "panel": panel,
}
