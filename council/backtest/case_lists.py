"""Reads a user's list of cases: JSON, JSON Lines, CSV with a heading, or a commit on each line."""

import csv
import io
import json
import re

from pydantic import AliasChoices, ConfigDict, Field, ValidationError, field_validator

from council.domain.base import Model
from council.domain.errors import BadInput, problems
from council.storage.text import decode

FORMS = 'Write a line `COMMIT FIX` for each case, or JSON such as [{"commit": "…", "fix": "…"}].'
_HEADING = re.compile(r'^(?:(?:(?!# ).)*[,;\t])?[ "]*(?:commit|sha)[ "]*(?:[,;\t].*)?$', re.I | re.M)


class ListedCase(Model):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    commit: str = Field(min_length=1, validation_alias=AliasChoices("commit", "sha"))
    fixes: list[str] = Field([], validation_alias=AliasChoices("fix", "fixes"))
    defect: str | None = None
    repo: str | None = None

    @field_validator("fixes", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        return value if isinstance(value, list) else [word for word in str(value or "").split() if word != "-"]

    @property
    def is_bare(self) -> bool:
        """The list does not say whether it is clean, so the history must."""
        return "fixes" not in self.model_fields_set and not self.defect


def read_list(data: bytes, name: str) -> list[ListedCase]:
    try:
        rows = _rows((decode(data) or "").strip())
    except (ValueError, RecursionError, csv.Error) as error:
        raise BadInput(f"{name} cannot be read as a list of cases: {error}. {FORMS}") from None
    if not rows:
        raise BadInput(f"{name} lists no case. {FORMS}")
    listed = []
    for number, row in enumerate(rows, 1):
        try:
            listed.append(ListedCase.model_validate({"commit": row} if isinstance(row, str) else row))
        except ValidationError as error:
            raise BadInput(f"Case {number} of {name} is not valid: {problems(error)}. {FORMS}") from None
    return listed


def _rows(text: str) -> list[object]:
    if text.startswith("["):
        return list(json.loads(text))
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    if text.startswith("{"):
        return [*map(json.loads, lines)]
    if heading := _HEADING.search(text):  # a spreadsheet may have a title above it
        table = csv.DictReader(io.StringIO(text[heading.start() :]), delimiter=max(",;\t", key=heading[0].count))
        rows = ({name.strip().lower(): (cell or "").strip() for name, cell in row.items() if name} for row in table)
        return [row for row in rows if any(row.values())]
    words = (re.split(r"[\s,;]+", re.sub(r"\s#.*", "", line).strip(" \t,;")) for line in lines)
    return [{"commit": commit, "fix": " ".join(fixes)} if fixes else commit for commit, *fixes in words]
