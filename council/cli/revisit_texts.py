"""What the terminal says of revisits, and the way to set one at a log's preview."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from council.client import Council, Workspace
from council.domain.errors import BadInput
from council.domain.record import Record
from council.domain.revisits import Revisit, deferrals
from council.render.markdown import flat
from council.settings import Settings

_TYPED = re.compile(
    r"\s*revisit\b\s*(?:(\d{1,3})\s+(?!(?:day|week|month|year)s?\b))?(?:(?:--)?on\s+)?(.*)", re.I | re.S
)


def revisits_text(revisits: Sequence[Revisit]) -> str:
    lines = []
    for each in revisits:
        state = "could not open" if each.problem else "due" if each.at <= datetime.now(UTC) else "set"
        lines.append(f"  {each.on}  {state}  {each.id}, after {each.council}  {flat(each.title)}")
        if each.problem:
            lines += [f"    {flat(each.problem)}", f"    To try again: council revisit {each.id} --on today"]
    return "\n".join(["Revisits:", *lines]) if lines else ""


def deferrals_text(record: Record, *, at_the_prompt: bool = False) -> str:
    listed = [f"  {number} {flat(item.title)}" for number, item in enumerate(deferrals(record), 1)]
    how = "revisit 1 in 3 months" if at_the_prompt else f"council revisit {record.id} --deferral 1 --on '3 months'"
    return "\n".join(["Deferred:", *listed, "To look at one again on a date:", f"  {how}"]) if listed else ""


def set_text(revisit: Revisit, settings: Settings) -> str:
    told = "" if settings.notify else " With `notify` in the worker's config.toml, you are told."
    return (
        f"On {revisit.on} the follow-up {revisit.id} opens at its card: {flat(revisit.title)}\n"
        f"It spends nothing until you approve that.{told}"
    )


async def set_if_typed(council: Council, text: str) -> str | None:
    """Takes `revisit [N] DATE`, which leaves the gate open. None for any other text."""
    if not (typed := _TYPED.fullmatch(text)):
        return None
    if not typed[2].strip():
        raise BadInput("`revisit` needs a date: revisit 1 in 3 months, or for the whole decision revisit in 3 months.")
    return set_text(await council.revisit(typed[2], deferral=typed[1], workspace=Workspace()), Settings.load())
