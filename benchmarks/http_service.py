"""How fast `council serve` starts a council, and whether it keeps 200 event streams open.

The service, the worker and Temporal are real processes on loopback. Each council waits at its card, so no model is
called.
"""

import asyncio
import os
import re
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import psutil

from standin import StandIn, Turn
from temporal_server import TemporalServer

TIMED, STREAMS, HELD_SECONDS = 40, 200, 30
TOKEN = "benchmark"
REQUEST = {
    "question": "Should the job queue move from Redis to Postgres?",
    "seats": ["principal-engineer", "security-engineer", "qa-engineer"],
    "files": [{"path": "queue.md", "text": "A job is retried three times.\n" * 300}],
}


async def start(http):
    """The council's address and the milliseconds that its start took. Returns once its card is up."""
    began = time.perf_counter()
    answer = (await http.post("/v1/councils", json=REQUEST)).raise_for_status()
    took = (time.perf_counter() - began) * 1000
    await http.get(answer.headers["location"], params={"wait": 60})
    return answer.headers["location"], took


def spread(starts):
    times = [took for _, took in starts]
    return f"median {statistics.median(times):.0f} ms, 95% within {statistics.quantiles(times, n=20)[-1]:.0f} ms"


async def watch(http, council, caught_up):
    async with http.stream("GET", f"{council}/events") as stream:
        async for line in stream.aiter_lines():
            if line == "event: gate_opened":
                caught_up.release()
            elif line == "event: ended":
                return True
    return False


async def measure(url, service):
    options = {"timeout": 120, "trust_env": False, "limits": httpx2.Limits(max_connections=None)}
    async with httpx2.AsyncClient(base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}, **options) as http:
        await start(http)  # the first one pays for imports
        starts = [await start(http) for _ in range(TIMED)]
        print(f"Starting a council: {spread(starts)}")

        caught_up = asyncio.Semaphore(0)
        streams = [asyncio.create_task(watch(http, starts[n % TIMED][0], caught_up)) for n in range(STREAMS)]
        for _ in streams:
            await caught_up.acquire()
        service.cpu_percent()
        await asyncio.sleep(HELD_SECONDS)
        load = f"{service.memory_info().rss / 1e6:.0f} MB, {service.cpu_percent():.0f}% of a core"
        print(f"Streams open after {HELD_SECONDS} s: {sum(not each.done() for each in streams)} of {STREAMS}; {load}")
        print(f"Starting a council beside them: {spread([await start(http) for _ in range(TIMED)])}")
        for council, _ in starts:
            await http.post(f"{council}/halt")
        print(f"Streams that were told the end: {sum(await asyncio.gather(*streams))} of {STREAMS}")


def main():
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        models, temporal = StandIn(lambda call: Turn()), TemporalServer(Path(scratch, "temporal")).start()
        stack.callback(temporal.stop)
        stack.callback(models.shutdown)
        own = {"COUNCIL_HOME": f"{scratch}/home", "COUNCIL_LOGS": f"{scratch}/logs", "COUNCIL_API_TOKEN": TOKEN}
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "TEMPORAL_ADDRESS": temporal.address} | own | models.env

        def run(*command, **options):
            program = Path(sys.executable).with_name("council")
            process = stack.enter_context(subprocess.Popen([program, *command], env=env, cwd=scratch, **options))
            stack.callback(process.terminate)
            return process

        run("worker", stderr=subprocess.DEVNULL)
        service = run("serve", "--port", "0", stderr=subprocess.PIPE, text=True)
        url = re.search(r"http://[\d.]+:\d+", service.stderr.readline())[0]
        asyncio.run(asyncio.wait_for(measure(url, psutil.Process(service.pid)), 600))


if __name__ == "__main__":
    main()
