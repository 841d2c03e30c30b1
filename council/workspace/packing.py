"""Gathers what a council may see into the draft of a snapshot."""

import json
import posixpath
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

from council.domain.errors import BadInput, suggestion
from council.domain.formats import FormatSpec
from council.domain.names import DISMISSED_FILE
from council.domain.pack import Pack, Source
from council.domain.request import Request
from council.workspace import decision_records
from council.workspace.attributes import ATTRIBUTES_FILE
from council.workspace.git import INDEX, Repository
from council.workspace.named import NamedFiles
from council.workspace.project_settings import SETTINGS_FILE, ProjectSettings, project_settings, settings_of
from council.workspace.relevance import topic_of
from council.workspace.roles import home_role_files, read_roles, role_files_in
from council.workspace.rules import RULE_NAMES, FetchedFiles, add_rules, rule_files
from council.workspace.screen import Screen, normal, printable_path
from council.workspace.secrets import mask
from council.workspace.snapshot import Draft
from council.workspace.trees import Checkout, Revision, Tarball, WholeTree

MARKED = "marked.json"
"""An audit's attachment: the files that `.gitattributes` marks as generated or vendored."""
_COMMITS = 20


def gather(
    request: Request,
    spec: FormatSpec,
    *,
    cwd: Path,
    files: Sequence[str],
    home: Path,
    stdin: bytes | None = None,
    rules_revision: str | None = None,
    tree_revision: str | None = None,
    touched: Sequence[str] = (),
    artifact: str | None = None,
    as_it_was: bool = False,
) -> Draft:
    """From a user's machine. A revision of None is the working tree, and ":" the index.

    `as_it_was`: nothing after `tree_revision` is told. Today's settings hold all the same, since they say what may be
    sent and spent.
    """
    repository = Repository.find(cwd)
    checkout = Checkout(repository) if repository else None
    rules = Revision(repository, rules_revision) if repository and rules_revision else checkout
    in_force = checkout if as_it_was else rules
    draft = _begin(request, rules.read if rules else lambda _: None, settings_of(in_force) if in_force else None)
    pack = draft.pack
    if as_it_was:
        pack.as_it_was, pack.budget = True, None  # a case's cap is its share of the backtest's
        # Every case gets the whole council, and the instructions of its own day.
        then = project_settings(rules.read).review if rules else draft.policy
        draft.policy = draft.policy.model_copy(
            update={"quick": None, "instructions": then.instructions, "paths": then.paths}
        )

    named = NamedFiles(pack, draft.screen, checkout)
    named.add_all(files, cwd, stdin, artifact=artifact)
    for file in request.files:
        named.add_inline(file, as_source=file.path == request.artifact)

    own_roles = role_files_in(rules, draft.screen) if rules else {}
    pack.roles, pack.warnings = read_roles(home_role_files(home) | own_roles)

    if not (repository and checkout and rules):
        if request.scope:
            raise BadInput(f"--scope names folders of a git repository, and {cwd} is in none. Use -f instead.")
        return draft
    pack.project, pack.branch = request.project or repository.project, None if as_it_was else repository.branch
    if spec.reads_project and not request.no_repo:
        tree = Revision(repository, tree_revision) if tree_revision else checkout
        _add_code_and_rules(draft, request, spec, tree, rules, touched)
        _add_history(pack, repository, tree_revision if tree_revision and tree_revision != INDEX else "HEAD")
        decision_records.add_from_tree(draft, rules, topic_of(request, [*touched, *(file.path for file in pack.files)]))
    return draft


def gather_default_branch(request: Request, spec: FormatSpec, tree: Tarball) -> Draft:
    """From a tarball, as `gather` does from a checkout. Its file must stay until the snapshot is written."""
    draft = _begin(request, tree.read, settings_of(tree))
    _add_inline(draft, request)
    draft.pack.roles, draft.pack.warnings = read_roles(role_files_in(tree, draft.screen))
    _add_code_and_rules(draft, request, spec, tree, tree)
    decision_records.add_from_tree(draft, tree, topic_of(request, ()))
    return draft


def gather_inline(request: Request, spec: FormatSpec) -> Draft:
    """From a request alone. No file is read."""
    draft = _begin(request, lambda _: None)
    _add_inline(draft, request, as_source=spec.reads == "tree")
    if spec.reads == "tree":  # with no repository, the files that were sent are the tree, and not the brief
        names = [normal(f"/{source.label}".replace("..", "")).lstrip("/") for source in draft.pack.sources]
        draft.tree = list(dict(zip(names, (source.text for source in draft.pack.sources), strict=True)).items())
        draft.pack.sources, draft.is_tree_uploaded = [], True
        draft.pack.withheld += [file for file in draft.pack.files if file.state != "sent"]
    return draft


def gather_archive(request: Request, spec: FormatSpec, head: Tarball | None, base_files: Mapping[str, bytes]) -> Draft:
    """From a tarball of a pull request's head, which must stay until the snapshot is written."""
    draft = _begin(request, base_files.get)
    _add_inline(draft, request)
    draft.pack.roles, draft.pack.warnings = read_roles(role_files_in(FetchedFiles(base_files), draft.screen))
    if head and spec.reads_project and not request.no_repo:
        _check_paths(request.scope, [*head.paths, *head.lacking])
        draft.tree = head.texts(draft.screen)
        add_rules(draft, FetchedFiles(base_files), rule_files(base_files, for_review=True))
        decision_records.add_from_files(draft, base_files, topic_of(request, ()))
    return draft


def rule_paths(touched: Iterable[str]) -> list[str]:
    """What `gather_archive` wants of the base revision, the most important first. Most will not exist."""
    rules = rule_files(touched, for_review=True)
    attributes = dict.fromkeys(posixpath.join(posixpath.dirname(path), ATTRIBUTES_FILE) for path in rules)
    return [SETTINGS_FILE, DISMISSED_FILE, *sorted([*rules, *attributes], key=lambda path: path.count("/"))]


def _begin(request: Request, read: Callable[[str], bytes | None], settings: ProjectSettings | None = None) -> Draft:
    settings = settings or project_settings(read)
    pack = Pack(
        project=request.project, **settings.model_dump(include={"language", "budget", "monthly_budget", "seats"})
    )
    draft = Draft(pack, screen=Screen(request.scope, settings.exclude, read), policy=settings.review)
    if (dismissed := read(DISMISSED_FILE)) is not None:
        draft.attachments["dismissed.toml"] = dismissed
    return draft


def _add_inline(draft: Draft, request: Request, *, as_source: bool = False) -> None:
    named = NamedFiles(draft.pack, draft.screen)
    for file in request.files:
        named.add_inline(file, as_source=as_source or file.path == request.artifact)


def _add_code_and_rules(
    draft: Draft, request: Request, spec: FormatSpec, tree: WholeTree, rules: WholeTree, touched: Sequence[str] = ()
) -> None:
    covered = _check_paths([*request.scope, *(() if spec.reads == "change" else request.paths)], tree.paths)
    if spec.reads == "tree":
        draft.attachments[MARKED] = json.dumps(sorted(filter(draft.screen.marks, tree.paths))).encode()
    draft.tree = tree.texts(draft.screen)
    below = [path for path in rules.paths if path.endswith(RULE_NAMES) and path.startswith(covered)]
    about = [*touched, *covered, *below, *(file.path for file in draft.pack.files if file.state == "sent")]
    add_rules(draft, rules, rule_files(about, for_review=spec.reads in ("change", "tree")))


def _check_paths(wanted: Sequence[str], paths: Collection[str]) -> tuple[str, ...]:
    """Each as a prefix. A mistyped one would otherwise leave the seats with nothing to read, in silence."""
    prefixes = tuple(f"{normal(name)}/" if normal(name) else "" for name in wanted)
    for name, prefix in zip(wanted, prefixes, strict=True):
        if prefix and not any(f"{path}/".startswith(prefix) for path in paths):
            folders = {posixpath.dirname(path) for path in paths}
            raise BadInput(
                f"`{printable_path(name)}` holds no file that git tracks or would track. "
                f"Name a folder or file of this repository.{suggestion(name, sorted(folders)[:5000])}"
            )
    return prefixes


def _add_history(pack: Pack, repository: Repository, revision: str) -> None:
    if subjects := repository.subjects(_COMMITS, revision):
        text = "\n".join(mask(subject)[:300] for subject in subjects)
        pack.sources.append(Source(kind="commits", label="git log", text=text))
    if began := repository.first_commit_time():
        pack.age_days = max(0, int(time.time() - began) // 86400)
