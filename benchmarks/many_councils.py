"""Load, overload, fairness, and chaos."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil
import pytest

from benchmarks.rig import rig, show
from chamber import Chamber, until
from chaos import Chaos
from release import release_checkout
from scripts import calm
from standin import StandIn, Turn
from temporal_server import TemporalServer

CALLS = 8
"""Of a three-seat `perspectives` council: the card, two rounds and the log."""


async def _start_all(bench, count):
    room = asyncio.Semaphore(16)

    async def start(number):
        async with room:
            return await bench.start(question=f"Should queue {number} move?")

    return await asyncio.gather(*map(start, range(count)))


async def _whole(bench, councils):
    """Asks for the results only at the end, so that no watcher shares the two cores."""
    while await bench.councils.count_open():
        await asyncio.sleep(1)
    records = [await council.result() for council in councils]
    return sum(record.status == "concluded" and not record.incomplete for record in records)


def _cpu(running):
    return [sum(psutil.Process(pid).cpu_times()[:2]) for pid in (running.worker_pid, running.server_pid)]


def _hundred_in(checkout):
    command = [sys.executable, "-P", Path(__file__).with_name("hundred_once.py")]
    return json.loads(subprocess.check_output(command, cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)}))


async def hundred(pairs=5):
    """The first release and today's code by turns, since a machine's speed drifts."""
    with tempfile.TemporaryDirectory() as scratch:
        checkouts = release_checkout(scratch), Path(__file__).parents[1]
        runs = [[_hundred_in(checkout) for checkout in checkouts] for _ in range(pairs)]
    for name, own in zip(("The first release", "Today"), zip(*runs, strict=True), strict=True):
        middle = {figure: median(run[figure] for run in own) for figure in own[0]}
        ratios = " ".join(f"{run['ratio']:.3f}" for run in own)
        show(f"{name}: 100 councils, 10 s calls, over their limit", f"{middle['ratio']:.3f}", "1.2", ratios)
        worst = f"{min(run['whole'] for run in own)}; {max(run['wasted'] for run in own)}"
        show("  concluded whole; calls wasted, at worst", worst, "100; 0")
        show("  CPU for one council: worker; server", f"{middle['worker']:.2f}; {middle['server']:.2f} s")
        show("  disk for one council, history and store", f"{middle['stored'] / 1000:.0f} KB")
    async with rig() as bench:
        await bench.run()
        waves = bench.waves()
        bench.calls_take(10)
        one, bare = await bench.bare(waves, 1), await bench.bare(waves, 100)
        ratio, cpu = bare.models_time / (10 * len(waves)), (bare.cpu - one.cpu) / 99
        show("The bare calls: over their limit; CPU for one council", f"{ratio:.3f}; {cpu:.2f} s")


async def thousand():
    async with rig() as bench:
        await bench.run()
        bench.calls_take(10)
        began, worker, peak = time.monotonic(), psutil.Process(bench.service.worker_pid), [0]

        async def weigh():
            while True:
                peak[0] = max(peak[0], worker.memory_info().rss)
                await asyncio.sleep(1)

        scale = asyncio.create_task(weigh())
        councils = await _start_all(bench, 1000)
        victim = await bench.start(question="Will this one be halted?")
        await until(lambda: any("be halted" in call.prompt for call in bench.models.calls[-50:]), 900)
        asked = time.monotonic()
        assert (await victim.halt()).status == "halted"
        halt = time.monotonic() - asked
        whole = await _whole(bench, councils)
        scale.cancel()
        took = max(call.ended for call in bench.models.calls) - began
        wasted = sum("be halted" not in call.prompt for call in bench.models.calls) - 1000 * CALLS
        show("1,000 at once, 10 s calls: concluded whole; calls wasted", f"{whole}; {wasted}", "1000; 0")
        show("  councils a minute", f"{1000 / took * 60:.0f}")
        show("  the worker's peak memory", f"{peak[0] / 1e6:.0f} MB", "1 GB")
        show("  a halt, until its log is saved", f"{halt:.1f} s", "5 s")


async def fairness():
    async with rig() as bench:
        await bench.run()
        bench.calls_take(1)

        async def small():
            began = time.monotonic()
            await bench.run()
            return time.monotonic() - began

        alone = await small()
        files = (
            f"--- /dev/null\n+++ b/f{n}.py\n@@ -0,0 +1,1000 @@\n" + f"+value = {n:>40}\n" * 1000 for n in range(100)
        )
        began = time.monotonic()
        big = await bench.councils.start(format="review", diff="".join(files), budget=100, unattended=True)
        await big.wait(lambda record: record.turns)
        show("A small council beside the review of a 5 MB diff", f"{await small():.1f} s", "", f"alone {alone:.1f} s")
        coverage = (await big.result()).minutes.coverage
        show("  that review: files read; time", f"{coverage.read}; {time.monotonic() - began:.0f} s", "100")

        def limited(call):
            if sum(other.outcome == "open" for other in bench.models.calls) > 5:
                return Turn(status=429, headers={"retry-after": "2"})
            return replace(calm(call), delay=1)

        bench.models.script = limited
        bench.models.calls.clear()
        whole = await _whole(bench, await _start_all(bench, 20))
        refused = sum(call.outcome == "error" for call in bench.models.calls)
        show("20 councils at a limit of 5 calls: whole; 429s outwaited", f"{whole}; {refused}", "20")


async def chaos(count=1000, large=10, scale=1.0):
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        temporal, models = TemporalServer(Path(scratch, "temporal")).start(), StandIn()
        try:
            async with Chamber(temporal, models, Path(scratch), patch) as chamber:
                run = Chaos(chamber, patch, seed=7)
                sizes = {"at_once": max(10, count // 10), "large": large, "scale": scale}
                records = await run.run(count, seconds_between_kills=30, most_kills=60, upgrade=True, **sizes)
        finally:
            temporal.stop()
            models.shutdown()
    ends = Counter(record.status for record in records)
    facts = f"{dict(ends)}, kills {dict(run.kills)}, {len(models.calls)} calls, {run.filed} items"
    show(f"Chaos, {count:,} councils, {large} large: broken promises", f"{len(run.violations)}", "0", facts)
    show("  it took", f"{time.monotonic() - began:.0f} s", "", f"{dict(run.counts)}")
    print(*run.violations, sep="\n")
