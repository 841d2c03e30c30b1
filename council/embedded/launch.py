"""What a worker is started with, and when that has changed enough to need a new one."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Self

from pydantic import Field

from council.domain.base import Model, digest
from council.settings import CODE_HOST_KEYS, Settings
from council.workspace.search_paths import PACKAGE, absolute_only, own_imports

KEY_PREFIXES = (
    "ANTHROPIC_",
    "OPENAI_",
    "GEMINI_",
    "OPENROUTER_",
    "AWS_",
    "AZURE_",
    "GOOGLE_",
    "HF_",
    *(f"{host.upper()}_" for host in CODE_HOST_KEYS),
)


class Launch(Model):
    python: str
    task_queue: str
    variables: dict[str, str] = Field(repr=False)
    keys: dict[str, str] = Field(repr=False)
    fingerprint: str
    """Of the settings and the code."""

    @classmethod
    def of_caller(cls, settings: Settings) -> Self:
        named = {name for each in settings.providers.values() for name in (*each.secret_variables, *each.pass_env)}
        variables, keys = {}, {}
        for name, value in os.environ.items():
            if name.startswith(KEY_PREFIXES) or name in named:
                if value:
                    keys[name] = value
            elif not name.startswith("TEMPORAL_"):
                variables[name] = value
        # The service has a working folder of its own, so every path must be absolute.
        decisive = {
            "PATH": os.pathsep.join(absolute_only(os.get_exec_path())),
            "COUNCIL_LOGS": str(settings.logs),
            "COUNCIL_STORE": settings.store,
            "COUNCIL_TASK_QUEUE": settings.task_queue,
            "COUNCIL_PAYLOAD_KEY": os.environ.get("COUNCIL_PAYLOAD_KEY", ""),
        }
        config = settings.file.read_bytes() if settings.file.exists() else b""
        # File times show an upgrade as a version number would, and also a `git pull`, which keeps the number.
        facts = (decisive, config, sys.prefix, PACKAGE, max(_file_times(str(PACKAGE))))
        variables |= decisive | {"COUNCIL_HOME": str(settings.home)} | own_imports()
        return cls(
            python=sys.executable,
            task_queue=settings.task_queue,
            variables=variables,
            keys=keys,
            fingerprint=digest(ascii(facts)),
        )

    def command(self, module: str) -> list[str]:
        return [self.python, "-P", "-u", "-m", module]

    def keeping_keys_of(self, earlier: Self) -> Self:
        return self.model_copy(update={"keys": earlier.keys | self.keys})

    def differs_from(self, other: Self) -> bool:
        return (self.fingerprint, self.keys) != (other.fingerprint, other.keys)


def _file_times(folder: str) -> Iterator[int]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                with suppress(FileNotFoundError):
                    yield entry.stat().st_mtime_ns
            elif entry.name != "__pycache__":
                yield from _file_times(entry.path)
