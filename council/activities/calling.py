"""The activity that calls a seat or the chair. Temporal does the retrying; this decides what deserves it."""

import logging
import random
from datetime import timedelta
from functools import partial
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError

from council.activities.answer_keys import material_key, wording_key
from council.activities.cache_warming import CacheWarming
from council.activities.call_tasks import CallTasks
from council.activities.conversation import Conversation, NoRoom, Progress, answer_key
from council.activities.definition import attempt
from council.activities.dependencies import Dependencies
from council.activities.handshake import allowed_provider
from council.activities.metrics import Metrics
from council.activities.prompting import prompt_for, remember_words
from council.activities.stored_answers import progress_of
from council.domain.base import Json, digest
from council.domain.cost import Cost, Usage, tokens_in
from council.domain.models import provider_of
from council.domain.shortening import cut
from council.intake.case import Case
from council.meeting.messages import Answer, Call, Nothing, Place, Unanswered
from council.planning.estimates import OUTPUT_TOKENS
from council.providers.wire import Exchange, Prompt, ProviderError

logger = logging.getLogger(__name__)

FAULTS_ALLOWED = 5
RATE_LIMIT_SECONDS = 900
LOST_ATTEMPTS_ALLOWED = 30
"""A call that kills its worker every time must end too."""
FIRST_EVENT_TOKENS = 10
"""Until its last event, a stream reports next to no output."""
WORTH_CACHING_CHARACTERS = 12_000
RESULT_CHARACTERS = 16_000


class Caller:
    def __init__(self, deps: Dependencies, metrics: Metrics) -> None:
        self.deps, self.metrics = deps, metrics
        self._tasks, self._warming = CallTasks[tuple[str, Progress]](), CacheWarming()

    async def call(self, call: Call) -> Answer:
        case = await self.deps.case(call.place)
        prompt = await prompt_for(self.deps, case, call)
        key = wording_key(call, prompt) if call.after is None else await material_key(self.deps, call)
        ref, done = await self._tasks.join(key, lambda: self._answer(call, key, prompt, case))
        remember_words(self.deps, call.place.council, ref, done.text)
        return Answer(
            reply=_bounded(done.reply),
            ref=ref,
            tokens=tokens_in(done.text),
            **done.model_dump(include={"cost", "fresh", "model", "notices"}),
        )

    async def drop(self, _: Place) -> Nothing:
        self._tasks.drop(activity.info().workflow_run_id or "")
        return Nothing()

    async def _answer(self, call: Call, key: str, prompt: Prompt, case: Case) -> tuple[str, Progress]:
        asking = f"{activity.info().workflow_run_id} {call.number}"
        ref, progress = await progress_of(self.deps, call, key, wording_key(call, prompt), asking)
        if progress.reply is not None:
            return ref, progress
        name = provider_of(call.model.name)
        try:
            provider = await allowed_provider(self.deps, call.place, call.model.name)
        except ProviderError as error:
            raise ApplicationError(str(error), Cost(), non_retryable=True) from None
        lane = self.deps.providers.lane(name)
        caches = call.model.kind in ("anthropic", "openai") and len(prompt.shared) > WORTH_CACHING_CHARACTERS
        prefix = digest(call.model.name, call.brief, call.material, prompt.rules, prompt.schema, prompt.effort)

        async def exchange(history: list[Json], last: bool) -> Exchange:
            async with self._warming.turn(prefix if caches and not history else None) as first_byte, lane:
                model = call.model.name.partition(":")[2]
                return await provider.exchange(model, prompt, history, last=last, on_first_byte=first_byte)

        folder = self.deps.store.council(call.place.council)
        on_cost = partial(self.metrics.spent, name)
        talk = Conversation(folder, call, ref, prompt, provider, case, progress, exchange, on_cost)
        lost, progress.attempts = max(0, attempt() - 1 - progress.attempts), attempt()
        try:
            if lost > LOST_ATTEMPTS_ALLOWED:
                raise ProviderError(f"The worker died {lost} times during this call. See the worker's log.")
            for _ in range(lost):  # the worker died in mid-call, and the provider may have billed it
                talk.charge(None, OUTPUT_TOKENS // 2)
            await talk.run()
        except ProviderError as error:
            await self._failed(talk, error)
        except NoRoom as short:
            await talk.store()
            details = Cost(), Unanswered(fresh=progress.fresh, needs=short.needs)
            raise ApplicationError(
                "Its share of the cap is spent.", *details, type="NoRoom", non_retryable=True
            ) from None
        logger.info("answered", extra={"council": call.place.council, "step": call.step, "usd": progress.cost.usd})
        return ref, progress

    async def _failed(self, talk: Conversation, error: ProviderError) -> None:
        """Returns only if an earlier, flawed reply or another worker's answer can stand in."""
        progress, call = talk.progress, talk.call
        if error.billed:
            has_broken_off = error.retry == "soon" or error.streamed_tokens > FIRST_EVENT_TOKENS
            is_cut = has_broken_off and (error.usage or Usage()).output_tokens < FIRST_EVENT_TOKENS
            billed = talk.charge(error.usage, max(OUTPUT_TOKENS, error.streamed_tokens), cut=is_cut).against_cap
            progress.dearest_failure = max(progress.dearest_failure, billed)
        delay = _delay(progress, error)
        self.metrics.failed(provider_of(call.model.name), retried=delay is not None)
        logger.warning("%s", error, extra={"council": call.place.council, "step": call.step, "retry_in": delay})
        if delay is not None:
            await talk.store()
            raise ApplicationError(str(error), type="Retrying", next_retry_delay=timedelta(seconds=delay))
        if progress.flawed:
            talk.accept(progress.flawed)
        if progress.reply is not None or await talk.take_finished_answer():
            return await talk.store()
        # A resumed council tries afresh. Its journal carries this cost.
        await talk.folder.delete(answer_key(talk.ref))
        details = progress.cost, Unanswered(fresh=progress.fresh)
        raise ApplicationError(str(error), *details, type="SeatFailed", non_retryable=True)


def _delay(progress: Progress, error: ProviderError) -> float | None:
    """Seconds until the next attempt, or None to give up. A rate limit is outwaited, a bad key is not."""
    jitter = random.uniform(1, 1.25)
    if error.retry == "rate_limit":
        delay = max(error.retry_after or min(60, 1 + progress.waited / 2), 0.01) * jitter
        progress.waited += max(delay, 1)
        return delay if progress.waited <= RATE_LIMIT_SECONDS else None
    progress.faults += 1
    if error.retry == "never" or progress.faults > FAULTS_ALLOWED:
        return None
    return min(max(error.retry_after or 2 ** (progress.faults - 1), 0.01), 120) * jitter


def _bounded(value: Any, room: int = RESULT_CHARACTERS) -> Any:
    """Small enough for the history, and to read in Temporal's UI."""
    if isinstance(value, dict):
        return {name: _bounded(field, room) for name, field in value.items()}
    if isinstance(value, list):
        return [_bounded(item, max(400, room // len(value))) for item in value]
    return cut(value, room) if isinstance(value, str) else value
