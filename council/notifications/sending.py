"""Sends a message to one address.

Apprise runs in a process of its own, whose output is thrown away. It and its HTTP libraries log addresses, it takes
half a second to load, and a thread that hangs in it could not be ended.
"""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

from pydantic import SecretStr

from council.notifications.outcomes import Outcome
from council.notifications.wording import Message
from council.providers.credentials import child_environment
from council.settings import Settings
from council.workspace.search_paths import own_imports

MOST_SECONDS = 60


async def send(settings: Settings, address: SecretStr, message: Message) -> Outcome:
    # Other users of the machine can read a command line, and a child's children get its environment.
    given = json.dumps({"address": address.get_secret_value().strip(), "title": message.title, "body": message.body})
    command = [sys.executable, "-P", "-m", "council.notifications.child"]
    child = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env=child_environment(settings) | own_imports()
    )
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(child.communicate(given.encode()), MOST_SECONDS)
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    return next((outcome for outcome in Outcome if outcome == child.returncode), Outcome.FAILED)
