"""Runs 100 councils at once and prints the figures as JSON. It also runs in a checkout of the first release."""

import asyncio
import json

from benchmarks.many_councils import CALLS, _cpu, _start_all, _whole
from benchmarks.rig import rig
from council.embedded import service


async def measure():
    async with rig() as bench:
        await bench.run()
        limit, before = 10 * len(bench.waves()), _cpu(bench.service)
        bench.calls_take(10)
        whole = await _whole(bench, await _start_all(bench, 100))
        worker, server = ((after - start) / 100 for start, after in zip(before, _cpu(bench.service), strict=True))
        wasted = len(bench.models.calls) - 100 * CALLS
        service.stop(bench.councils.settings)  # which folds the write-ahead log into the database
        stored = sum(file.stat().st_size for file in (bench.folder / "home").rglob("*") if file.is_file())
        figures = {"ratio": bench.models_time() / limit, "whole": whole, "wasted": wasted}
        return figures | {"worker": worker, "server": server, "stored": stored / 101}


print(json.dumps(asyncio.run(measure())))
