"""Follows a council until it ends, waits for someone who is not here, or the user leaves."""

import sys
from pathlib import Path

from council.cli.browser import open_page
from council.cli.exits import Exit
from council.cli.files import check_writable
from council.cli.keyboard import Keyboard
from council.cli.options import Following
from council.cli.output import answer, say
from council.cli.progress import ProgressPrinter
from council.cli.results import exit_code, show_how_to_answer, show_result
from council.cli.terminal_session import TerminalSession
from council.client import Council, Councils
from council.domain.errors import BadInput, CouncilError
from council.domain.record import Record
from council.render.sarif import render_sarif


def check_options(how: Following, sarif: Path | None) -> None:
    if how.wait is not None and not how.wait >= 0:
        raise BadInput("--wait takes a number of seconds, 0 or more.")
    if how.detach and how.wait is not None:
        raise BadInput("--detach returns at once, and --wait follows the council. Pass one of them.")
    if how.detach and sarif:
        raise BadInput("--detach returns before there are findings. Pass --sarif to `council attach` later.")
    if sarif:
        check_writable(sarif)


async def follow(
    councils: Councils,
    council: Council,
    how: Following,
    keyboard: Keyboard | None,
    *,
    sarif: Path | None = None,
    since: Record | None = None,
) -> int:
    """`since` is the record as far as the user has seen it."""
    if since is None and council.temporal_url:
        say(f"Council {council.id}. In Temporal:\n{council.temporal_url}", "dim")
    elif since is None and not how.detach:
        say(f"Council {council.id}", "dim")
    if how.open:
        try:
            say(await open_page(councils.settings, council.id))
        except CouncilError as error:  # the council runs all the same
            say(str(error), "yellow")
    if how.detach:
        record = await council.opened()
        if record.is_open and not record.phases:
            say("No worker has taken it yet. It begins once one does.", "yellow")
        answer(how.json, record, record.id)
        return Exit.DONE
    session = TerminalSession(council, keyboard, ProgressPrinter(quiet=how.quiet, since=since))
    record = await session.attend(how.wait)
    if record.refused:
        raise BadInput(record.reason)
    if sarif and record.status == "concluded":  # an empty report of an unfinished review would read as a clean one
        sarif.write_text(render_sarif(record), encoding="utf-8")
    if session.detached and not how.json:
        say(f"Detached. To come back: council attach {record.id}")
        if record.gate:
            show_how_to_answer(record, record.gate, sys.stdout, sarif)
    else:
        previewed = session.previewed and record.status == "concluded"
        show_result(record, as_json=how.json, previewed=previewed, sarif=sarif, quiet=how.quiet)
    return exit_code(record)
