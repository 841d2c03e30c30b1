"""What each message says: a council's masked title and a plain link, and nothing that it read or decided."""

import re
from datetime import UTC, datetime

from council.domain.base import Model
from council.domain.record import GateKind, Record, Summary
from council.domain.revisits import Revisit
from council.formats import SPECS
from council.hosts.harmless import JOINER
from council.render.log import title_of
from council.render.markdown import flat
from council.settings import Settings
from council.storage.spending import BudgetState
from council.workspace.secrets import mask

WAITS_FOR: dict[GateKind, str] = {
    "plan": "you to approve its card",
    "seat": "you: a seat cannot be reached",
    "budget": "you: it needs more money",
    "question": "your answer to a question",
    "log": "you to save its log",
}
_ACTS_IN_A_CHAT = re.compile(r"[@<]|\](?=\()")
"""A mention, such as Slack's `<!channel>`, or a link that hides its address."""


class Message(Model):
    title: str
    body: str


TRIAL = Message(title="council can reach you here", body="`council doctor --notify` sent this message.")


def waiting(settings: Settings, council: Summary, gate: GateKind) -> Message:
    return _about(settings, council, f"A council waits for {WAITS_FOR[gate]}", "attach")


def expiring(settings: Settings, council: Summary, gate: GateKind, expires: datetime) -> Message:
    halts = f"It waits for {WAITS_FOR[gate]}. With no answer it halts at {expires.astimezone(UTC):%Y-%m-%d %H:%M} UTC."
    return _about(settings, council, "A council is about to stop waiting for you", "attach", halts)


def ended(settings: Settings, council: Summary) -> Message:
    outcome = f": {council.outcome}" if council.outcome and council.status == "concluded" else ""
    return _about(settings, council, f"A council has {council.status}{outcome}", "show")


def near_the_budget(standing: BudgetState) -> Message:
    return Message(title="The monthly budget for councils is nearly used up", body=_inert(str(standing)))


def revisit_opened(settings: Settings, revisit: Revisit) -> Message:
    note = "A follow-up waits at its card. It spends nothing until you approve that."
    return _revisit(revisit, note, _way_to(settings, revisit.id, "attach"))


def revisit_refused(settings: Settings, revisit: Revisit) -> Message:
    """The cause can quote a file, so it stays out of the message."""
    note = "Its follow-up could not be opened. `council list` says why."
    return _revisit(revisit, note, _way_to(settings, revisit.council, "show"))


def _revisit(revisit: Revisit, *lines: str) -> Message:
    return Message(title="It is time to revisit a decision", body="\n".join([_inert(revisit.title), *lines]))


def _about(settings: Settings, council: Summary, title: str, command: str, note: str = "") -> Message:
    name = title_of(Record(id=council.id, format=council.format, question=council.question), SPECS[council.format])
    lines = [_inert(name), note, _way_to(settings, council.id, command)]
    return Message(title=title, body="\n".join(filter(None, lines)))


def _way_to(settings: Settings, id: str, command: str) -> str:
    """The local page opens only with a ticket, so without `public_url` there is no link to give."""
    return settings.page_of(id) or f"council {command} {id}"


def _inert(text: str) -> str:
    return _ACTS_IN_A_CHAT.sub(rf"\g<0>{JOINER}", flat(mask(text)))
