"""Where a child process looks for programs, and for council's own code."""

import os
from pathlib import Path

PACKAGE = Path(__file__).absolute().parents[1]


def absolute_only(folders: list[str]) -> list[str]:
    """A search path without the entries through which a repository under review could supply a program."""
    return [folder for folder in folders if folder.startswith("/")]


def own_imports() -> dict[str, str]:
    """The variable with which `python -P -m council.MODULE` runs this very package."""
    imports = absolute_only(os.environ.get("PYTHONPATH", "").split(os.pathsep))
    if not PACKAGE.parent.name.endswith("-packages"):  # a checkout, which may not be installed
        imports.insert(0, str(PACKAGE.parent))
    return {"PYTHONPATH": os.pathsep.join(imports)}
