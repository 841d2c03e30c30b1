"""What the fake code hosts share: a server on loopback in front of a real local repository, and its faults."""

import json
import os
import re
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

US = "council-bot"
"""Whom the token belongs to."""


@dataclass
class Call:
    method: str
    raw_path: str
    query: dict
    headers: dict
    body: dict | None
    to_api: bool
    at: float = field(default_factory=time.monotonic)
    status: int = 0

    @property
    def path(self):
        return unquote(self.raw_path)


@dataclass
class Reply:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    """`reply` is given instead of acting. Otherwise the call acts, `reached` is set, and the rest applies."""

    method: str
    path: str
    times: int
    reply: Reply | None = None
    drop: bool = False
    hold: bool = False
    reached: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)


@dataclass
class Note:
    id: int
    author: str
    body: str


@dataclass
class Thread:
    """On lines of the diff."""

    path: str
    line: int
    notes: list[Note]
    start_line: int | None = None
    removed: bool = False
    resolved: bool = False

    @property
    def body(self):
        return self.notes[0].body


@dataclass
class Delivery:
    name: str
    payload: dict


def error(status, message, headers=None, **more):
    return Reply(status, {"message": message, "status": str(status), **more}, headers or {})


class FakeHost:
    """Threads, notes and labels are those of pull request 1."""

    _ids = count(100)
    """Shared, since workflows are named after comments and tests share a server."""

    def __init__(self, root, repository, token, host):
        self.root, self.repository, self.token, self.host = root, repository, token, host
        self.pulls, self.statuses, self.calls = {}, [], []
        self.threads, self.notes, self.labelled = [], [], []
        self.access = {"author": "write", "lead": "write", "reader": "read", US: "write"}
        self.page_size = 100
        self.most_listed_files = 3000
        self.most_patch_bytes = 1_000_000
        self._clock = (datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=n) for n in count())
        self._faults, self._lock = [], threading.RLock()
        self._api, self._downloads = self._server(True), self._server(False)
        self.origin = f"http://127.0.0.1:{self._api.server_port}"
        self._changes = cache(self._list_changes)
        self._git_once = cache(self._run_git)

    def __enter__(self):
        for server in (self._api, self._downloads):
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for fault in self._faults:
            fault.release.set()
        for server in (self._api, self._downloads):
            server.shutdown()
            server.server_close()

    def fail(self, method, path, reply=None, *, times=1, drop=False, hold=False):
        """Disturbs the next calls whose path holds `path`. `hold` blocks the answer until `release` is set."""
        self._faults.append(fault := Fault(method, path, times, reply, drop, hold))
        return fault

    def add_label(self, label, by):
        self.labelled.append((label, by))

    def add_note(self, author, body, thread=None):
        (thread.notes if thread else self.notes).append(note := Note(next(self._ids), author, body))
        return note

    def our_texts(self):
        """All comments that were written with the token."""
        notes = [*self.notes, *(note for thread in self.threads for note in thread.notes)]
        return [note.body for note in sorted(notes, key=lambda note: note.id) if note.author == US]

    def _server(self, to_api):
        host = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                url, data = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                query = dict(parse_qsl(url.query))
                reply = host._serve(Call(self.command, url.path, query, headers, json.loads(data or "null"), to_api))
                if reply is None:
                    return
                body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in (reply.headers | {"content-length": len(body)}).items():
                    self.send_header(name, value)
                with suppress(ConnectionError):  # a caller that was killed while it was held
                    self.end_headers()
                    self.wfile.write(body * (self.command != "HEAD"))

            do_GET = do_HEAD = do_POST = do_PATCH = do_PUT = serve

            def log_message(self, *_):
                pass

        return ThreadingHTTPServer(("127.0.0.1", 0), Handler)

    def _serve(self, call):
        with self._lock:
            self.calls.append(call)
            fault = next(
                (f for f in self._faults if f.times and f.method in ("", call.method) and f.path in call.path), None
            )
            reply = (fault and fault.reply) or self._route(call)
            call.status = reply.status
            if fault is None:
                return reply
            fault.times -= 1
        fault.reached.set()
        if fault.hold:
            fault.release.wait(120)
        return None if fault.drop else reply

    def _dispatch(self, call, asked, routes):
        for pattern, answer in routes.items():
            if found := re.fullmatch(pattern, f"{call.method} {asked}"):
                with suppress(KeyError, subprocess.CalledProcessError):
                    return answer(call, *map(unquote, found.groups()))
        return error(404, "Not Found")

    def _page(self, call, entries):
        page, size = int(call.query.get("page", 1)), min(int(call.query.get("per_page", 30)), self.page_size)
        link = f'<{self.origin}{call.raw_path}?{urlencode(call.query | {"page": page + 1})}>; rel="next"'
        return Reply(
            200, entries[(page - 1) * size : page * size], {"link": link} if page * size < len(entries) else {}
        )

    def _commits(self, number):
        """The base and the head. Branches are resolved at each call, so a commit to one is a push."""
        return self._git("rev-parse", self.pulls[number]["base"], self.pulls[number]["head"]).decode().split()

    def _list_changes(self, span):
        """Each file's status letter and its one or two names."""
        fields = iter(self._git("diff", "-M", "--name-status", "-z", span).decode().split("\0")[:-1])
        return [(status[0], [next(fields) for _ in range(1 + (status[0] == "R"))]) for status in fields]

    def _file_diff(self, span, names):
        """The whole diff of one file, and its hunks alone."""
        diff = self._git("diff", "-M", "--full-index", span, "--", *names).decode(errors="replace")
        return diff, "".join(diff.partition("\n@@")[1:]).strip("\n")

    def _hunks(self, span, path):
        """For each hunk of a file, the old and new number of each line that it shows."""
        names = next((names for _, names in self._changes(span) if names[-1] == path), None)
        hunks = []
        for row in self._file_diff(span, names)[1].split("\n") if names else ():
            if found := re.match(r"@@ -(\d+)\S* \+(\d+)", row):
                old, new = count(int(found[1])), count(int(found[2]))
                hunks.append([])
            elif row[:1] in (" ", "+", "-"):
                hunks[-1].append((None if row[0] == "+" else next(old), None if row[0] == "-" else next(new)))
        return hunks

    def _entries(self, revision, recursive):
        listing = self._git("ls-tree", "-z", *["-r", "-t"] * recursive, revision).decode()
        return [{"type": kind, "path": path} for kind, path in re.findall(r"\d+ (\w+) \w+\t([^\0]+)", listing)]

    def _archive(self, commit):
        return Reply(200, self._git("archive", "--format=tar.gz", f"--prefix=top-{commit[:7]}/", commit))

    def _has(self, commit):
        with suppress(subprocess.CalledProcessError):
            return self._git("cat-file", "-t", commit) == b"commit\n"
        return False

    def _git(self, *args):
        """What git has said of a commit's id stays true, so it is asked once."""
        return (self._git_once if re.search("[0-9a-f]{40}", " ".join(args)) else self._run_git)(*args)

    def _run_git(self, *args):
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_LITERAL_PATHSPECS": "1"}
        return subprocess.run(["git", *args], cwd=self.root, env=environment, capture_output=True, check=True).stdout
