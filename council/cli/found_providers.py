"""When no provider is configured: says which keys and signed-in commands were found, and saves the choice."""

import json
import shutil
from collections.abc import Sequence

from council.cli.keyboard import Keyboard
from council.cli.output import say
from council.domain.errors import BadInput, suggestion
from council.providers.found import UnusedProvider
from council.settings import Settings, read_toml
from council.storage.text import decode


def how_to_configure(settings: Settings, found: Sequence[UnusedProvider]) -> str:
    usual = f"Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or add a server to {settings.file}."
    lines = ["No provider is chosen yet." if found else f"No provider is configured. {usual}"]
    lines += [f"{each.what}. To use it, add: --model {each.model}" for each in found]
    if found:
        lines.append(f"`council init` uses {'it' if len(found) == 1 else 'them all'} from now on.")
    for name in filter(shutil.which, sorted({"codex", "claude"} - {each.name for each in found})):
        lines.append(f"`{name}` is on your PATH, and needs no key once it is signed in: add --model {name}.")
    return "\n".join(lines)


def named(found: Sequence[UnusedProvider], names: Sequence[str]) -> list[UnusedProvider]:
    by_name = {each.name: each for each in found}
    for name in names:
        if name.lower() not in by_name:
            others = f"Found: {', '.join(by_name)}." if found else "Set its key or sign in, then try again."
            raise BadInput(f"No unused key or sign-in was found for `{name}`.{suggestion(name, by_name)} {others}")
    return [each for each in found if each.name in map(str.lower, names)]


async def choose(found: Sequence[UnusedProvider], keyboard: Keyboard) -> list[UnusedProvider]:
    say("\n".join(f"  {each.name:<12}{each.what}" for each in found))
    say("Which should get seats? Type `all`, their names, or `none`.")
    while (words := (await keyboard.read() or "none").lower().replace(",", " ").split()) not in (["none"], ["n"]):
        try:
            return list(found) if words in (["all"], ["y"], ["yes"]) else named(found, words)
        except BadInput as error:
            say(str(error))
    return []


def save(settings: Settings, chosen: Sequence[UnusedProvider]) -> None:
    """Adds to the end of config.toml, so that the user's own lines and comments stay."""
    file = settings.file
    try:
        text = (decode(file.read_bytes()) or "") if file.exists() else ""
        for each in chosen:
            lines = [
                f"{tier} = {json.dumps(model)}" for tier, model in zip(("deep", "standard"), each.models, strict=False)
            ]
            if each.name in settings.providers:
                raise BadInput(f"[providers.{each.name}] in {file} names no model. Add one there, as in: {lines[0]}")
            text = "\n".join(
                [*([text.rstrip("\r\n"), ""] if text.strip() else []), f"[providers.{each.name}]", *lines, ""]
            )
        unchanged = settings.model_dump(include={"home", "logs", "store"})
        read_toml(Settings, text.encode(), f"{file}, with the new sections,", overrides=unchanged)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}. Fix it, or set COUNCIL_HOME.") from None
