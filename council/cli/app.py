"""Reads the arguments, runs the command, and turns its errors into one message and an exit code.

Commands import what they need when they run, so that `--help` loads none of it.
"""

import inspect
import re
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Group, Parameter, UnusedCliTokensError

from council.cli import living, machine, starting
from council.cli.exits import Exit

ABOUT = """Several language models debate a decision or review code.

Start with: council "Should the job queue move to Postgres?" -f docs/queue.md"""
EPILOGUE = "ID is a whole id, a unique part of one, or `last`. For a command's options: council COMMAND --help"
GROUPS = {"Start a council": starting, "Live with councils": living, "Set up and serve": machine}
_BARE_WORD = re.compile(r"\w[\w.-]*", re.ASCII)


def build() -> App:
    app = App(
        "council",
        help=ABOUT,
        usage="Usage: council REQUEST [OPTIONS]\n       council COMMAND [ARGUMENTS] [OPTIONS]",
        version=_version,
        help_format="plaintext",
        help_epilogue=EPILOGUE,
        default_parameter=Parameter(negative=(), json_list=False, json_dict=False, show_default=False),
        group_commands=Group("About", sort_key=len(GROUPS)),
    )
    for place, (title, module) in enumerate(GROUPS.items()):
        group = Group(title, sort_key=place)
        for number, command in enumerate(module.COMMANDS):
            app.command(command, group=group, sort_key=number, help_epilogue="")
    return app


def run(arguments: Sequence[str]) -> int:
    try:
        return _run(list(arguments) or ["--help"])
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        return Exit.BROKEN_PIPE
    except Exception as error:
        from council.cli.keyboard import Interrupted
        from council.cli.output import emit, say
        from council.domain.errors import BadInput, CouncilError

        if isinstance(error, Interrupted):
            return Exit.INTERRUPTED
        if not isinstance(error, CouncilError | OSError):
            import traceback

            traceback.print_exc()  # a fault of ours; but exit code 1 would read as a failed review
        say(f"Error: {error}", "red")
        if "--json" in arguments:
            emit({"error": str(error)})
        return Exit.BAD_INPUT if isinstance(error, BadInput) else Exit.FAILED


def _run(arguments: list[str]) -> int:
    app = build()
    arguments = [*arguments[1:2], "--help"] if arguments[0] == "help" else arguments
    implied = arguments[0] not in app
    if implied:
        _refuse_bare_word(arguments[0], app)
        arguments = ["design", *arguments]
    try:
        command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False, verbose=False)
    except CycloptsError as error:
        from council.domain.errors import BadInput

        quote = " Put a text of several words in quotes." * isinstance(error, UnusedCliTokensError)
        raise BadInput(f"{str(error).strip()}{quote} See `council {arguments[0]} --help`.") from None
    if implied and command is starting.design:
        _refuse_bare_word(bound.args[0], app)
    result = command(*bound.args, **bound.kwargs)
    if inspect.iscoroutine(result):
        import asyncio

        result = asyncio.run(result)
    return int(result or Exit.DONE)


def _refuse_bare_word(word: str, app: App) -> None:
    if _BARE_WORD.fullmatch(word):
        from council.domain.errors import BadInput, suggestion

        if word in app:
            raise BadInput(f"Put the command first: `council {word}`, then its options.")
        raise BadInput(
            f"`{word[:80]}` is not a command.{suggestion(word, app)} `council --help` lists them. "
            "To ask a question, put all of it in quotes."
        )


def _version() -> str:
    from importlib.metadata import version

    return version("durable-council")
