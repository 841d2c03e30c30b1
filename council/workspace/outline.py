"""A tree in few lines: names, and no content."""

from collections import deque
from collections.abc import Iterable

_NAMES_A_LINE, _MOST_LINES, _MOST_CHARACTERS = 24, 120, 8000


def outline(paths: Iterable[str]) -> str:
    """A line a folder. The shallow ones claim the room first, and a last line counts those left out."""
    files: dict[str, list[str]] = {}
    for path in sorted(paths):
        folder, slash, name = path.rpartition("/")
        files.setdefault(folder + slash, []).append(name)
    totals: dict[str, int] = {}
    children: dict[str, list[str]] = {}
    for folder, names in files.items():
        parent = None
        for above in folders_of(folder):
            if above not in totals and parent is not None:
                children.setdefault(parent, []).append(above)
            totals[above] = totals.get(above, 0) + len(names)
            parent = above

    shown: dict[str, str] = {}
    waiting, left_out, room = deque([""] if files else []), 0, _MOST_CHARACTERS
    while waiting:
        folder = waiting.popleft()
        below = children.get(folder, [])
        waiting.extend(sorted(below, key=lambda child: -totals[child]))
        names = files.get(folder, [])
        if not names and len(below) == 1:
            continue  # its one child says it all
        line = f"{folder or './'} ({totals[folder]:,} {'file' if totals[folder] == 1 else 'files'})"
        if names:
            most = _NAMES_A_LINE * (2 if not folder else 1) if len(totals) < 40 or not folder else 6
            more = [f"and {len(names) - most:,} more"] if len(names) > most else []
            line += ": " + ", ".join(names[:most] + more)
        if len(shown) < _MOST_LINES and len(line) < room:
            shown[folder] = line
            room -= len(line) + 1
        else:
            left_out += 1
    rest = [f"… and {left_out:,} more folders"] if left_out else []
    return "\n".join([shown[folder] for folder in sorted(shown)] + rest)


def folders_of(path: str) -> list[str]:
    """The folders that hold a path, from the root down: "", "a/" and "a/b/" for "a/b/c"."""
    folders = [""]
    for part in path.split("/")[:-1]:
        folders.append(f"{folders[-1]}{part}/")
    return folders
