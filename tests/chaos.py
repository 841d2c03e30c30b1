"""A seeded chaos run: councils of all formats and sizes, while workers and the server are killed, a fifth of the calls
fail, and signals come twice, early and malformed. Some are halted and resumed. The last meet the monthly budget."""

import asyncio
import random
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace

from temporalio.service import RPCError

from chamber import task_of
from chaos_promises import broken_by, broken_in_the_month, ran_out_of_money, was_in_the_store
from chaos_sizes import KINDS, NARROW
from chaos_workers import Workers
from council.domain.errors import BadInput, Conflict, Unreachable
from council.domain.request import FORMATS
from council.storage.spending import Month, SpendingEntry
from fake_github import FakeGitHub
from repos import make_repo
from scripts import AT_ONCE, TREE, eventful, request_for

PASSING = [
    {"status": 500, "headers": AT_ONCE},
    {"status": 529, "headers": AT_ONCE},
    {"status": 429, "headers": AT_ONCE},
    {"cut": True},
    {"drop": True},
    {"stream_error": True},
    {"stall": 600},
    {"text": "not JSON"},
]
FINAL = [{"refuse": True}, {"truncated": True}, {"served_by": "gpt-5-mini"}, {"status": 400}]
BRIEF = [*PASSING[:3], {"cut": True, "headers": AT_ONCE}]
"""For large councils. Over hundreds of calls, the other faults would take every seat, or a quarter of an hour."""
CONFIG = """
[providers.anthropic]
timeout = 10
[providers.openai]
timeout = 10
[github]
repositories = ["acme/shop"]
issues = true
"""
MONTHLY_BUDGET = 10_000
REPLIES = {"plan": "go", "log": "save", "seat": "retry", "question": "skip", "budget": "wrap up"}


class Chaos:
    def __init__(self, chamber, monkeypatch, seed):
        self.chamber, self.monkeypatch, self.seed = chamber, monkeypatch, seed
        self.workers, self.violations, self.counts = Workers(chamber, seed), [], Counter()
        self.kills = self.workers.kills
        self._markers, self._large, self._closed_today = defaultdict(list), {}, []
        self._upgraded = asyncio.Event()

    async def run(self, count, *, seconds_between_kills, most_kills, at_once=40, upgrade=False, large=0, scale=1.0):
        """The records. What broke a promise is in `violations`.

        With `upgrade`, the release runs the first half. `large` councils follow it, at `scale` times their size.
        """
        chamber, self._loop, self._room = self.chamber, asyncio.get_running_loop(), asyncio.Semaphore(at_once)
        self.root = make_repo(chamber.cwd, TREE, origin="https://github.com/acme/shop").root
        for n in range(large):
            self._large[self._id(count // 2 + n)] = KINDS[n % len(KINDS)](chamber.folder / f"large-{n}", scale)
        with FakeGitHub(self.root) as github:
            for name, value in github.environment.items():
                self.monkeypatch.setenv(name, value)
            narrow = NARROW.format(url=chamber.models.env["OPENAI_BASE_URL"])
            await chamber.restart(f"monthly_budget = {MONTHLY_BUDGET}\n{CONFIG}{narrow}")
            await chamber.stop_worker()
            chamber.models.script = self._script
            self.workers.start(CONFIG if upgrade else None)
            killer = asyncio.create_task(self.workers.kill_now_and_then(seconds_between_kills, most_kills))
            try:
                records = await self._all(count, upgrade)
            finally:
                killer.cancel()
                self.workers.stop()
            # A worker that is killed in mid-request has sent half a body.
            chamber.models.calls[:] = [call for call in chamber.models.calls if call.body]
            keys = Counter(issue["body"].partition("\n")[0] for issue in github.issues.values())
            self.violations += [f"filed twice: {key}" for key, times in keys.items() if times > 1]
            self.filed = len(keys)
        self.violations += await broken_in_the_month(chamber.deps.store, MONTHLY_BUDGET, self._closed_today)
        return records

    async def _all(self, count, upgrade):
        half, last = count // 2, count - max(2, count // 10)
        if not upgrade:
            self._upgraded.set()
        first = [asyncio.create_task(self._council(number)) for number in range(half)]
        if upgrade:
            while self.counts["started"] < half or not self.counts["stopped"]:
                await asyncio.sleep(0.1)
            self.counts["running at the upgrade"] = half - self.counts["stopped"]
            await self.workers.upgrade()
            self._upgraded.set()
        records = await asyncio.gather(*first, *map(self._council, range(half, last)))
        await self._leave_room_for((count - last) / 5, records)
        records += await asyncio.gather(*map(self._council, range(last, count)))
        return [record for record in records if record]

    async def _leave_room_for(self, councils, records):
        """As if another team had spent the rest."""
        usual = sorted(record.cost.usd for record in records if record)[len(records) // 2]
        month = Month(self.chamber.deps.store)
        rest = MONTHLY_BUDGET - sum(entry.most for entry in (await month.entries()).values()) - councils * usual
        await month.add(SpendingEntry("others", "elsewhere", (1, 0), rest, rest, rest))

    def _id(self, number):
        return f"chaos-{self.seed}-{number}"

    def _script(self, call):
        dice = random.Random(f"{self.seed} {call.number}")
        # A brief names the project's earlier councils before its own question.
        council = ["", *re.findall(r"chaos-\d+-\d+", call.prompt)][-1]
        earlier = self._markers[call.fingerprint]
        if council and earlier and was_in_the_store(self.chamber, self._loop, council, earlier):
            self.violations.append(f"paid again: {council}, {task_of(call)}")
        earlier.append(call.marker)
        turn, large = replace(eventful(call), delay=dice.uniform(0, 0.5)), self._large.get(council)
        turn.fields["out_of_scope"] = [{"title": f"Tidy up {call.marker}", "why": "It is old."}]
        turn.fields |= large.replies if large else {}
        return replace(turn, **dice.choice(BRIEF if large else PASSING * 3 + FINAL)) if dice.random() < 0.2 else turn

    async def _council(self, number):
        """Its record, or None if it was refused for want of money."""
        id, halted = self._id(number), None
        large, by_release = self._large.get(id), not self._upgraded.is_set()
        fields = large.request | {"budget": 100} if large else request_for(FORMATS[number % len(FORMATS)], self.root)
        fields |= {"id": id, "question": f"Go on with {id}?", "unattended": number % 2 == 0, "file_issues": True}
        fields |= {"project": "github.com/acme/shop", "change": id}
        async with self._room:
            try:
                council = await _until_reached(lambda: self.chamber.start(**fields))
            except BadInput as refusal:
                return self._refused(id, str(refusal))
            self.counts["started"] += 1
            async with asyncio.TaskGroup() as meanwhile:
                meanwhile.create_task(self._interrupt(council, large and large.note, halts=number % 9 == 4))
                record = await self._attend(council)
            self.counts["stopped"] += 1
        # The release's memos pass Temporal Cloud's limit, at which the workflow is terminated.
        was_terminated = by_release and "terminated" in (record.reason or "")
        if (record.status == "halted" and not ran_out_of_money(record)) or was_terminated:
            await self._upgraded.wait()
            self.counts["resumed after a termination" if was_terminated else "resumed after a halt"] += 1
            with suppress(Conflict):  # a first try got through
                await _until_reached(council.resume)
            halted, record, by_release = record, await self._attend(council), False
        if record.refused:
            return self._refused(id, record.reason)
        self.counts["met the monthly budget"] += ran_out_of_money(record)
        self.violations += broken_by(record, halted)
        self._closed_today += [] if by_release else [record]
        return record

    def _refused(self, id, why):
        self.counts["refused"] += 1
        self.violations += [] if "monthly budget" in why else [f"{id} was refused: {why}"]

    async def _interrupt(self, council, note, *, halts):
        if note:
            await self._signal(council, "note", note)
        if halts:
            await _until_reached(lambda: council.wait(lambda record: record.turns))
            await self._signal(council, "halt")

    async def _attend(self, council):
        dice = random.Random(council.id)
        await self._signal(council, "approve_log")
        while (record := await _until_reached(council.wait)).is_open:
            gate = record.gate
            await self._signal(council, *dice.choice([("reply", [1]), ("reply", {"gate": "old"}), ("what",)]))
            reply = REPLIES[gate.kind] if REPLIES[gate.kind] in gate.choices else "stop"
            for _ in range(2):
                await self._signal(council, "reply", {"gate": gate.id, "text": reply})
            await _until_reached(lambda gate=gate: council.wait(lambda record: record.gate != gate, 20))
        return record

    async def _signal(self, council, name, *arguments):
        with suppress(RPCError):
            await self.chamber.client.get_workflow_handle(council.id).signal(name, args=arguments)


async def _until_reached(step):
    while True:
        with suppress(Unreachable):
            return await step()
        await asyncio.sleep(0.2)
