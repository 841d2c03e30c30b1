"""A `bd` command, written from beads' documentation, that keeps its state in `.beads/fake.json`.

beads = FakeBeads(repo.root, tmp_path / "bin")     # put `beads.path` in PATH
beads.set(fail={"create": "database is locked"})   # or hang_after="create", envelope=True
"""

import argparse
import json
import os
import shlex
import sys
import time
from pathlib import Path

STATE = Path(".beads/fake.json")


class FakeBeads:
    def __init__(self, root, bin_folder):
        self._file = root / STATE
        self._file.parent.mkdir(parents=True, exist_ok=True)
        save(self._file, {"issues": [], "memories": {}, "calls": [], "fail": {}, "hang_after": None, "envelope": False})
        bin_folder.mkdir(exist_ok=True)
        (bin_folder / "bd").write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", __file__])} "$@"\n')
        (bin_folder / "bd").chmod(0o755)
        self.path = f"{bin_folder}{os.pathsep}{os.environ['PATH']}"

    @property
    def state(self):
        return json.loads(self._file.read_text())

    @property
    def issues(self):
        return self.state["issues"]

    def set(self, **changes):
        save(self._file, self.state | changes)

    def add(self, title, **fields):
        state = self.state
        issue = create(state, title, **fields)
        save(self._file, state)
        return issue["id"]


def save(file, state):
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(state))
    draft.replace(file)


def create(state, title, **fields):
    issue = {"id": f"shop-a{len(state['issues']) + 1}", "title": title, "status": "open", "priority": 2}
    state["issues"].append(issue | {"labels": [], "comments": []} | fields)
    return state["issues"][-1]


def arguments():
    parser = argparse.ArgumentParser(prog="bd", allow_abbrev=False)
    parser.add_argument("command", choices=["create", "list", "show", "ready", "memories", "comments"])
    parser.add_argument("words", nargs="*")
    parser.add_argument("--json", action="store_true", required=True)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--type", "-t", choices=["bug", "feature", "task", "epic", "chore"], default="task")
    parser.add_argument("--priority", "-p", type=int, choices=range(5), default=2)
    parser.add_argument("--limit", type=int, default=50)
    for name in ("--title", "--body-file", "--labels", "--label", "--file"):
        parser.add_argument(name)
    return parser.parse_args()


def answer(state, args):
    def matching(words):
        # An id may be given in part.
        if found := [issue for word in words for issue in state["issues"] if issue["id"].startswith(word)]:
            return found
        raise LookupError("no issues found matching the provided IDs")

    if args.command in state["fail"]:
        raise LookupError(state["fail"][args.command])
    match args.command, args.words:
        case "create", []:
            if not 0 < len(args.title.encode()) <= 500:
                raise LookupError("title must be 500 characters or less")
            body = sys.stdin.buffer.read().decode() if args.body_file == "-" else ""
            fields = {"issue_type": args.type, "priority": args.priority, "labels": args.labels.split(",")}
            return create(state, args.title, description=body, **fields)
        case "list" | "ready", []:
            issues = [issue for issue in state["issues"] if args.all or issue["status"] == "open"]
            return [issue for issue in issues if args.label in (None, *issue["labels"])][: args.limit or None]
        case "show", words:
            return matching(words)
        case "memories", []:
            return state["memories"] | ({} if state["envelope"] else {"schema_version": 1})
        case "comments", ["add", word]:
            comments = matching([word])[0]["comments"]
            comments.append({"id": len(comments) + 1, "text": Path(args.file).read_text(encoding="utf-8")})
            return comments[-1]
        case "comments", [word]:
            return matching([word])[0]["comments"]
    raise LookupError("unexpected arguments")


def main():
    args = arguments()
    if not STATE.exists():
        sys.exit("Error: no beads database found")
    state = json.loads(STATE.read_text())
    state["calls"].append({"args": sys.argv[1:], "variables": sorted(os.environ), "pid": os.getpid()})
    try:
        data, failure = answer(state, args), None
    except LookupError as error:
        data, failure = {"error": str(error)}, f"Error: {error}"
    save(STATE, state)
    if state["hang_after"] == args.command:
        time.sleep(120)
    print(json.dumps({"schema_version": 1, "data": data} if state["envelope"] else data))
    sys.exit(failure)


if __name__ == "__main__":
    main()
