"""Real git repositories for tests."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_PARAMETERS": "'maintenance.auto=false'",  # or each commit starts a second process
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


def write(root, files):
    """Writes each path's text or bytes under `root`. None deletes the file."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)


@dataclass
class Repo:
    root: Path

    def git(self, *args):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | _ENVIRONMENT
        done = subprocess.run(["git", *map(str, args)], cwd=self.root, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    def write(self, files):
        write(self.root, files)

    def commit(self, files=None, message="Change things"):
        """Commits `files` and all else that changed. Returns the commit's id."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "--quiet", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").strip()


def make_repo(root, files=None, *, origin=None):
    """A repository on `main`. It has one commit of `files`, or none without them."""
    root.mkdir(parents=True, exist_ok=True)
    repo = Repo(root.resolve())
    repo.git("init", "--quiet", "--initial-branch=main", "--template=")
    if origin:
        repo.git("remote", "add", "origin", origin)
    if files is not None:
        repo.commit(files, "Start the project")
    return repo
