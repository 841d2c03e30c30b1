"""The dispatch. It imports a command's code only once that command is asked for, so the overview prints at once."""

from collections.abc import Sequence
from importlib.metadata import version

from council.cli.commands import MODULE_OF, overview
from council.cli.exits import Exit


def run(arguments: Sequence[str]) -> int:
    first, *rest = arguments or ["--help"]
    if first == "help" and rest and rest[0] in MODULE_OF:
        first, rest = rest[0], ["--help"]
    try:
        if first in ("--help", "-h", "help", "--version"):
            print(version("durable-council") if first == "--version" else overview())
            return Exit.DONE
        from council.cli.invoking import invoke  # noqa: PLC0415 - see the docstring

        return invoke(first, *rest)
    except BrokenPipeError:
        return Exit.BROKEN_PIPE
    except KeyboardInterrupt:  # during the import
        return Exit.INTERRUPTED
