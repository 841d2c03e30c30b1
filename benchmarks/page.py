"""How quick the live page is: the server of `council open`, a real Chromium, and the stand-in for the models."""

import asyncio
import re
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pytest
from playwright.async_api import expect

from chamber import Chamber, seat_of
from council.web.page import local
from council.workspace.roles import builtin_roles
from standin import StandIn, Turn
from temporal_server import TemporalServer
from web.page import samples
from web.page.visitor import CHROMIUM, DESKTOP, chromium

LIMITS_MS = {"reply on the page, slowest": 250, "16-seat council opens, slowest": 1000}
ROLES = list(builtin_roles())[:16]
OPENINGS = 5
# A frame's callback runs just before it is painted.
NOTE_ARRIVALS = """() => {
  window.shown = {};
  new MutationObserver(() => requestAnimationFrame(() => {
    for (const reply of document.querySelectorAll(".reply")) shown[reply.id] ??= Date.now();
  })).observe(document.body, { childList: true, subtree: true });
}"""
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def script(call):
    """Replies of about 300 words, which end a quarter of a second apart."""
    seat, fields = seat_of(call), samples.fields_for(call)
    if seat not in ROLES:
        return Turn(fields=fields)
    text = f"{call.marker} " + "\n\n".join([samples.OPENINGS[samples.PRINCIPAL]["text"]] * 6)
    return Turn(delay=1 + ROLES.index(seat) / 4, fields=fields | {"text": text})


async def measure_page(chamber):
    """Milliseconds, by name. A reply's time runs from the model's last byte, so it includes worker and Temporal."""
    chamber.models.script = script
    council = await chamber.start(seats=ROLES, budget=100)
    await council.wait()
    try:
        async with chromium() as browser:
            page = await browser.new_page(viewport=DESKTOP)
            await page.goto(await local.link(chamber.settings, council.id))
            await page.evaluate(NOTE_ARRIVALS)
            await council.reply("go")
            record = await council.wait()
            await expect(page.locator(".reply")).to_have_count(len(record.turns))
            await page.evaluate(PAINTED)
            shown, epoch = await page.evaluate("shown"), time.time() - time.monotonic()
            ended = {call.marker: (epoch + call.ended) * 1000 for call in chamber.models.calls}
            lags = [shown[f"turn-{n}"] - ended[re.match(r"\w+", turn.text)[0]] for n, turn in enumerate(record.turns)]
            await council.reply("save")
            await council.result()

            local.stop(chamber.settings)  # a new server, which has rendered none of it yet
            opens = []
            for _ in range(OPENINGS):
                link = await local.link(chamber.settings, council.id)
                fresh = await browser.new_page(viewport=DESKTOP)
                await fresh.goto(link)
                opens.append(await fresh.evaluate(PAINTED))
                assert await fresh.locator(".reply").count() == len(record.turns)
                await fresh.close()
    finally:
        local.stop(chamber.settings)
    return {
        "reply on the page, median": median(lags),
        "reply on the page, slowest": max(lags),
        "16-seat council opens, median": median(opens),
        "16-seat council opens, slowest": max(opens),
    }


async def run_alone(folder):
    temporal, models = TemporalServer(folder / "temporal").start(), StandIn(script)
    try:
        with pytest.MonkeyPatch.context() as patch:
            async with Chamber(temporal, models, folder, patch) as chamber:
                return await measure_page(chamber)
    finally:
        models.shutdown()
        temporal.stop()


if __name__ == "__main__":
    if not CHROMIUM:
        sys.exit("This benchmark needs chromium on PATH.")
    with TemporaryDirectory() as scratch:
        figures = asyncio.run(run_alone(Path(scratch)))
    for name, value in figures.items():
        print(f"{name}: {value:.0f} ms" + (f" (limit {LIMITS_MS[name]})" if name in LIMITS_MS else ""))
