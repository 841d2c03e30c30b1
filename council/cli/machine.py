"""The commands for this machine's set-up and its services."""

import os
from typing import Annotated

from council.cli.options import Json, flag, option

JsonErrors = Annotated[bool, flag("If it cannot start, print the error as JSON.")]


def roles(*, json: Json = False) -> None:
    from council.cli.listing import show_roles
    from council.cli.output import emit, say
    from council.client import Councils, Workspace
    from council.settings import Settings

    found, warnings = Councils(Settings.load()).roles(Workspace())
    if json:
        emit([role.model_dump(exclude={"text"}) for role in found])
    else:
        show_roles(found)
    for warning in warnings:
        say(warning, "yellow")


async def doctor(*, json: Json = False) -> None:
    from council.cli.doctor import examine
    from council.cli.output import answer
    from council.settings import Settings

    report = await examine(Settings.load())
    answer(json, report, str(report))


async def up(*, json: Json = False) -> None:
    from council.cli.output import answer
    from council.client import Councils
    from council.domain.errors import BadInput
    from council.embedded import service
    from council.settings import Settings

    settings = Settings.load()
    if not Councils(settings).is_embedded:
        raise BadInput("A Temporal cluster is configured, so nothing embedded starts. Run `council worker`.")
    running = await service.ensure(settings, refresh="now", keep=True)
    text = f"The service runs until `council down`.\nTemporal  {running.address}\nWeb UI    {running.ui}"
    answer(json, {"service": running}, text)


def down(*, json: Json = False) -> None:
    from council.cli.output import answer
    from council.embedded import service
    from council.settings import Settings
    from council.web.page import local

    settings = Settings.load(from_file=False)  # a broken file must not keep it running
    local.stop(settings)  # first, or an open tab would start the service again
    stopped = service.stop(settings)
    text = "Stopped. Open councils go on at the next start." if stopped else "The embedded service was not running."
    answer(json, {"service": None, "stopped": stopped}, text)


def worker(*, json: JsonErrors = False) -> None:
    from council.embedded.launch import Launch
    from council.settings import Settings

    launch = Launch.of_caller(Settings.load())
    imports = {"PYTHONPATH": launch.variables["PYTHONPATH"]}
    os.execve(launch.python, launch.command("council.worker"), os.environ | imports)


def serve(
    *,
    host: Annotated[str, option("HOST", "The address to listen on.", show_default=True)] = "127.0.0.1",
    port: Annotated[int, option("PORT", "The port to listen on.", show_default=True)] = 8000,
    json: JsonErrors = False,
) -> None:
    from council.domain.errors import BadInput
    from council.settings import Settings
    from council.web import serve

    if not 0 <= port <= 65535:
        raise BadInput(f"{port} is not a port. Choose one up to 65535.")
    serve.serve(Settings.load(), host, port)


def mcp(*, json: JsonErrors = False) -> None:
    from council.mcp import server

    server.serve()
