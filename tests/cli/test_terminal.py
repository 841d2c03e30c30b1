"""What a person sees and types."""

import asyncio
import io
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from rich.cells import cell_len
from rich.console import Console

from chamber import task_of
from council.cli.live import LiveView
from council.cli.prose import Prose
from council.client import Health, Retry
from council.domain import record as records
from council.domain.card import Seat
from council.domain.cost import Cost
from council.render.markdown import block, table
from standin import Turn

TRICKS = "\x1b[2J\x1b]0;title\x07\x9b31m [red]x[/red] &#x202e;&#27; :smile: List<T> [a](https://example.com/b)"


def shown(renderable):
    console = Console(file=io.StringIO(), width=80, force_terminal=True, color_system=None)
    console.print(renderable)
    return console.file.getvalue()


def test_sixteen_seats_fit_one_screen_and_line_up_in_any_script():
    now = datetime.now(UTC)
    roles = ["accessibility-specialist", "数据库管理员", "a viewpoint with a very long name " * 3, TRICKS]
    roles += [f"seat-{number}" for number in range(12)]
    record = records.Record(id="a", started=now, seats=[Seat(role=role, model="openai:m") for role in roles], cap=10)
    record.pending = [
        records.Pending(step=f"{r} · openings", seat=r, since=now - timedelta(seconds=75)) for r in roles[:4]
    ]
    cost = Cost(input_tokens=12_000, output_tokens=300)
    record.turns = [
        records.Turn(seat="seat-0", phase="openings", round=1, model="m", text="", stance="BLOCK", cost=cost)
    ]
    record.seats[-1].state, record.seats[-1].reason = "missing", "OpenAI rejected the key"
    retry = Retry(step=record.pending[0].step, attempt=2, cause="Anthropic is overloaded. " * 9)
    screen = shown(LiveView(record, Health(retries=[retry]), now))
    lines = screen.splitlines()
    assert len(lines) <= 20
    assert max(map(cell_len, lines)) <= 80
    assert len({cell_len(line.partition("1:15")[0]) for line in lines[2:6]}) == 1
    for text in ("accessibility-specialist", "try 2: Anthropic is overloaded", "12.3k tok BLOCK", "rejected the key"):
        assert text in screen
    assert "\x1b" not in screen


def test_a_models_words_stay_words():
    screen = shown(Prose(block(TRICKS)))
    assert not {"\x1b", "\x07", "\x9b", "\u202e"} & set(screen)
    for text in ("[red]x[/red]", ":smile:", "List<T>", "https://example.com/b"):
        assert text in screen


@pytest.mark.parametrize("columns", [3, 6])
def test_a_wide_table_breaks_no_name(columns):
    row = ["accessibility-specialist", "anthropic:claude-sonnet-5-6", *["It changed its mind. " * 4] * (columns - 2)]
    screen = shown(Prose(table([f"Heading{number}" for number in range(columns)], [row])))
    assert row[0] in screen
    assert row[1] in screen
    assert screen.count("changed") == 4 * (columns - 2)


class Pane:
    """A terminal, on a tmux server of the test's own."""

    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.socket.name, *arguments]
        return subprocess.run(command, cwd=self.socket.parent, capture_output=True, text=True).stdout

    def council(self, *arguments, piped=""):
        command = shlex.join([sys.executable, "-m", "council.cli", *arguments])
        self.enter(f"clear; {piped and f'echo {piped} |'} {command}; echo exit=$?")

    def enter(self, text):
        self.tmux("send-keys", "-l", text)
        self.tmux("send-keys", "Enter")

    async def shows(self, text, *, prompt=False):
        deadline = time.monotonic() + 40
        while time.monotonic() < deadline:
            screen = self.tmux("capture-pane", "-p", "-J", "-S", "-").rstrip()
            if text in screen and (not prompt or screen.endswith("\n>")):
                return screen
            await asyncio.sleep(0.05)
        raise AssertionError(f"{text!r} never appeared:\n{screen}")


@pytest.fixture
def pane(chamber):
    pane = Pane(chamber.folder / "tmux")
    pane.tmux("new-session", "-d", "-x", "80", "-y", "30", "-c", str(chamber.cwd), "sh")
    yield pane
    pane.tmux("kill-server")


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
async def test_gates_are_prompts_and_ctrl_c_asks_whether_to_detach_or_halt(pane, chamber, models):
    release = threading.Event()
    models.script = lambda call: ("statement" not in task_of(call) or release.wait(120)) and Turn()
    pane.council(
        "board", "Should I open a bakery?", "--id", "bakery", "--seats", "munger,bezos", "-f", "-", piped="Rent"
    )
    await pane.shows("2 swap X for Y", prompt=True)
    pane.enter("og")
    await pane.shows("is not a reply", prompt=True)
    pane.enter("1")
    await pane.shows("empty line", prompt=True)
    for line in ("我有一些积蓄", "and a lease.", ""):
        pane.enter(line)

    council = await chamber.councils.get("bakery")
    record = await council.wait(lambda r: r.gate and sum(each.kind == "answered" for each in r.conversation) == 2)
    assert "我有一些积蓄\nand a lease." in [remark.text for remark in record.conversation]
    await pane.shows(record.gate.text.splitlines()[-1], prompt=True)
    while not record.pending or "statement" not in record.pending[0].step:
        if record.gate:
            await council.reply("skip")
        record = await council.wait(lambda r: r.gate or any("statement" in call.step for call in r.pending))
    await pane.shows("closed from elsewhere")

    await pane.shows("Ctrl-C: detach or halt")
    pane.tmux("send-keys", "C-c")
    await pane.shows("1 detach", prompt=True)
    pane.enter("1")
    assert "council attach bakery" in await pane.shows("exit=3")

    pane.tmux("new-window", f"{shlex.quote(sys.executable)} -m council.cli attach bakery")
    await pane.shows("Ctrl-C: detach or halt")
    pane.tmux("kill-window")
    pane.council("attach", "bakery")
    await pane.shows("Ctrl-C: detach or halt")
    assert (await council.record()).status == "running", "a closed terminal only detaches"
    pane.tmux("send-keys", "C-c")
    await pane.shows("2 halt", prompt=True)
    pane.enter("halt")
    assert "council resume bakery" in await pane.shows("exit=4")
    release.set()
