"""A team's policy for reviews: `[review]` in .council.toml."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from council.domain.request import Name, Priority
from council.settings import Section
from council.workspace.ignore_patterns import matcher


def _valid(patterns: list[str]) -> list[str]:
    try:
        matcher(*patterns)
    except ValueError as error:
        raise ValueError(f"write patterns as in .gitignore. {error}") from None
    return patterns


Patterns = Annotated[list[Name], AfterValidator(_valid)]


def any_matches(patterns: list[str], paths: list[str]) -> bool:
    return any(map(matcher(*patterns), paths))


class PathInstructions(Section):
    match: Patterns = Field(min_length=1)
    instructions: str = Field(min_length=1)


class QuickRule(Section):
    """Which changes get a quick review."""

    max_lines: int | None = Field(None, ge=0)
    """Added and removed, outside `paths`."""
    paths: Patterns = []
    never: Patterns = []

    @model_validator(mode="after")
    def _chooses_something(self) -> Self:
        if self.max_lines is None and not self.paths:
            raise ValueError("set `max_lines` or `paths`, to say which changes get a quick review")
        return self


class Skips(Section):
    authors: list[Name] = []
    labels: list[Name] = []
    target_branches: list[Name] = []


class ReviewPolicy(Section):
    members: list[Name] = Field([], max_length=8)
    fail_on: Annotated[Priority | None, BeforeValidator(lambda given: given and str(given).strip().upper())] = None
    comments: bool | None = None
    author_may_dismiss: bool = False
    instructions: str = ""
    paths: list[PathInstructions] = []
    quick: QuickRule | None = None
    skip: Skips = Skips()
