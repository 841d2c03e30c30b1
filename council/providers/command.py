"""A command as a seat: Codex, Claude Code, or the user's own. It reads a copy of the snapshot."""

import asyncio
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from council.domain.base import Json
from council.domain.limits import MB
from council.providers.answers import schema_request, unwrapped
from council.providers.command_lines import CLAUDE_VARIABLES, claude_arguments, codex_arguments
from council.providers.command_outcomes import CommandOutcome, claude_outcome, codex_outcome
from council.providers.credentials import child_environment, credential_variables
from council.providers.failures import quoted
from council.providers.served import check_served
from council.providers.sign_ins import whole_command
from council.providers.spec import DEFAULT_MODEL, ProviderSpec
from council.providers.wire import Exchange, Prompt, Provider, ProviderError, ToolCall
from council.settings import Settings
from council.workspace.processes import tethered

MODEL_NAME = re.compile(r"\w[\w.:/@\[\]-]*")
"""A request names the model, so the name must not pass for an option or for shell syntax."""
MOST_OUTPUT = 10 * MB
RATE_LIMITED = re.compile(r"\b429\b|rate.limit|too many requests", re.I)
PASSING = re.compile(r"\b(50[0234]|529)\b|overloaded|disconnected|connection (error|reset)|timed out", re.I)


class Adapter(Provider):
    def __init__(self, spec: ProviderSpec, settings: Settings) -> None:
        self._spec, self._settings = spec, settings

    async def handshake(self, model: str) -> int | None:
        self._command(model)
        return None

    async def exchange(
        self, model: str, prompt: Prompt, history: list[Json], *, last: bool, on_first_byte: Callable[[], None]
    ) -> Exchange:
        spec, command = self._spec, self._command(model)
        scratch = Path(tempfile.mkdtemp(prefix="council-seat-"))
        try:
            async with asyncio.timeout(spec.timeout):
                (scratch / "tree").mkdir()
                if prompt.copy_tree:
                    await prompt.copy_tree(scratch / "tree")
                (scratch / "schema.json").write_text(json.dumps(prompt.schema))
                (scratch / "stdin").write_text(_conversation(prompt, history), encoding="utf-8", errors="replace")
                on_first_byte()  # no other seat gains by waiting for this one
                status = await self._run(self._arguments(command, model, prompt, scratch), scratch)
            return self._judged(model, prompt, status, scratch)
        except TimeoutError:
            remedy = f"Try again, or raise `timeout` under [providers.{spec.name}] in config.toml."
            late = f"{spec.title} did not finish within {spec.timeout:g} seconds. {remedy}"
            raise ProviderError(late, retry="soon", billed=True) from None
        except OSError as error:
            raise ProviderError(f"{spec.title} could not be run: {error}. Check its `command`.") from None
        finally:
            await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)

    def tool_results(self, results: Sequence[tuple[ToolCall, str]]) -> list[Json]:
        return []

    async def close(self) -> None:
        """Each call ends its own process."""

    def _command(self, model: str) -> list[str]:
        name = self._spec.name
        if not MODEL_NAME.fullmatch(model):
            raise ProviderError(f"{model[:100]!r} is not a model's name. Write {name} or {name}:MODEL.")
        return whole_command(self._spec)

    def _arguments(self, command: list[str], model: str, prompt: Prompt, scratch: Path) -> list[str]:
        chosen = [] if model == DEFAULT_MODEL else ["--model", model]
        effort = prompt.effort if self._spec.set_features(model).get("effort", True) else None
        if self._spec.preset == "codex":
            return [*command, *codex_arguments(scratch, effort), *chosen, "-"]
        if self._spec.preset == "claude":
            return [*command, *claude_arguments(prompt.schema, effort), *chosen]
        values = {"{schema}": str(scratch / "schema.json"), "{model}": model, "{effort}": prompt.effort}
        return [re.sub(r"\{\w+\}", lambda found: values.get(found[0], found[0]), argument) for argument in command]

    async def _run(self, argv: list[str], scratch: Path) -> int:
        tree = scratch / "tree"
        env = child_environment(self._settings, self._spec.kept_variables) | CLAUDE_VARIABLES | {"PWD": str(tree)}
        # Files, since a child that the command leaves behind would hold a pipe open.
        with (
            (scratch / "stdin").open("rb") as stdin,
            (scratch / "stdout").open("wb") as stdout,
            (scratch / "stderr").open("wb") as stderr,
        ):
            streams = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
            async with tethered(argv, scratch=scratch, cwd=tree, env=env, **streams) as process:
                return await process.wait()

    def _judged(self, model: str, prompt: Prompt, status: int, scratch: Path) -> Exchange:
        spec, printed = self._spec, _end_of(scratch / "stdout")
        if spec.preset == "codex":
            outcome = codex_outcome(printed, _end_of(scratch / "answer"))
        else:
            outcome = claude_outcome(printed) if spec.preset == "claude" else CommandOutcome(printed)
        text = unwrapped(outcome.text, prompt.schema)
        if status or outcome.error or not text:
            why = outcome.error or _end_of(scratch / "stderr").strip() or printed.strip() or "it printed no answer"
            why = quoted(why, {*credential_variables(self._settings), *spec.pass_env}, keep_end=True)
            raise ProviderError(
                f"{spec.title} failed (exit status {status}): {why} Check that it runs, and is signed in.",
                retry="rate_limit" if RATE_LIMITED.search(why) else "soon" if PASSING.search(why) else "never",
                usage=outcome.usage,
            )
        try:
            notices = check_served(spec, model, outcome.served_by)
        except ProviderError as error:
            raise ProviderError(str(error), billed=True, usage=outcome.usage) from None
        return Exchange([{"role": "assistant", "content": text}], outcome.usage, text, notices=notices)


def _conversation(prompt: Prompt, history: list[Json]) -> str:
    """A command keeps no session, so a request for repair repeats all that was said."""
    files = "The project's files are in the working directory. Read what you need there, and change nothing."
    said = [f"You answered:\n{m['content']}" if m["role"] == "assistant" else m["content"] for m in history]
    parts = (prompt.rules, prompt.shared, prompt.task, files if prompt.copy_tree else "", schema_request(prompt.schema))
    return "\n\n".join(filter(None, (*parts, *said))) + "\n"


def _end_of(file: Path) -> str:
    if not file.exists():
        return ""
    with file.open("rb") as opened:
        opened.seek(max(0, file.stat().st_size - MOST_OUTPUT))
        return opened.read().decode("utf-8-sig", errors="replace")
