"""The command that reviews past commits, and measures the council on them."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from council.backtest.case_lists import FORMS, ListedCase, read_list
from council.backtest.choosing import DEFAULT_LINES, Wanted
from council.backtest.text import card_text, report_text, result_of
from council.cli import local_models
from council.cli.exits import Exit
from council.cli.files import read_stdin
from council.cli.keyboard import Keyboard
from council.cli.options import Json, Members, flag, listed, option
from council.cli.output import answer, document, emit, say
from council.client import Councils
from council.client.backtests import Backtests
from council.domain import limits
from council.domain.backtest import Backtest
from council.domain.errors import BadInput
from council.domain.request import Request
from council.planning.commands import read_budget, read_command
from council.settings import Settings

_CASES = "A list of cases, or - for standard input. With none, they are found in the history."
_EXITS = {"concluded": Exit.DONE, "running": Exit.UNFINISHED, "halted": Exit.STOPPED, "failed": Exit.FAILED}


async def backtest(
    cases: Annotated[str | None, flag(_CASES)] = None,
    /,
    *,
    count: Annotated[int | None, option("N", "How many regressions: the newest 10, or all that are listed.")] = None,
    clean: Annotated[int | None, option("N", "How many clean changes: as many as regressions.")] = None,
    max_lines: Annotated[int | None, option("N", f"Pick no commit larger than this: {DEFAULT_LINES}.")] = None,
    repo: Annotated[list[Path] | None, option("FOLDER", "A checkout, in place of this one. Repeatable.")] = None,
    members: Members = None,
    chair: Annotated[str | None, option("MODEL", "The chair's model, which is also the judge.")] = None,
    fail_on: Annotated[Literal["P0", "P1", "P2"] | None, option("PRIORITY", "The lowest that blocks: P1.")] = None,
    budget: Annotated[float | None, option("USD", "The cap for all cases together.")] = None,
    yes: Annotated[bool, flag("Approve the card.", alias="-y")] = False,
    dry_run: Annotated[bool, flag("Print the card, and start nothing.")] = False,
    detach: Annotated[bool, flag("Print its id and return.")] = False,
    attach: Annotated[str | None, option("ID", "Follow that backtest, or `last`, and print its report.")] = None,
    halt: Annotated[str | None, option("ID", "Stop that backtest, and print its report so far.")] = None,
    resume: Annotated[str | None, option("ID", "Go on with that backtest. It may take a new --budget.")] = None,
    json: Json = False,
) -> int:
    councils = Councils(Settings.load())
    backtests, earlier = councils.backtests, [id for id in (attach, halt, resume) if id is not None]
    review = Request.checked(
        {"format": "review", "members": listed(members), "chair": chair, "fail_on": fail_on, "budget": budget}
    )
    if earlier:
        of_a_new_one = (cases, count, clean, max_lines, repo, members, chair, fail_on, dry_run or None)
        if len(earlier) > 1 or any(each is not None for each in (*of_a_new_one, None if resume else budget)):
            raise BadInput("--attach, --halt and --resume each stand alone. Only --resume takes a --budget.")
        id = await backtests.find(earlier[0])
        if halt:
            await backtests.halt(id)
        if resume:
            await backtests.resume(id, budget)
    else:
        local_models.make_absolute(review)
        lines = DEFAULT_LINES if max_lines is None else max_lines
        wanted = Wanted(repo or [Path.cwd()], None if cases is None else _read(cases), count, clean, lines)
        async with backtests.draft(wanted, review, _show_packing) as drafted:
            card, keyboard = drafted.plan.backtest, Keyboard.find(stdin_is_data=cases == "-")
            if dry_run or not (yes or keyboard):
                _show(card, card_text(card), json)
                if not dry_run:
                    say("Nothing was started, since nobody is here to approve the card. Add --yes.", "yellow")
                return Exit.DONE if dry_run else Exit.UNFINISHED
            document(card_text(card), sys.stderr)
            if keyboard and not yes and not await _is_approved(backtests, card, keyboard):
                return Exit.STOPPED
            local_models.fetch(local_models.to_fetch(councils, review))
            id = await backtests.start(drafted)
    if detach:
        answer(json, await backtests.report(id), id)
        return Exit.DONE
    status = await _follow(backtests, id, json)
    return Exit.DONE if halt else status


def _read(name: str) -> list[ListedCase]:
    if name == "-":
        return read_list(read_stdin(limits.CONTEXT_FILE, "List fewer cases."), "Standard input")
    try:
        limits.check_size(name, Path(name).stat().st_size, limits.CONTEXT_FILE, "List fewer cases.")
        return read_list(Path(name).read_bytes(), name)
    except OSError as error:
        raise BadInput(f"Cannot read {name[:200]}: {error.strerror}. Name a file with a list. {FORMS}") from None


def _show_packing(number: int, total: int) -> None:
    say(f"Packing case {number} of {total}", "dim")


def _show(backtest: Backtest, text: str, as_json: bool) -> None:
    if as_json:
        emit(backtest)
    else:
        document(text, sys.stdout)


async def _is_approved(backtests: Backtests, card: Backtest, keyboard: Keyboard) -> bool:
    while True:
        say("Reply: go, budget N, or abort.")
        try:
            command = read_command(await keyboard.read() or "abort", ["go", "budget", "abort", "stop"])
            if command.verb != "budget":
                return command.verb == "go"
            card.cap = backtests.checked_cap(read_budget(command.argument, float("inf")))
            document(card_text(card), sys.stderr)
        except BadInput as error:
            say(str(error), "yellow")


async def _follow(backtests: Backtests, id: str, as_json: bool) -> Exit:
    if (await backtests.report(id)).status == "running":
        say(f"Backtest {id}", "dim")
        with suppress(asyncio.CancelledError):  # Ctrl-C
            async for case in backtests.follow(id):
                say(f"{case.commit[:10]}  {result_of(case)}")
        if (task := asyncio.current_task()) and task.cancelling():
            say(f"It goes on. `council backtest --attach {id}` follows it, and `--halt {id}` stops it.", "yellow")
            return Exit.INTERRUPTED
    report = await backtests.report(id)
    _show(report, report_text(report), as_json)
    if report.report_path:
        say(f"Saved, with each case's log beside it: {report.report_path}", "dim")
    return _EXITS[report.status]
