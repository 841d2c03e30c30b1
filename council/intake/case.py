"""Draws up cards from a snapshot. The worker does it for a council, and a client for a dry run."""

import json
from dataclasses import dataclass
from functools import cached_property

from council.domain.card import Card
from council.domain.change import Change
from council.domain.cost import tokens_in
from council.domain.errors import BadInput
from council.domain.formats import FormatSpec, Subject
from council.domain.models import Catalog
from council.domain.narrowing import covers
from council.domain.pack import FileState
from council.domain.record import Record
from council.domain.request import Request
from council.domain.roles import Role
from council.domain.unread import is_unread
from council.findings.anchors import Code
from council.findings.parts import is_within
from council.formats import SPECS
from council.intake.policy import configured_members, policy_notices
from council.planning import estimates
from council.planning.drafting import card_by_rules
from council.planning.roster import Bench, Seating
from council.providers.catalog import catalog, describe
from council.providers.found import unused_keys
from council.render.brief import images_in_brief, left_out_of_brief, render_brief
from council.render.card import render_card
from council.settings import Settings
from council.workspace.file_kinds import is_named_as_source, why_not_source
from council.workspace.packing import MARKED
from council.workspace.roles import advisors, builtin_roles
from council.workspace.secrets import mask
from council.workspace.snapshot import Snapshot

CHANGE, EARLIER, PREVIOUS, READ, DISMISSED = (
    "change.json",
    "earlier.json",
    "previous.json",
    "read.json",
    "dismissed.toml",
)
"""A snapshot's attachments: what is reviewed, the council that is followed up, the last round of a review or an audit,
what that audit read, and the shared dismissals."""
LISTED_FILES = 2000
MARKED_AS_BULK = "marked as generated or vendored"
MOST_FILES = 8000
"""Listed in the record. Beyond that a diff's files are counted in its coverage only."""


@dataclass
class Case:
    """A request with its snapshot."""

    request: Request
    snapshot: Snapshot
    settings: Settings

    def __post_init__(self) -> None:
        if (policy := self.snapshot.pack.policy) and policy.members:
            members = configured_members(policy.members, catalog(self.settings))
            self.request = self.request.model_copy(update={"members": members})

    @property
    def spec(self) -> FormatSpec:
        return SPECS[self.request.format]

    @cached_property
    def change(self) -> Change | None:
        data = self.snapshot.attachment(CHANGE)
        return Change.model_validate_json(data) if data else None

    def code(self) -> Code:
        return Code(self.change, self.snapshot.read, self.snapshot.matching)

    @cached_property
    def earlier(self) -> Record | None:
        data = self.snapshot.attachment(EARLIER)
        return Record.model_validate_json(data) if data else None

    @property
    def change_key(self) -> str | None:
        """Names the ledger, within the project."""
        return {"change": self.request.change or self.snapshot.pack.branch, "tree": "(audit)"}.get(self.spec.reads)

    @cached_property
    def roles(self) -> dict[str, Role]:
        own = {role.name: role for role in self.snapshot.pack.roles}
        if self.spec.seats == "advisors":
            return advisors()
        return builtin_roles() | {n: r for n, r in own.items() if r.kind == "role" or self.spec.takes_any_role}

    @cached_property
    def covered(self) -> dict[str, int]:
        """The sizes of the files that an audit was pointed at."""
        folders = self.request.paths or ["."]
        return {p: size for p, size in self.snapshot.sizes.items() if any(is_within(p, each) for each in folders)}

    @cached_property
    def audited(self) -> dict[str, int]:
        return {path: size for path, size in self.covered.items() if size and not self._is_bulk(path)}

    @property
    def unreadable(self) -> list[str]:
        """The source files that an audit was pointed at, and that the snapshot could not take."""
        skipped = [f.path for f in self.snapshot.pack.withheld if f.state == "skipped" and is_named_as_source(f.path)]
        return [path for path in skipped if covers(self.request.paths, path) and not self._is_bulk(path)]

    @cached_property
    def _marked(self) -> set[str]:
        """Empty if the user pointed the audit at nothing else."""
        marked = set(json.loads(self.snapshot.attachment(MARKED) or "[]"))
        return set() if marked.issuperset(self.covered) else marked

    def _is_bulk(self, path: str) -> bool:
        return path in self._marked or bool(why_not_source(path))

    @cached_property
    def subject(self) -> Subject:
        tree = self.audited if self.spec.reads == "tree" else {}
        read = json.loads(self.snapshot.attachment(READ) or "{}")
        unread = sum(size for path, size in tree.items() if path not in read)
        return Subject(self.request, self.snapshot.pack, self.change, unread)

    def changed_files(self) -> list[FileState]:
        """Of a tree, those that the audit was pointed at and passes over."""
        if self.spec.reads == "tree":
            return self._passed_over()[:LISTED_FILES]
        changed = self.change.files if self.change else []
        files = [FileState(**file.model_dump(include=set(FileState.model_fields))) for file in changed]
        if len(files) <= MOST_FILES:
            return files
        return sorted(files, key=lambda file: (not is_unread(file), file.state == "sent"))[:MOST_FILES]

    def _passed_over(self) -> list[FileState]:
        kept_out = [file for file in self.snapshot.pack.withheld if covers(self.request.paths, file.path)]
        skipped = [
            FileState(path=path, state="skipped", reason=why_not_source(path) or (MARKED_AS_BULK if size else "empty"))
            for path, size in self.covered.items()
            if path not in self.audited
        ]
        return sorted([*kept_out, *skipped], key=lambda file: file.state != "withheld")

    @property
    def monthly_budgets(self) -> dict[str | None, float]:
        """Those that are set: under None that of all projects together, and under its name the project's own."""
        pack = self.snapshot.pack
        budgets = [(None, self.settings.monthly_budget), (pack.project, pack.monthly_budget if pack.project else None)]
        return {whose: budget for whose, budget in budgets if budget is not None}

    def bench(self, offered: Catalog | None = None) -> Bench:
        return Bench(
            format=self.request.format,
            catalog=offered or catalog(self.settings),
            roles={name: role.model_copy(update={"text": ""}) for name, role in self.roles.items()},
            broken=self.snapshot.pack.warnings,
            model=self.request.model,
            deep=self.request.deep,
            max_budget=self.settings.max_budget,
        )

    def first_card(self, bench: Bench) -> Card | None:
        """By rules alone. None when a review has nothing that a model may read, and no check to run."""
        settings = self.settings
        if self.spec.reads == "change" and self.change is None:
            raise BadInput("A review needs something to review. Give `diff` or `pr`.")
        if self.change and not (self.change.plan or self.change.sent or self.snapshot.pack.checks):
            return None
        if self.spec.reads == "tree" and not self.audited:
            raise BadInput("There is no source file to audit. Run it in a git repository, or send files over HTTP.")
        card = card_by_rules(
            self.subject, Seating(self.spec, bench), budget=settings.budget, language=settings.language
        )
        grounds = {seat.role: seat.ground for seat in self.earlier.seats} if self.earlier else {}
        for seat in card.seats:
            seat.ground = seat.ground or grounds.get(seat.role, "")
        return card

    def settled(self, card: Card, windows: dict[str, int] | None = None) -> tuple[Card, str]:
        """The card with all that follows from the roster and the snapshot, and its brief."""
        card, pack, spec = card.model_copy(deep=True), self.snapshot.pack, self.spec
        card.question = mask(card.question)
        card.models = {name: describe(name, self.settings) for name in card.model_names}
        for name, model in card.models.items():
            model.window = (windows or {}).get(name, model.window)
        card.tools = spec.tools and pack.readable > 0 and any(m.tools for m in card.models.values())
        card.left_out = left_out_of_brief(card, pack, self.request, spec, min(m.window for m in card.models.values()))
        if card.artifact in card.left_out:
            raise BadInput(f"{card.artifact} does not fit the smallest context on the roster. Use larger models.")
        card.brief_tokens = tokens_in(brief := mask(render_brief(card, pack, self.request, spec)))
        card.brief_tokens += sum(image.tokens for image in images_in_brief(card, pack))
        no_room = {"state": "skipped", "reason": "no room in the smallest context on the roster"}
        files: list[FileState] = [f.model_copy(update=no_room) if f.path in card.left_out else f for f in pack.files]
        unseen = {image.label for image in pack.images if not card.sees_images}
        no_eyes = {"state": "skipped", "reason": "no model on the roster sees images"}
        files = [file.model_copy(update=no_eyes) if file.path in unseen else file for file in files]
        if spec.reads == "tree":  # an upload is part of the tree, and may be passed over there
            passed = {file.path: file for file in self._passed_over()}
            in_brief = {source.label for source in pack.sources}
            files = [file if file.path in in_brief else passed.get(file.path, file) for file in files]
        card.files, card.estimate, card.notices = files[:LISTED_FILES], estimates.estimate(card, spec), []
        spec.settle_card(card, self.subject)
        card.notices += policy_notices(pack.policy, self.request.members) if pack.policy else []
        had_tools = self.earlier and self.earlier.card and self.earlier.card.tools
        if had_tools and not (pack.readable or self.request.no_repo):
            card.notices.append(
                "The worker could not get the repository, so seats get only the earlier log and files. "
                f"For more, abort, and run `council follow-up {self.request.follows}` in a checkout."
            )
        for key in unused_keys(self.settings) if card.tiny else ():
            card.notices.append(f"{key.what}. To use it in place of the tiny model: swap local for {key.model}")
        card.text = render_card(card, pack, self.change, spec)
        return card, brief
