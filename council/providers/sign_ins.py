"""Where a command's program is, and whether it is signed in."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from council.providers.command_lines import codex_configs
from council.providers.credentials import child_environment
from council.providers.spec import ProviderSpec
from council.providers.wire import ProviderError
from council.settings import Settings

SIGNED_OUT = re.compile(r'not logged in|"loggedIn":\s*false', re.I)
STATUS_SECONDS = 10


def whole_command(spec: ProviderSpec) -> list[str]:
    """With the program's whole path, so that no file of the snapshot can stand in for it."""
    program, *arguments = spec.command or [spec.name]
    found = shutil.which(spec.home / Path(program).expanduser() if "/" in program else program)
    if not found:
        remedy = f"Install it, or give its path as `command` under [providers.{spec.name}] in config.toml."
        raise ProviderError(f"The worker cannot find the program `{program}`. {remedy}")
    return [str(Path(found).absolute()), *arguments]


def check_signed_in(spec: ProviderSpec, settings: Settings) -> None:
    """Asks the program, in a seat's environment. Only its own word counts against it."""
    command = whole_command(spec)
    if not spec.status_arguments or (spec.preset == "codex" and _codex_needs_no_sign_in(spec)):
        return
    try:
        status = subprocess.run(
            [*command, *spec.status_arguments],
            cwd=spec.home,
            env=child_environment(settings, spec.kept_variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=STATUS_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ProviderError(f"{spec.title} could not be run: {error}. Check its `command`.") from None
    if SIGNED_OUT.search((status.stdout + status.stderr).decode(errors="replace")):
        raise ProviderError(f"{spec.title} is not signed in. Run `{spec.sign_in}`.")


def _codex_needs_no_sign_in(spec: ProviderSpec) -> bool:
    """Its status knows nothing of a key in the environment, or of another provider."""
    has_key = spec.key or any(map(os.environ.get, spec.own_variables))
    if has_key or any("model_provider" in argument for argument in spec.command or ()):
        return True
    return any(config.get("model_provider", "openai") != "openai" for config in codex_configs())
