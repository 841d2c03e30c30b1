"""Puts one call's prompt together: the shared part first, the seat's part last."""

import asyncio
from pathlib import Path

from temporalio import activity

from council.activities.conversation import stored_answer
from council.activities.dependencies import Dependencies
from council.domain.base import Json
from council.domain.replies.base import Reply
from council.intake.case import Case
from council.meeting.messages import Call
from council.meeting.reply_schema import schema_of
from council.providers.wire import Prompt, PromptImage
from council.render.prompts import render_prompt
from council.workspace.secrets import mask
from council.workspace.tools import tools_for


async def prompt_for(deps: Dependencies, case: Case, call: Call) -> Prompt:
    council = call.place.council
    shared = [await deps.text(council, ref) for ref in (call.brief, call.material) if ref]
    answers = await asyncio.gather(*(_words(deps, council, heard.ref) for heard in call.reading))
    role = case.roles.get(call.seat.role) if call.seat and case.spec.seats != "models" else None
    own_tools = call.tools and call.model.kind == "command"
    has_whole_diff = call.given.get("parts") == 1 and not call.given.get("unchanged")
    values = {
        "spec": case.spec,
        "seat": call.seat,
        "lens": role.text if role else "",
        "tools": call.tools and call.model.tools and call.model.kind != "local",
        "language": call.language,
        "outline": case.snapshot.pack.outline,
        "notes": call.notes,
        "choices": call.choices,
        "heard": [(heard.label, answer) for heard, answer in zip(call.reading, answers, strict=True)],
    }
    task = render_prompt(call.prompt, **values | call.given | (_for_the_card(case) if call.brief is None else {}))

    async def copy_tree(folder: Path) -> None:
        await asyncio.to_thread(case.snapshot.extract, folder)

    return Prompt(
        tools=tools_for(case.change, has_whole_diff=has_whole_diff) if values["tools"] and not own_tools else (),
        rules=render_prompt("rules", chair=call.seat is None, tools=values["tools"], language=call.language),
        shared="\n\n".join(shared),
        task=mask(task),
        schema=schema_of(Reply.kinds[call.reply], call.choices),
        effort=call.effort,
        copy_tree=copy_tree if own_tools else None,
        images=_images_named(case, shared[0]) if call.brief and call.model.sees_images else (),
    )


def _images_named(case: Case, brief: str) -> list[PromptImage]:
    images = [image for image in case.snapshot.pack.images if image.name in brief]
    return [PromptImage(image.caption, image.media_type, image.base64, image.tokens) for image in images]


def remember_words(deps: Dependencies, council: str, ref: str, text: str) -> None:
    """The next round reads them, and need not ask the store."""
    deps.short_texts.put(council, _in_this_run(ref), text)


async def _words(deps: Dependencies, council: str, ref: str) -> str:
    async def load() -> str:
        return (await stored_answer(deps, council, ref)).text

    return await deps.short_texts.get(council, _in_this_run(ref), load)


def _in_this_run(ref: str) -> str:
    """An id can be deleted and used again."""
    return f"{activity.info().workflow_run_id}/{ref}"


def _for_the_card(case: Case) -> Json:
    """Before `go`, no project file's content may reach a provider. That covers a repository's own role files."""
    pack = case.snapshot.pack
    roles = [
        role
        if role.origin == "built-in" or Path(role.origin).is_absolute()
        else role.model_copy(update={"summary": ""})
        for role in case.roles.values()
    ]
    return {
        "roles": roles,
        "age_days": pack.age_days,
        "named": [file.path for file in pack.files if file.state == "sent"][:100],
        "lessons": [source for source in pack.sources if source.kind in ("note", "decision")],
    }
