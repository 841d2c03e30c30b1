"""The commands that a comment on a pull request may give."""

import re
from dataclasses import dataclass

from council.client import Councils
from council.domain.base import digest
from council.domain.errors import BadInput, Conflict, suggestion
from council.domain.request import InlineFile, Request
from council.hosts.events import NewComment
from council.hosts.pull_folder import LatestReview, PullFolder
from council.hosts.pull_request import PullRequest
from council.intake.inherited_files import Context
from council.meeting.pull_messages import CommentReply
from council.render.markdown import line, span
from council.storage.logs import LOG
from council.storage.store import Store
from council.web.admission import Admission, Full
from council.web.pushes import Delivered, Pushes

USAGE = {
    "review": "/council review",
    "dismiss": "/council dismiss ID REASON",
    "undismiss": "/council undismiss ID",
    "ask": "/council ask QUESTION",
    "halt": "/council halt",
}
# At the very start, so that a quote of a command is none. Our own comments start with a hidden mark.
_COMMAND = re.compile(r"\s*/council(?:[ \t]+(\S+)|(?!\S))(.*)", re.I | re.S)


@dataclass
class CommentCommand:
    comment: NewComment
    verb: str
    argument: str

    @property
    def key(self) -> str:
        """Names it, however often it is delivered. It is also the id of the council that it starts."""
        ref = self.comment.ref
        return f"pr-{ref.number}-{digest(ref.host, ref.repository.lower(), self.comment.id, length=16)}"

    @property
    def reply_key(self) -> str:
        return f"reply-{self.key}"


def command_in(comment: NewComment) -> CommentCommand | None:
    found = _COMMAND.match(comment.text)
    return CommentCommand(comment, (found[1] or "").lower(), found[2].strip()) if found else None


@dataclass
class CommandRunner:
    """Carries out one command of someone who may give it."""

    councils: Councils
    admission: Admission
    store: Store
    pushes: Pushes
    pull: PullRequest
    command: CommentCommand
    author_may_dismiss: bool = False

    async def run(self) -> Delivered:
        """What goes wrong is said in a reply, since nobody reads the answer to a delivery."""
        try:
            match self.command.verb:
                case "review":
                    return await self._review()
                case "dismiss" | "undismiss":
                    return await self._dismiss()
                case "ask":
                    return await self._ask()
                case "halt":
                    return await self._halt()
            usage = ", ".join(map(span, USAGE.values()))
            return await self._reply(f"That is no command.{suggestion(self.command.verb, USAGE)} There are: {usage}.")
        except (BadInput, Full) as error:
            return await self._reply(str(error))

    @property
    def _sender(self) -> str:
        return self.command.comment.author.name

    async def _review(self) -> Delivered:
        if self.pull.state != "open":
            raise Conflict("This pull request is closed. Reopen it to have it reviewed.")
        delivered = await self.pushes.review_again(self.pull, self.command.key, self._sender)
        return delivered if delivered.started else await self._reply(delivered.reason, delivered.id)

    async def _halt(self) -> Delivered:
        if halted := await self.pushes.halt(f"{self._sender} halted it."):
            return await self._reply(
                f"Halted {span(halted.id)}. {span(USAGE['review'])} starts a new review.", halted.id
            )
        return await self._reply("No review of this pull request is running here.")

    async def _dismiss(self) -> Delivered:
        finding, why = [*self.command.argument.split(None, 1), "", ""][:2]
        finding, is_undo = finding.strip("`*:,."), self.command.verb == "undismiss"
        if len(finding) < len("F-0000") or not (why or is_undo):
            raise BadInput(f"Write {span(USAGE[self.command.verb])}, with the finding's id, such as `F-5d6787`.")
        is_author = self.pull.author is None or self.pull.author.name.lower() == self._sender.lower()
        if is_author and not is_undo and not self.author_may_dismiss:
            raise BadInput("A pull request's author cannot dismiss its findings. Ask someone else with write access.")
        council = await self.councils.get((await self._reviewed()).record.id, exact=True)
        if is_undo:
            found = await council.undismiss(finding, by=self._sender, this_change=True, key=self.command.key)
        else:
            found = await council.dismiss(finding, why, by=self._sender, this_change=True, key=self.command.key)
        outcome = f"The outcome is now **{(await council.standing()).outcome}**."
        if is_undo or found.state != "dismissed":
            return await self._reply(f"{span(found.id)} is {found.state}. {outcome}", council.id)
        undo = span(f"/council undismiss {found.id}")
        text = f"{self._sender} dismissed {span(found.id)} for this pull request. {outcome} To undo it: {undo}."
        return await self._reply(text, council.id)

    async def _ask(self) -> Delivered:
        """The review's own models answer, from what they have been shown already."""
        if not self.command.argument:
            raise BadInput(f"Write {span(USAGE['ask'])}.")
        reviewed = await self._reviewed()
        record = reviewed.record
        if record.card is None:
            raise Conflict("No model has read anything of this pull request, so there is nobody to ask.")
        context = await self.store.council(record.id).load(reviewed.context, Context) or Context()
        diff = "\n\n".join(
            f"{each.path}\n{each.numbered()}" for each in (context.change.sent if context.change else [])
        )
        log = await (await self.councils.get(record.id, exact=True)).file(LOG)
        texts = {"the review's log": log, "the diff, with old and new line numbers": diff}
        models = [seat.model for seat in record.card.seats]
        fields = {
            "format": "panel",
            "question": self.command.argument,
            "files": [InlineFile(path=path, text=text) for path, text in texts.items() if text],
            "seats": models if len(models) > 1 else models * 2,
            "chair": record.card.chair,
            "budget": record.cap,
            "project": record.project,
            "requested_by": self._sender,
            "unattended": True,
        }
        council = await self.admission.start(Request.checked(fields), self.command.key)
        await self._post(answer_of=council.id)
        return Delivered(started=not council.joined, id=council.id, reason="Its answer will be posted.")

    async def _reviewed(self) -> LatestReview:
        ref = self.command.comment.ref
        if not self.pushes.writes:
            raise BadInput(f"That command needs `update_pr = true` under [{ref.host}] in config.toml.")
        if not (reviewed := await PullFolder(self.store, ref).reviewed()):
            raise Conflict(f"No review of this pull request has concluded. {span(USAGE['review'])} starts one.")
        return reviewed

    async def _reply(self, text: str, council: str | None = None) -> Delivered:
        await self._post(text=line(text))
        return Delivered(id=council, reason=text)

    async def _post(self, text: str = "", answer_of: str | None = None) -> None:
        if self.pushes.writes:
            comment = self.command.comment
            reply = CommentReply(key=self.command.reply_key, thread=comment.thread, text=text, answer_of=answer_of)
            await self.councils.pull_updates.reply(comment.ref.url, reply)
