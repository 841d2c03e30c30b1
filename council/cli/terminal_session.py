"""Follows one council in the terminal: shows progress and the live view, asks at gates, and handles Ctrl-C."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Any, TypeVar

from rich.columns import Columns
from rich.live import Live

from council.cli.keyboard import Interrupted, Keyboard
from council.cli.live import LiveView
from council.cli.local_models import with_whole_paths
from council.cli.output import console, say
from council.cli.progress import ProgressPrinter
from council.cli.results import choices_of, show_gate
from council.cli.revisit_texts import deferrals_text, set_if_typed
from council.client import Council, Health, Workspace
from council.domain.errors import BadInput, CouncilError
from council.domain.record import Gate, Record
from council.planning.commands import is_halt, plain

T = TypeVar("T")
HEALTH_SECONDS, FRAME_SECONDS = 1.0, 0.125


class TerminalSession:
    def __init__(self, council: Council, keyboard: Keyboard | None, progress: ProgressPrinter) -> None:
        self._council, self._keyboard, self._progress = council, keyboard, progress
        self._record, self._health = Record(id=council.id), Health()
        self._changed = asyncio.Event()
        self._answered: set[str] = set()
        self._interrupted = self._halting = False
        self.detached = self.previewed = False

    async def attend(self, seconds: float | None) -> Record:
        async with aclosing(self._council.updates()) as updates:
            _, self._record = await anext(updates)

            async def listen() -> None:
                async for _, self._record in updates:
                    self._changed.set()
                await asyncio.Future()

            with suppress(TimeoutError), self._catching_ctrl_c():
                async with asyncio.timeout(seconds):
                    await _first_of(self._converse(), listen(), self._check_health())
        self._progress.tell(self._record)
        return self._record

    @property
    def _gate(self) -> Gate | None:
        """The record may still show a gate that was answered here a moment ago."""
        gate = self._record.gate
        return gate if gate and gate.id not in self._answered and not self._halting else None

    async def _converse(self) -> None:
        while self._record.is_open and not self.detached:
            self._progress.tell(self._record)
            if self._interrupted and self._keyboard:
                await self._ask_to_leave(self._keyboard)
            elif self._gate is None:
                await self._watch()
            elif self._keyboard:
                await self._ask(self._gate, self._keyboard)
            else:
                return

    async def _watch(self) -> None:
        def needs_user() -> bool:
            return bool(self._gate or self._interrupted or not self._record.is_open)

        if not sys.stderr.isatty():
            while not needs_user():
                await self._change()
                self._progress.tell(self._record)
                self._progress.warn(self._health)
            return
        screen = console(sys.stderr)
        with Live(
            console=screen, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        ) as live:
            while not needs_user():
                live.update(LiveView(self._record, self._health), refresh=True)
                with suppress(TimeoutError):
                    async with asyncio.timeout(FRAME_SECONDS):
                        await self._change()
                self._progress.tell(self._record)
                self._progress.warn(self._health)

    async def _ask(self, gate: Gate, keyboard: Keyboard) -> None:
        show_gate(gate, sys.stderr)
        self._progress.card_shown |= gate.kind == "plan"
        self.previewed |= gate.kind == "log"
        if gate.kind == "log" and (deferred := deferrals_text(self._record, at_the_prompt=True)):
            say(f"{deferred}\n")
        if gate.kind == "question":
            say("Type your answer, and end it with an empty line. Or: skip, stop.", "cyan")
        else:
            console(sys.stderr).print(Columns(choices_of(gate), padding=(0, 3)), style="cyan")
        while self._gate == gate:
            text = await self._read(keyboard, lambda: self._gate != gate, several_lines=gate.kind == "question")
            if text is None:
                if self._gate != gate:
                    say("That gate was closed from elsewhere.", "dim")
                return
            try:
                if gate.kind == "log" and (said := await set_if_typed(self._council, text)):
                    say(said)
                    continue
                await self._council.reply(with_whole_paths(text), gate.id, workspace=Workspace())
                self._answered.add(gate.id)
            except BadInput as error:
                say(str(error), "yellow")

    async def _ask_to_leave(self, keyboard: Keyboard) -> None:
        self._interrupted = False
        say("\n1 detach (it goes on without you)   2 halt (save a partial log)   3 stay", "cyan")
        text = await self._read(keyboard, lambda: not self._record.is_open)
        choice = plain(text or "")
        if self._interrupted or choice in ("1", "d", "detach"):
            self.detached = True
        elif choice in ("2", "h") or is_halt(choice):
            say("Halting.", "dim")
            await self._council.halt()
            self._halting = True
        elif text and choice not in ("3", "s", "stay"):
            self._interrupted = True

    async def _read(self, keyboard: Keyboard, moot: Callable[[], bool], *, several_lines: bool = False) -> str | None:
        """None if the user pressed Ctrl-C or ended the input, or if the question has become moot."""

        async def typed() -> str | None:
            try:
                text = await keyboard.read(several_lines=several_lines)
            except Interrupted:
                self._interrupted = True
                return None
            self.detached = text is None
            return text

        async def overtaken() -> None:
            while not (moot() or self._interrupted):
                await self._change()

        return await _first_of(typed(), overtaken())

    async def _change(self) -> None:
        await self._changed.wait()
        self._changed.clear()

    async def _check_health(self) -> None:
        while True:
            await asyncio.sleep(HEALTH_SECONDS)
            if self._record.status == "running":
                try:
                    self._health = await self._council.health()
                except BadInput:  # it has just ended, or was deleted
                    self._health = Health()
                except CouncilError as error:
                    self._health = Health(problem=str(error))
                self._changed.set()

    @contextmanager
    def _catching_ctrl_c(self) -> Iterator[None]:
        def interrupt() -> None:
            if self._interrupted:  # twice, while something else is being waited for
                raise KeyboardInterrupt
            self._interrupted = True
            self._changed.set()

        loop = asyncio.get_running_loop()
        if self._keyboard:
            loop.add_signal_handler(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            if self._keyboard:
                loop.remove_signal_handler(signal.SIGINT)


async def _first_of(*steps: Coroutine[Any, Any, T]) -> T:
    """The result of the one that ends first, once the others have been cancelled."""
    tasks = [asyncio.create_task(step) for step in steps]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
