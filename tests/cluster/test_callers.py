"""The examples of callers, run as a user runs them."""

import json
import os
import sys

from machines import ROOT, run
from standin import Turn

EXAMPLES = ROOT / "examples/callers"
DIFF = "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-total = price * count\n+total = price + count\n"
FINDING = {"title": "The total adds", "priority": "P1", "path": "cart.py", "line": 1, "quote": "total = price + count"}


async def test_the_script_prints_confirmed_findings_and_fails(chamber):
    chamber.models.script = lambda call: Turn(fields=FINDING, prefer=("confirmed",))
    code, out, err = await run(sys.executable, EXAMPLES / "script.py", given=DIFF)
    assert code == 1 and "answered: " in err, err
    assert out.startswith("P1 cart.py:1: The total adds\nfail, $")


async def test_another_workflow_gets_the_record_of_its_child_with_nothing_of_ours(chamber):
    example = EXAMPLES / "child_workflow.py"
    assert "import council" not in example.read_text() and "from council" not in example.read_text()
    chamber.models.script = lambda call: Turn(fields=FINDING, prefer=("confirmed",))
    code, out, err = await run(sys.executable, example, given=DIFF)
    assert (code, out) == (0, "hold: The total adds\n"), err
    chamber.models.script = lambda call: Turn(fields={"findings": []})
    code, out, err = await run(sys.executable, example, given=DIFF)
    assert (code, out) == (0, "ship\n"), err


async def test_the_temporal_cli_alone_takes_a_council_through_its_gates(chamber, path_with_temporal):
    env = os.environ | {"PATH": path_with_temporal}
    code, out, err = await run("sh", EXAMPLES / "temporal_cli.sh", "by-cli", env=env)
    assert code == 0, err
    record = json.loads(out)["result"]
    assert (record["id"], record["status"]) == ("by-cli", "concluded")
    assert all("We already run Postgres." in call.prompt for call in chamber.calls("your position"))
    assert len(chamber.calls("your position")) >= 3
