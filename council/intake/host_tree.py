"""A commit's files, from a code host's archive."""

import asyncio
from pathlib import Path

from council.hosts.code_host import CodeHost
from council.render.markdown import some
from council.workspace.screen import Screen, printable_path
from council.workspace.trees import NOT_EXPORTED, Tarball


async def fetch_tree(host: CodeHost, revision: str, scratch: Path) -> Tarball:
    await host.save_tree(revision, file := scratch / "tree.tar.gz")
    return await asyncio.to_thread(Tarball, file, await host.paths(revision) or ())


def lacking_warnings(tree: Tarball, screen: Screen) -> list[str]:
    names = [printable_path(path) for path in tree.lacking if screen.in_scope(path) and not screen.withholds(path)]
    return [f"Seats cannot look up the files that are {NOT_EXPORTED}: {some(names, 5)}."] if names else []
