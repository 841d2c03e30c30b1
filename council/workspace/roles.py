"""Roles, advisors and skills, read from their files."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath

import yaml
from pydantic import AliasChoices, Field, ValidationError, field_validator

from council.domain import limits
from council.domain.base import Model
from council.domain.errors import problems
from council.domain.models import Tier
from council.domain.roles import Role
from council.domain.shortening import clipped
from council.storage.text import decode
from council.workspace.project_settings import screen_of
from council.workspace.rules import Tree, why_withheld
from council.workspace.screen import Screen, printable_path
from council.workspace.secrets import mask
from council.workspace.trees import Checkout

RoleFiles = dict[str, bytes | str | None]
"""Each file's bytes by its path. In their place, why it is withheld, or None if it cannot be read."""

REPOSITORY_ROLE = re.compile(r"\.council/roles/[^/]+\.md|\.claude/skills/[^/]+/SKILL\.md")
_DATA = Path(__file__).parent.parent / "data"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.S | re.M)
_LARGEST = 100 * limits.KB
_BUILT_IN = (
    "principal-engineer",
    "platform-engineer",
    "integration-engineer",
    "test-engineer",
    "qa-engineer",
    "security-engineer",
    "performance-engineer",
    "product-manager",
    "ui-ux-designer",
    "accessibility-specialist",
    "technical-writer",
    "devops-engineer",
    "finops-engineer",
    "legal-compliance",
    "domain-expert",
    "historian",
)


class _FrontMatter(Model):
    summary: str = Field("", validation_alias=AliasChoices("summary", "description"))
    title: str = ""
    tier: Tier = "standard"
    opt_in: bool = Field(False, validation_alias=AliasChoices("opt_in", "opt-in"))
    cues: list[str] = Field([])

    @field_validator("cues", mode="before")
    @classmethod
    def _as_list(cls, cues: object) -> object:
        return cues.split(",") if isinstance(cues, str) else cues

    @field_validator("tier", mode="before")
    @classmethod
    def _in_lower_case(cls, tier: object) -> object:
        return tier.lower() if isinstance(tier, str) else tier


@cache
def builtin_roles() -> dict[str, Role]:
    return {name: _parse(name, (_DATA / "roles" / f"{name}.md").read_bytes()) for name in _BUILT_IN}


@cache
def advisors() -> dict[str, Role]:
    entries = yaml.safe_load((_DATA / "advisors.yaml").read_bytes())
    return {name: Role(name=name, kind="advisor", **entry) for name, entry in entries.items()}


def user_roles(home: Path, repository_root: Path | None) -> tuple[list[Role], list[str]]:
    """The user's and the repository's roles and skills, and a warning for each broken file."""
    files = home_role_files(home)
    if repository_root and (checkout := Checkout.find(repository_root)):
        files |= role_files_in(checkout, screen_of(checkout))
    return read_roles(files)


def home_role_files(home: Path) -> RoleFiles:
    paths = [*sorted(Path.home().glob(".claude/skills/*/SKILL.md")), *sorted(home.glob("roles/*.md"))]
    return {str(path): _read(path) for path in paths}


def role_files_in(tree: Tree, screen: Screen) -> RoleFiles:
    if isinstance(tree, Checkout):  # git lists nothing that is ignored, or in a linked folder
        found = [*tree.root.glob(".claude/skills/*/SKILL.md"), *tree.root.glob(".council/roles/*.md")]
        paths = [path.relative_to(tree.root).as_posix() for path in found]
    else:
        paths = list(filter(REPOSITORY_ROLE.fullmatch, tree.paths))
    return {path: _screened(tree, screen, path) for path in sorted(paths)}


def _screened(tree: Tree, screen: Screen, path: str) -> bytes | str | None:
    if reason := why_withheld(screen, tree, path):
        return reason
    if not (target := tree.target(path) or "").endswith(".md"):
        return "a link to a file that is not Markdown"
    return _read(tree.root / target) if isinstance(tree, Checkout) else tree.read(path)


def read_roles(files: Mapping[str, bytes | str | None]) -> tuple[list[Role], list[str]]:
    """Of two with one name, a role wins over a skill, and else the later file."""
    roles, warnings = {}, []
    for origin in sorted(files, key=lambda origin: not origin.endswith("SKILL.md")):
        path = PurePath(origin)
        is_skill = path.name == "SKILL.md"
        name = re.sub(r"[\W_]+", "-", (path.parent.name if is_skill else path.stem).lower()).strip("-")[:64]
        if not name or name == "readme" or path.name.startswith("."):
            continue
        try:
            role = _parse(name, files[origin])
        except ValueError as error:
            warnings.append(f"{name}: {printable_path(origin)} was skipped: {error}.")
            continue
        role.origin = printable_path(origin)
        if is_skill:
            role.kind, role.opt_in, role.tier = "skill", True, "standard"
        roles[name] = role
    return list(roles.values()), warnings


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_LARGEST + 1)
    return None


def _parse(name: str, data: bytes | str | None) -> Role:
    """Raises `ValueError`, which says what is wrong with the file."""
    if not isinstance(data, bytes):
        raise ValueError(f"it is {data}" if data else "it cannot be read")
    if len(data) > _LARGEST:
        raise ValueError(f"it is over the limit of {limits.size_text(_LARGEST)}")
    text = decode(data)
    if text is None:
        raise ValueError("it is not text; save it as UTF-8")
    text, front = mask(text), _FrontMatter()
    if found := _FRONT_MATTER.match(text):
        text, front = found[2], _front_matter(found[1])
    elif text.lstrip().startswith("---"):
        raise ValueError("its front matter has no closing `---` line")
    if not (text := text.strip()):
        raise ValueError("it has no text to tell the seat")
    return Role(
        name=name,
        summary=_one_line(front.summary or text.partition("\n")[0].lstrip("# ")),
        title=_one_line(front.title),
        tier=front.tier,
        opt_in=front.opt_in,
        cues=[cue.strip().lower() for cue in front.cues[:100] if cue.strip()],
        text=text,
    )


def _front_matter(text: str) -> _FrontMatter:
    try:
        # Every value is read as a string, so that a cue such as `404` or `on` stays the word that was typed.
        fields = yaml.load(text, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 2}" if mark else ""
        raise ValueError(f"its front matter is not valid YAML{place}; quote a value that holds a colon") from None
    if not isinstance(fields, dict):
        raise ValueError("its front matter must be `name: value` lines")
    try:
        return _FrontMatter.model_validate({key: value for key, value in fields.items() if value != ""})
    except ValidationError as error:
        raise ValueError(problems(error)) from None


def _one_line(text: str) -> str:
    return clipped(printable_path(" ".join(text.split())), 300)
