"""A format is one folder. `poll/` is added to a copy of the package, with the lines that docs/extending.md names."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import council

HERE = Path(__file__).parent
MINUTES = """class PollMinutes(Minutes):
    format: Literal["poll"] = "poll"
    surprise: str = ""

"""
COMMAND = """async def poll(request: Question, /, *, common: Common = None, how: How = None) -> int:
    return await convene(common, how, format="poll", question=request)

"""
OUTSIDE_THE_FOLDER = [
    ("domain/request.py", '\nFormat = Literal["design", ', '\nFormat = Literal["design", "poll", '),
    ("domain/minutes.py", "AnyMinutes = Annotated[\n", f"{MINUTES}AnyMinutes = Annotated[\n    PollMinutes |"),
    ("cli/commands.py", '"starting": {\n', '"starting": {\n        "poll": "Each viewpoint answers once.",\n'),
    ("cli/starting.py", "async def board(", f"{COMMAND}async def board("),
]
A_USER = """
import asyncio, contextlib, io, json, pathlib, pytest
from chamber import Chamber, answer
from council.cli.app import run
from council.web.page.export import render_html
from standin import StandIn, Turn

async def main():
    models = StandIn(lambda call: Turn(fields={"decision": "Charge nine.", "surprise": "The seller would go lower."}))
    async with Chamber(None, models, pathlib.Path.cwd(), pytest.MonkeyPatch()) as chamber:
        with contextlib.redirect_stdout(io.StringIO()):
            await asyncio.to_thread(run, ["poll", "What should it cost?", "--id", "price", "--detach"])
        council = await chamber.councils.get("price")
        card = (await council.wait()).gate.text
        await answer(council, "go")
        record = await answer(council, "save")
    print(json.dumps({"card": card, "page": render_html(record), "record": record.model_dump(mode="json")}))

asyncio.run(main())
"""


def test_a_format_in_one_new_folder_runs_from_the_card_to_the_log_and_the_page(tmp_path):
    package = shutil.copytree(Path(council.__file__).parent, tmp_path / "installed/council")
    shutil.copytree(HERE / "poll", package / "formats/poll")
    for name, before, after in OUTSIDE_THE_FOLDER:
        source = (package / name).read_text()
        assert source.count(before) == 1, f"{name} has changed. Correct this test and docs/extending.md."
        (package / name).write_text(source.replace(before, after))

    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(package.parent), str(HERE.parent)])}
    done = subprocess.run([sys.executable, "-c", A_USER], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    card, page, record = json.loads(done.stdout).values()

    assert all(words in card for words in ("buyer", "seller", "one blind poll"))
    assert (record["format"], record["status"]) == ("poll", "concluded")
    assert sorted(turn["seat"] for turn in record["turns"]) == ["buyer", "seller"]
    log = Path(record["log_path"]).read_text()
    assert all(words in shown for words in ("Charge nine.", "The seller would go lower.") for shown in (log, page))
    assert "<h2>The surprise</h2>" in page
