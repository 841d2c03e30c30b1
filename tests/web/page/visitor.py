"""Someone at the page in a real Chromium. Whatever the browser complains of is kept."""

import asyncio
import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from council.web.page import tickets

# The headless shell is the same engine with no window around it, and takes a third of the CPU.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, PROGRAMS)), None)
DESKTOP, PHONE = {"width": 1440, "height": 1000}, {"width": 375, "height": 800}
expect.set_options(timeout=30_000)


@asynccontextmanager
async def chromium():
    async with async_playwright() as playwright:
        options = ["--disable-background-networking", "--disable-gpu", "--disable-software-rasterizer"]
        yield await playwright.chromium.launch(executable_path=CHROMIUM, args=options)


class Visitor:
    def __init__(self, page, url):
        self.page, self.url, self.complaints, self.requested = page, url, [], []
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", lambda line: "Content Security" in line.text and self.complaints.append(line.text))
        page.on("request", lambda request: self.requested.append(request.url))

    async def enter(self, home):
        await self.page.goto(f"{self.url}/enter?ticket={tickets.issue(home)}&next=/new")

    async def watch(self, council):
        await self.page.goto(f"{self.url}/councils/{council.id}")

    async def press(self, name):
        await self.page.get_by_role("button", name=name, exact=True).click()

    async def type(self, label, text):
        await self.page.get_by_label(label).first.fill(text)

    async def sees(self, selector, text):
        await expect(self.page.locator(selector).filter(has_text=text).first).to_be_visible()

    async def at_gate(self, id):
        await expect(self.page.locator("#gate")).to_have_attribute("data-gate", id)

    async def at_status(self, status):
        await expect(self.page.locator("#live")).to_have_attribute("data-status", status)

    @property
    def council_id(self):
        return self.page.url.rpartition("/")[2].partition("#")[0]


class Relay:
    """Stands between the browser and the service on loopback, so that a test can cut the line or move it."""

    def __init__(self, url):
        self.target, self._writers = url, set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._carry, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def cut(self):
        self.target = None
        for writer in self._writers:
            writer.transport.abort()

    async def _carry(self, reader, writer):
        async def copy(source, sink):
            while data := await source.read(65536):
                sink.write(data)
            sink.close()

        if self.target is None:
            return writer.close()
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(self.target.rpartition(":")[2]))
        self._writers |= {writer, far_writer}
        return await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer), return_exceptions=True)
