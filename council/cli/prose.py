"""Markdown on a terminal."""

import re

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, TableElement
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from council.render.markdown import printable

_FRONT_MATTER = re.compile(r"\A---\ndate: .*?\n---\n", re.S)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, style={"h1": "bold underline", "h2": "bold cyan"}.get(self.tag, "bold"))


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(Text(self.text.plain.rstrip(), style="yellow"), (0, 0, 0, 2), expand=False)


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"  # rich would cut a path or a model's name short
            yield table


class Prose(Markdown):
    """Links show their address, and take no colours but the terminal's own."""

    elements = Markdown.elements | {"heading_open": _Heading, "fence": _Code, "code_block": _Code, "table_open": _Table}

    def __init__(self, markdown: str) -> None:
        super().__init__(_FRONT_MATTER.sub("", printable(markdown)), hyperlinks=False)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # An entity such as `&#x202e;` turns into its character only now.
        for piece in super().__rich_console__(console, options):
            for segment in [piece] if isinstance(piece, Segment) else console.render(piece, options):
                yield Segment(printable(segment.text), segment.style)
