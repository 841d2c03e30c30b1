"""One seat's call, from its first request to a valid reply: the tool loop, and one repair.

Each turn is stored as it ends, and the store is looked at first, so a stored answer is not paid for again.
No request starts that is expected to pass the call's share of the cap.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pydantic import ValidationError

from council.activities.dependencies import Dependencies
from council.domain.base import Json, Model
from council.domain.cost import Cost, Usage, cost_of, tokens_in
from council.domain.errors import Unreachable
from council.domain.fences import fenced
from council.domain.replies.base import Reply
from council.intake.case import Case
from council.meeting.messages import Call
from council.meeting.reply_schema import R, read_reply
from council.planning.estimates import OUTPUT_TOKENS
from council.providers.answers import schema_request
from council.providers.wire import Exchange, Prompt, Provider, ProviderError
from council.render.prompts import render_prompt
from council.storage.store import StoreFolder
from council.workspace.citations import mark_citations
from council.workspace.tools import run_tool

logger = logging.getLogger(__name__)

MOST_TOOL_TURNS = 12
MOST_CALLS_IN_A_TURN = 10
CITING_FIELDS = ("text", "summary", "failure_scenario", "changed_by", "proposal", "rationale")
TOOL_TURN_TOKENS = 500


class NoRoom(Exception):
    def __init__(self, needs: float) -> None:
        self.needs = needs


class Progress(Model):
    history: list[Json] = []
    tool_turns: int = 0
    last: bool = False
    """The seat must answer now."""
    repairing: bool = False
    flawed: Json | None = None
    """A usable first reply, for the case that its repair is worse."""
    cost: Cost = Cost()
    faults: int = 0
    """Of the provider, in a row."""
    waited: float = 0.0
    """Seconds spent on rate limits."""
    attempts: int = 0
    """Temporal's attempts that are accounted for."""
    reply: Json | None = None
    text: str = ""
    step: str = ""
    """The first release wrote none, nor any of the fields below."""
    model: str = ""
    wording: str = ""
    asking: str = ""
    fresh: Cost = Cost()
    """Spent since the workflow last asked."""
    dearest_failure: float = 0.0
    notices: list[str] = []

    def answers(self, call: Call) -> bool:
        try:
            Reply.kinds[call.reply].model_validate(self.reply)
        except ValidationError:  # there is no reply yet, or a field has been added that it cannot do without
            return False
        return True


def answer_key(ref: str) -> str:
    return f"answers/{ref}.json"


async def stored_answer(deps: Dependencies, council: str, ref: str) -> Progress:
    return Progress.model_validate_json(await deps.need(council, answer_key(ref)))


async def stored_reply(deps: Dependencies, council: str, ref: str, kind: type[R]) -> R:
    return kind.model_validate((await stored_answer(deps, council, ref)).reply)


@dataclass
class Conversation:
    folder: StoreFolder
    call: Call
    ref: str
    prompt: Prompt
    provider: Provider
    case: Case
    progress: Progress
    exchange: Callable[[list[Json], bool], Awaitable[Exchange]]
    on_cost: Callable[[Cost], None]

    @property
    def prompt_tokens(self) -> int:
        words = tokens_in(self.prompt.rules, self.prompt.shared, self.prompt.task, str(self.progress.history))
        return words + sum(image.tokens for image in self.prompt.images)

    async def run(self) -> None:
        """Returns with `progress.reply` set, or raises `ProviderError` or `NoRoom`."""
        progress = self.progress
        while progress.reply is None:
            if not self._has_room(needs := self._next_request()):
                if not progress.flawed:
                    raise NoRoom(needs)
                self.accept(progress.flawed)
                await self.store()
                break
            progress.last = progress.last or not self.prompt.tools or self._must_answer()
            exchange = await self.exchange(progress.history, progress.last)
            self.charge(exchange.usage, tokens_in(str(exchange.replay)))
            progress.history += exchange.replay
            progress.notices = [*dict.fromkeys(progress.notices + exchange.notices)]
            progress.faults = 0
            if exchange.tool_calls and progress.last:
                raise ProviderError(f"{self.call.model.name} went on calling tools when it was told to answer.")
            if exchange.tool_calls:
                await self._run_tools(exchange)
            elif exchange.text is None:
                progress.last = True
                progress.history += self.provider.user_says(render_prompt("answer-now"))
            else:
                self._read(exchange.text)
            await self.store()

    def charge(self, usage: Usage | None, guessed_output: int, *, cut: bool = False) -> Cost:
        """`cut`: the stream broke off, so `usage` tells the input alone."""
        known = usage or Usage(input_tokens=self.prompt_tokens)
        is_guess = usage is None or cut
        guess = known.model_copy(update={"output_tokens": max(known.output_tokens, guessed_output * is_guess)})
        cost = cost_of(guess, self.call.model.price, estimated=is_guess)
        self.progress.cost += cost
        self.progress.fresh += cost
        self.on_cost(cost)
        return cost

    async def store(self) -> None:
        """Outwaits a full disk or a store that is down: giving up would throw away what was paid for."""
        while True:
            try:
                await self.take_finished_answer()
                return await self.folder.put(answer_key(self.ref), self.progress)
            except Unreachable as error:
                logger.warning("%s", error)
                await asyncio.sleep(1)

    async def take_finished_answer(self) -> bool:
        """Temporal gives a silent worker's call to another. The first answer stands: the council may have used it."""
        other = await self.folder.load(answer_key(self.ref), Progress)
        if not (other and other.answers(self.call)):
            return False
        progress = self.progress
        progress.reply, progress.text, progress.history, progress.flawed = other.reply, other.text, [], None
        if other.cost.calls > progress.cost.calls:  # the later attempt has counted the earlier one
            progress.cost, progress.fresh = other.cost, other.fresh
        return True

    def accept(self, reply: Json) -> None:
        if self.call.tools or (self.call.seat and self.case.spec.checks_citations):
            for fields in (reply, *reply.get("mail", []), *reply.get("rulings", [])):
                cited = (name for name in CITING_FIELDS if name in fields)
                fields |= {name: mark_citations(fields[name], self.case.snapshot.line_count) for name in cited}
        progress = self.progress
        progress.reply, progress.text = reply, Reply.kinds[self.call.reply].model_validate(reply).prose()
        progress.history, progress.flawed = [], None

    def _must_answer(self) -> bool:
        tool_turn = self._estimate(TOOL_TURN_TOKENS, warm=bool(self.progress.history))
        return (
            self.progress.tool_turns >= MOST_TOOL_TURNS
            or self.prompt_tokens > self.call.model.window * 0.8
            or tool_turn + self._estimate(OUTPUT_TOKENS, warm=True, more=TOOL_TURN_TOKENS) > self._room
        )

    @property
    def _room(self) -> float:
        return self.call.share - self.progress.fresh.against_cap

    def _has_room(self, needs: float) -> bool:
        """The release's workflow could do nothing with a call that asks for more."""
        return round(needs - self._room, 8) <= 0 or not needs or self.call.after is None

    def _next_request(self) -> float:
        progress = self.progress
        is_admitted = self.call.admitted and not progress.fresh.calls
        usual = 0.0 if is_admitted else self._estimate(OUTPUT_TOKENS, warm=bool(progress.history))
        return max(usual, progress.dearest_failure)

    def _estimate(self, output: int, *, warm: bool, more: int = 0) -> float:
        model = self.call.model
        cached = tokens_in(self.prompt.shared) if warm and model.kind != "compatible" else 0
        usage = Usage(input_tokens=self.prompt_tokens + more, cached_tokens=cached, output_tokens=output)
        return cost_of(usage, model.price).against_cap

    async def _run_tools(self, exchange: Exchange) -> None:
        def results() -> list[str]:
            run = exchange.tool_calls[:MOST_CALLS_IN_A_TURN]
            refused = f"Not run: a turn may make {MOST_CALLS_IN_A_TURN} tool calls at most."
            texts = [run_tool(self.case.snapshot, call.name, call.arguments, self.case.change) for call in run]
            return [fenced("tool result", text) for text in texts] + [refused] * (len(exchange.tool_calls) - len(run))

        answered = list(zip(exchange.tool_calls, await asyncio.to_thread(results), strict=True))
        if self._estimate(OUTPUT_TOKENS, warm=True, more=tokens_in(*(text for _, text in answered))) > self._room:
            answered = [(call, "Not shown: the spending cap has no room for it.") for call in exchange.tool_calls]
            self.progress.last = True
        self.progress.history += self.provider.tool_results(answered)
        self.progress.tool_turns += 1

    def _read(self, text: str) -> None:
        progress = self.progress
        reply, faults = read_reply(Reply.kinds[self.call.reply], text, self.call.choices)
        usable = reply.model_dump() if reply else progress.flawed
        # What code can correct is not worth asking a tiny model about.
        if usable and (not faults or progress.repairing or self.call.model.tiny):
            self.accept(usable)
        elif progress.repairing:
            raise ProviderError(f"{self.call.model.name} gave a malformed reply twice: {'; '.join(faults)[:300]}.")
        else:
            progress.flawed, progress.repairing, progress.last = usable, True, True
            # A proxy may have dropped the request's schema, so that the model has never seen it.
            repair = render_prompt("repair", faults=faults[:20])
            progress.history += self.provider.user_says(f"{repair}\n\n{schema_request(self.prompt.schema)}")
