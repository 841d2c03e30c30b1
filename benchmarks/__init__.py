"""Figures, not tests. Each is printed beside its goal and its baseline from the same run."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))  # the stand-in and the scripts for it
