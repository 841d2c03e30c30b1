"""Finds, starts and stops the embedded service. A warm call is one exchange with the supervisor."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from council.domain.errors import Unreachable
from council.embedded import control
from council.embedded.binary import find_binary
from council.embedded.control import ControlRequest, ControlResponse, Ensure, Refresh, Service
from council.embedded.detach import detach
from council.embedded.folder import MARK, Folder
from council.embedded.launch import Launch
from council.settings import Settings

__all__ = ["Service", "ensure", "find", "held_providers", "held_variables", "may_have_open_councils", "stop"]

ANSWER_SECONDS = 20
ENSURE_SECONDS = 180
STARTS = 3
SIGN_INS = {
    "anthropic": {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"},
    "openai": {"OPENAI_API_KEY"},
}


def find(settings: Settings) -> Service | None:
    """The service, if it accepts workflows now. Starts nothing, and does not put off the idle stop."""
    return _status(settings).service


def held_variables(settings: Settings) -> set[str]:
    """The names of the keys that the running worker holds."""
    return set(_status(settings).held)


def held_providers(settings: Settings) -> list[str]:
    """The providers whose keys the worker has, perhaps from another shell."""
    held = held_variables(settings)
    return [name for name, variables in SIGN_INS.items() if held & variables]


def may_have_open_councils(settings: Settings) -> bool:
    folder = Folder(settings.home)
    with _explained(folder):
        return folder.database.exists() and not folder.last_run().none_open


async def ensure(settings: Settings, *, refresh: Refresh = "never", keep: bool = False) -> Service:
    """The service, started if need be, once its server accepts workflows. Each call puts off the idle stop.

    If keys, settings or code have changed, `refresh` replaces the worker: `now`, or `if_idle`, when no call
    is in flight. Both raise `Unreachable` for a worker that keeps dying; `now` also waits until it polls.
    `keep` turns the idle stop off.
    """
    folder = Folder(settings.home)
    with _explained(folder):
        launch = Launch.of_caller(settings)
        request = ControlRequest(
            ensure=Ensure(launch=launch, refresh=refresh, keep=keep, idle_minutes=settings.idle_minutes)
        )
        binary, starts = None, 0
        async with asyncio.timeout(ENSURE_SECONDS) as limit:
            while not (reply := await control.ask_async(folder.socket, request)):
                if binary is None:
                    limit.reschedule(None)  # a download takes as long as it takes
                    binary = await find_binary()
                    limit.reschedule(asyncio.get_running_loop().time() + ENSURE_SECONDS)
                elif starts == STARTS:
                    log = folder.log("supervisor")
                    said = log.read_bytes()[-1500:].decode(errors="replace").strip()
                    raise Unreachable(f"The embedded service cannot start. Fix what {log} reports:\n{said}")
                elif _start_supervisor(folder, binary, launch):
                    starts += 1
                else:
                    await asyncio.sleep(0.02)
    if reply.problem or not reply.service:
        raise Unreachable(reply.problem)
    return reply.service


def stop(settings: Settings) -> bool:
    """Returns once server and worker are gone, and says whether anything ran."""
    folder = Folder(settings.home)
    deadline = time.monotonic() + ANSWER_SECONDS
    with _explained(folder):
        while folder.path.exists():
            try:
                if control.ask(folder.socket, ControlRequest(stop=True), ANSWER_SECONDS):
                    return True
            except TimeoutError:
                return folder.kill_recorded()
            with folder.lock() as lock:
                if lock is not None or time.monotonic() > deadline:
                    return folder.kill_recorded()
            time.sleep(0.02)
    return False


def _status(settings: Settings) -> ControlResponse:
    folder = Folder(settings.home)
    with _explained(folder):
        return control.ask(folder.socket, ControlRequest(), ANSWER_SECONDS) or ControlResponse()


def _start_supervisor(folder: Folder, binary: Path, launch: Launch) -> bool:
    """False if another holds the lock. The socket listens from here on, so callers queue while it starts."""
    with folder.lock() as lock:
        if lock is None:
            return False
        with control.listen(folder.socket) as listener, folder.log("supervisor").open("ab") as log:
            command = [*launch.command("council.embedded.supervisor"), folder.home, binary, str(listener.fileno())]
            detach(
                [*map(str, command)],
                launch.variables | {MARK: str(folder.path)},
                log,
                (lock, listener.fileno()),
                folder.path,
            )
    return True


@contextmanager
def _explained(folder: Folder) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise Unreachable(
            f"The embedded service does not answer. Run `council down`, then try again. Its logs are in {folder.path}."
        ) from None
    except OSError as error:
        raise Unreachable(
            f"The embedded service cannot use {error.filename or folder.path}: {error.strerror or error}. "
            "Fix that, or set COUNCIL_HOME."
        ) from None
