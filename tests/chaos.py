"""A seeded chaos run: councils of all formats, while workers and the server are killed, a fifth of the calls fail,
and signals come twice, early and malformed."""

import asyncio
import random
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from temporalio.service import RPCError

from chamber import task_of
from council.domain.errors import Unreachable
from council.domain.record import Record
from council.domain.request import FORMATS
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
FINAL = [{"refuse": True}, {"truncated": True}, {"served_by": "another-model"}, {"status": 400}]
CONFIG = """
[providers.anthropic]
timeout = 10
[providers.openai]
timeout = 10
[github]
repositories = ["acme/shop"]
issues = true
"""
REPLIES = {"plan": "go", "log": "save", "seat": "retry", "question": "skip", "budget": "wrap up"}


class Chaos:
    def __init__(self, chamber, monkeypatch, seed):
        self.chamber, self.monkeypatch, self.seed = chamber, monkeypatch, seed
        self.kills, self.violations = Counter(), []
        self._earlier = defaultdict(list)

    async def run(self, count, *, seconds_between_kills, most_kills, at_once=40):
        """The records. What broke a promise is in `violations`."""
        chamber = self.chamber
        self.root = make_repo(chamber.cwd, TREE, origin="https://github.com/acme/shop").root
        with FakeGitHub(self.root) as github:
            for name, value in github.environment.items():
                self.monkeypatch.setenv(name, value)
            await chamber.restart(CONFIG)
            await chamber.stop_worker()
            chamber.models.script = self._script
            killer = asyncio.create_task(self._kill(seconds_between_kills, most_kills))
            room = asyncio.Semaphore(at_once)
            try:
                records = await asyncio.gather(*(self._council(number, room) for number in range(count)))
            finally:
                killer.cancel()
            keys = Counter(issue["body"].partition("\n")[0] for issue in github.issues.values())
            self.violations += [f"filed twice: {key}" for key, times in keys.items() if times > 1]
            self.filed = len(keys)
        for record in records:
            self._check(record)
        return records

    def _script(self, call):
        dice = random.Random(f"{self.seed} {call.number}")
        if (council := re.search(r"chaos-\d+-\d+", call.prompt)) and (earlier := self._earlier[call.fingerprint]):
            answers = Path(self.chamber.settings.store, "councils", council[0], "answers").glob("*.json")
            with suppress(FileNotFoundError):
                stored = "".join(file.read_text() for file in answers)
                self.violations += [f"paid again: {council[0]}, {task_of(call)}" for m in earlier if m in stored]
        self._earlier[call.fingerprint].append(call.marker)
        turn = replace(eventful(call), delay=dice.uniform(0, 0.5))
        turn.fields["out_of_scope"] = [{"title": f"Tidy up {call.marker}", "why": "It is old."}]
        return replace(turn, **dice.choice(PASSING * 3 + FINAL)) if dice.random() < 0.2 else turn

    async def _kill(self, seconds, most):
        chamber, dice = self.chamber, random.Random(self.seed)
        workers = [chamber.spawn_worker(), chamber.spawn_worker()]
        while not chamber.models.calls:
            await asyncio.sleep(0.1)
        for number in range(most):
            await asyncio.sleep(dice.uniform(0.5, 1.5) * seconds)
            if number % 3 == 1:
                self.kills["server"] += 1
                await asyncio.to_thread(chamber.temporal.kill)
                chamber.temporal.start()
            else:
                self.kills["worker"] += 1
                workers.pop(dice.randrange(2)).kill()
                workers.append(chamber.spawn_worker())

    async def _council(self, number, room):
        id, dice = f"chaos-{self.seed}-{number}", random.Random(f"{self.seed} council {number}")
        fields = request_for(FORMATS[number % len(FORMATS)], self.root) | {"id": id, "question": f"Go on with {id}?"}
        fields |= {"unattended": number % 2 == 0, "file_issues": True, "project": "github.com/acme/shop", "change": id}
        async with room:
            council = await _until_reached(lambda: self.chamber.start(**fields))
            handle = self.chamber.client.get_workflow_handle(id)
            await self._signal(handle, "approve_log")
            while (record := await _until_reached(council.wait)).is_open:
                gate = record.gate
                await self._signal(handle, *dice.choice([("reply", [1]), ("reply", {"gate": "old"}), ("what",)]))
                message = {"gate": gate.id, "text": REPLIES[gate.kind]}
                await self._signal(handle, "reply", message)
                await self._signal(handle, "reply", message)
                await _until_reached(lambda gate=gate: council.wait(lambda record: record.gate != gate, 20))
            return record

    async def _signal(self, handle, name, *arguments):
        with suppress(RPCError):
            await handle.signal(name, args=arguments)

    def _check(self, record):
        def need(promise, holds):
            if not holds:
                self.violations.append(f"{record.id}: {promise} ({record.status}: {record.reason})")

        said = Counter(remark.text for remark in record.conversation if remark.kind in ("answered", "automatic"))
        missing = any(seat.state == "missing" for seat in record.seats)
        lacks_quorum = record.unattended and re.search("needs its chair|Too few seats", record.reason or "")
        need("it concluded, or failed for want of its chair or a quorum", record.status == "concluded" or lacks_quorum)
        need("a missing seat is named", record.incomplete or not missing)
        need("each approval counted once", (said["go"], said["save"]) == (1, int(record.status == "concluded")))
        need("no call is left pending", not record.pending)
        need("its items are filed", record.status != "concluded" or all(item.id for item in record.items))
        folder = Path(record.log_path)
        saved = Record.model_validate_json(folder.with_name("council.json").read_bytes())
        need("its log is whole", saved.log == folder.read_text() == record.log and saved.status == record.status)


async def _until_reached(step):
    while True:
        with suppress(Unreachable):
            return await step()
        await asyncio.sleep(0.2)
