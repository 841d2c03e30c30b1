"""Run by the Python that has the wheel: checks that it is whole, and holds a council with its command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import council
from standin import StandIn, Turn

checkout, package = Path(sys.argv[1]), Path(council.__file__).parent
assert not package.is_relative_to(checkout), package
tracked = subprocess.check_output(["git", "ls-files"], cwd=checkout / "council", text=True).splitlines()
assert not (missing := [name for name in tracked if not (package / name).is_file()]), f"The wheel lacks {missing}"

models = StandIn(lambda call: Turn())
kept = ("PATH", "HOME", "COUNCIL_HOME", "COUNCIL_LOGS")
env = {name: os.environ[name] for name in kept} | {"XDG_CONFIG_HOME": os.environ["COUNCIL_HOME"]} | models.env
command = [Path(sys.executable).with_name("council"), "Should the job queue move to Postgres?", "--yes", "--json"]
done = subprocess.run(command, env=env, stdout=subprocess.PIPE, timeout=300)
assert done.returncode == 0, done.stdout
record = json.loads(done.stdout)
assert (record["status"], record["incomplete"]) == ("concluded", None), record["reason"]
assert record["turns"] and Path(record["log_path"]).read_text() == record["log"]
assert not [call.refusal for call in models.calls if call.refusal]
# The other doors import lazily, so a dependency that the wheel forgot would show only now.
subprocess.run([sys.executable, "-c", "import council.mcp.server, council.web.serve"], env=env, check=True)
print(f"The wheel has all {len(tracked)} files, and held a council of {len(models.calls)} calls.")
