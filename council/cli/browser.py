"""Opens the live page."""

import subprocess
import sys

from council.settings import Settings
from council.web.page.local import link


async def open_page(settings: Settings, council_id: str | None) -> str:
    """Gives the link too, for a machine with no browser."""
    url = await link(settings, council_id)
    # In a process of its own: a browser may print, wait, or take over the terminal.
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "webbrowser", "-t", url]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    return url
