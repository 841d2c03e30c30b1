"""Markdown on a terminal."""

import re

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, TableElement
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from council.render.markdown import printable

LONGEST_WORD = 32
"""In cells. Chinese has no spaces, so a whole sentence counts as one."""
_FRONT_MATTER = re.compile(r"\A---\ndate: .*?\n---\n", re.S)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, style={"h1": "bold underline", "h2": "bold cyan"}.get(self.tag, "bold"))


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(Text(self.text.plain.rstrip(), style="yellow"), (0, 0, 0, 2), expand=False)


class _Table(TableElement):
    """Rich would cut a path or a model's name short. A table too wide for whole words becomes a list."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        head = [cell.content for cell in self.header.row.cells] if self.header and self.header.row else []
        rows = [[cell.content for cell in row.cells] for row in self.body.rows] if self.body else []
        columns = list(zip(head, *rows, strict=False))
        wanted = [max(cell.cell_len for cell in column) for column in columns]
        widths = [min(LONGEST_WORD, max(console.measure(cell).minimum for cell in column)) for column in columns]
        spare = options.max_width - sum(widths) - 2 * (len(widths) - 1)
        if spare < 0:
            for first, *rest in rows:
                yield first
                for name, cell in zip(head[1:], rest, strict=False):
                    if cell:
                        yield Padding(Text.assemble((f"{name}: ", "dim"), cell), (0, 0, 0, 2), expand=False)
            return
        for _ in range(min(spare, sum(wanted) - sum(widths))):
            widths[min((n for n in range(len(widths)) if widths[n] < wanted[n]), key=widths.__getitem__)] += 1
        table = Table(box=None, padding=(0, 0, 0, 2), pad_edge=False, header_style="dim")
        for name, width in zip(head, widths, strict=False):
            table.add_column(name, width=width, overflow="fold")
        for row in rows:
            table.add_row(*row)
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
