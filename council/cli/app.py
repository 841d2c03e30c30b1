"""Runs one command, and turns its errors into one message and an exit code.

Commands import what they need when they run, so that none pays for another's imports.
"""

import re
from collections.abc import Coroutine, Sequence

from council.cli.commands import MODULE_OF, overview
from council.cli.exits import Exit

_BARE_WORD = re.compile(r"\w[\w.-]*", re.ASCII)


def run(arguments: Sequence[str]) -> int:
    try:
        return _run(*arguments or ["--help"])
    except BrokenPipeError:
        return Exit.BROKEN_PIPE
    except (Exception, KeyboardInterrupt) as error:
        return _report(error, as_json="--json" in arguments)


def _report(error: BaseException, *, as_json: bool) -> Exit:
    from council.cli.keyboard import Interrupted
    from council.cli.output import emit, say
    from council.domain.errors import BadInput, CouncilError

    text, code = str(error), Exit.BAD_INPUT if isinstance(error, BadInput) else Exit.FAILED
    if isinstance(error, KeyboardInterrupt | Interrupted):
        text, code = "Interrupted. A council that had started goes on: see `council list`.", Exit.INTERRUPTED
    elif not isinstance(error, CouncilError | OSError):
        import traceback

        traceback.print_exception(error)  # a fault of ours; but exit code 1 would read as a failed review
    say(text if code == Exit.INTERRUPTED else f"Error: {text}", "red")
    if as_json:
        emit({"error": text})
    return code


def _run(first: str, *rest: str) -> int:
    if first == "help" and rest and rest[0] in MODULE_OF:
        return _run(rest[0], "--help")
    if first in ("--help", "-h", "help"):
        print(overview())
        return Exit.DONE
    if first == "--version":
        from importlib.metadata import version

        print(version("durable-council"))
        return Exit.DONE
    from council.cli.parsing import parse

    if first in MODULE_OF:
        command = parse(first, [*rest])
    else:
        _refuse_bare_word(first)
        command = parse("design", [first, *rest])
        if command.args and isinstance(command.args[0], str):
            _refuse_bare_word(command.args[0])
    result = command()
    if isinstance(result, Coroutine):
        import asyncio

        result = asyncio.run(result)
    return int(result or Exit.DONE)


def _refuse_bare_word(word: str) -> None:
    if _BARE_WORD.fullmatch(word):
        from council.domain.errors import BadInput, suggestion

        if word in MODULE_OF:
            raise BadInput(f"Put the command first: `council {word}`, then its options.")
        raise BadInput(
            f"`{word[:80]}` is not a command.{suggestion(word, MODULE_OF)} `council --help` lists them. "
            "To ask a question, put all of it in quotes."
        )
