"""What every benchmark runs on: the embedded service as users get it, and the stand-in for the models."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from chamber import task_of
from council.client import Councils
from council.embedded import service
from council.settings import Settings
from scripts import calm
from standin import StandIn

FOREIGN = ("ANTHROPIC_", "OPENAI_", "TEMPORAL_", "COUNCIL_", "XDG_CONFIG_")
FIVE_SEATS = ("perspectives", "Should the queue move?", "--seats", "a,b,c,d,e", "--yes")
# A process's peak memory starts at its parent's, so a small one stands between.
WEIGH = """
import resource, subprocess, sys, time
began, quiet = time.monotonic(), subprocess.DEVNULL
subprocess.run(sys.argv[1:], stdin=quiet, stdout=quiet, stderr=quiet, check=True)
print(time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def show(figure, value, goal="", baseline=""):
    print(f"{figure:<58}{value:>14}   {goal and f'goal {goal}':<16}{baseline}", flush=True)


class Bare(NamedTuple):
    models_time: float
    whole_time: float
    cpu: float


@dataclass
class Rig:
    folder: Path
    models: StandIn
    councils: Councils

    @property
    def service(self):
        return service.find(self.councils.settings)

    def calls_take(self, seconds):
        self.models.script = lambda call: replace(calm(call), delay=seconds)
        self.models.calls.clear()

    def models_time(self):
        """From the first call to the last answer."""
        return max(call.ended for call in self.models.calls) - min(call.started for call in self.models.calls)

    async def start(self, seats=3, question="Should the queue move?", **fields):
        viewpoints = [f"viewpoint {number}" for number in range(seats)]
        fields = {"format": "perspectives", "seats": viewpoints, "unattended": True} | fields
        return await self.councils.start(question=question, **fields)

    async def run(self, *args, **fields):
        return await (await self.start(*args, **fields)).result()

    def waves(self):
        """The calls of the one council that has just run, wave by wave."""
        by_task = groupby(self.models.calls, key=lambda call: task_of(call).split()[0])
        return [[(call.api, call.body) for call in wave] for _, wave in by_task]

    async def bare(self, waves, councils):
        """The same calls through the same SDKs, in a script with no durability."""
        self.models.calls.clear()
        began, before = time.monotonic(), sum(os.times()[2:4])
        command = [sys.executable, Path(__file__).with_name("bare.py"), str(councils)]
        await asyncio.to_thread(subprocess.run, command, input=json.dumps(waves), text=True, check=True)
        return Bare(self.models_time(), time.monotonic() - began, sum(os.times()[2:4]) - before)

    async def command(self, *words, cwd=None):
        """The seconds and the peak megabytes of one `council` command."""
        command = [sys.executable, "-c", WEIGH, Path(sys.executable).with_name("council"), *words]
        said = await asyncio.to_thread(subprocess.check_output, command, cwd=cwd or self.folder)
        seconds, memory = map(float, said.split())
        return seconds, memory / (1e6 if sys.platform == "darwin" else 1e3)


@asynccontextmanager
async def rig():
    models = StandIn(calm)
    with tempfile.TemporaryDirectory() as scratch:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
        own = {"COUNCIL_HOME": f"{scratch}/home", "COUNCIL_LOGS": f"{scratch}/logs"}
        with patch.dict(os.environ, kept | own | models.env, clear=True):
            settings = Settings.load()
            try:
                yield Rig(Path(scratch), models, Councils(settings))
            finally:
                service.stop(settings)
                models.shutdown()
