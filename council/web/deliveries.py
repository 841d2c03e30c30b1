"""Acts on what a code host tells of a pull request. The webhook calls it, and so can a CI job that has no service."""

import logging
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any

from council.client import Councils
from council.domain.base import Json
from council.domain.errors import BadInput, CouncilError, Unreachable
from council.hosts.code_host import CodeHost
from council.hosts.errors import HostError
from council.hosts.events import HostEvent, Ignored, Push
from council.hosts.pull_folder import PullFolder
from council.hosts.pull_request import PullRef, PullRequest
from council.hosts.registry import CODE_HOSTS, open_host, serves, settings_for, unserved
from council.storage.store import Store
from council.web.admission import Admission, Locks
from council.web.background import Background
from council.web.comment_commands import CommandRunner, CommentCommand, command_in
from council.web.pushes import Delivered, Pushes, council_id

logger = logging.getLogger(__name__)


def read_event(host: str, name: str, payload: Any) -> HostEvent:
    """`host` is a code host's key, such as `github`, and `name` that host's own name for the event."""
    try:
        return CODE_HOSTS[host].read_event(name, payload)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else "a field has the wrong type"
        raise BadInput(f"The body is not {CODE_HOSTS[host].name}'s `{name[:50]}` payload: {cause}.") from None


class Deliveries:
    def __init__(
        self,
        councils: Councils,
        admission: Admission | None = None,
        *,
        fields: Json | None = None,
        why_skipped: Callable[[CodeHost, PullRequest], Awaitable[str | None]] | None = None,
        author_may_dismiss: Callable[[CodeHost, PullRequest], Awaitable[bool]] | None = None,
    ) -> None:
        """`fields` go into each review's request. By default nothing is skipped, and no author may dismiss."""
        self._councils, self._admission, self._fields = councils, admission or Admission(councils), fields or {}
        self._why_skipped, self._author_may_dismiss = why_skipped, author_may_dismiss
        self._pulls, self._background = Locks(), Background()

    @cached_property
    def _store(self) -> Store:
        return Store(self._councils.settings.store)

    async def handle(self, event: HostEvent, seconds: float | None = None) -> Delivered:
        """Returns once the work is started, or after `seconds`. An event that comes again changes nothing."""
        if isinstance(event, Ignored):
            return Delivered(reason=event.reason)
        if not serves(self._councils.settings, event.ref):
            raise unserved(event.ref)
        if isinstance(event, Push):
            late = Delivered(started=True, id=council_id(event), reason="It is still being started.")
            return await self._background.within(seconds, self._on_push(event)) or late
        if command := command_in(event):
            late = Delivered(reason="The command is still being carried out.")
            return await self._background.within(seconds, self._on_command(command)) or late
        return Delivered(reason="The comment is no command.")

    async def finish(self, event: HostEvent, delivered: Delivered) -> list[str]:
        """Waits for the council that `handle` started and for all writing. Returns what could not be written."""
        keys = []
        if delivered.started and delivered.id:
            await (await self._councils.get(delivered.id, exact=True)).wait(lambda _: False)
            keys.append(delivered.id)
        if not isinstance(event, Push | Ignored) and (command := command_in(event)):
            keys += [command.key, command.reply_key]
        return [each for key in dict.fromkeys(keys) for each in await self._councils.pull_updates.problems(key)]

    async def await_command(self, push: Push) -> None:
        """In place of `handle`, for a push that is reviewed only when someone asks."""
        async with self._pulls[_name(push.ref)]:
            await self._pushes(push.ref).await_command(push)

    async def _on_push(self, push: Push) -> Delivered:
        if push.draft or not push.is_open:
            return Delivered(reason=f"{push.ref} is {'a draft' if push.draft else 'closed'}.")
        if self._bars_fork(push.ref, push.fork):
            return Delivered(reason=push.ref.fork_refusal)
        async with self._pulls[_name(push.ref)]:
            return await self._pushes(push.ref).review(push, await self._skip_reason(push))

    async def _skip_reason(self, push: Push) -> str | None:
        """In doubt, it is reviewed."""
        if self._why_skipped is None:
            return None
        try:
            async with open_host(push.ref) as host:
                return await self._why_skipped(host, await host.fetch())
        except CouncilError as error:
            logger.warning("Cannot tell whether to skip %s: %s", push.ref, error)
            return None

    async def _on_command(self, command: CommentCommand) -> Delivered:
        ref, author = command.comment.ref, command.comment.author
        async with self._pulls[_name(ref)]:
            folder = PullFolder(self._store, ref)
            if await folder.is_done(command.key):
                return Delivered(reason="This comment has been delivered before.")
            try:
                async with open_host(ref) as host:
                    if not await host.may_write(author):  # no reply, or anyone could make us post
                        return Delivered(reason=f"{author.name} has no write access to {ref.repository}.")
                    pull = await host.fetch()
                    asked = self._author_may_dismiss if command.verb == "dismiss" else None
                    author_may_dismiss = await asked(host, pull) if asked else False
            except HostError as error:
                raise Unreachable(f"{error} Then give the command again.") from None
            if self._bars_fork(ref, pull.fork):
                return Delivered(reason=ref.fork_refusal)
            pushes = self._pushes(ref)
            runner = CommandRunner(
                self._councils, self._admission, self._store, pushes, pull, command, author_may_dismiss
            )
            delivered = await runner.run()
            await folder.set_done(command.key)
            return delivered

    def _bars_fork(self, ref: PullRef, is_fork: bool) -> bool:
        return is_fork and not settings_for(self._councils.settings, ref).forks

    def _pushes(self, ref: PullRef) -> Pushes:
        return Pushes(self._councils, self._admission, self._background, self._store, ref, self._fields)


def _name(ref: PullRef) -> tuple[str, str, int]:
    return ref.host, ref.repository.lower(), ref.number
