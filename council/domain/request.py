"""The workflow's one argument, which is also the HTTP body."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self, get_args

from pydantic import ConfigDict, Field, StringConstraints, ValidationError, model_validator
from pydantic_core import to_json

from council.domain import limits
from council.domain.base import Json, Model
from council.domain.errors import BadInput, problems

Format = Literal["design", "review", "audit", "experts", "perspectives", "board", "panel"]
Priority = Literal["P0", "P1", "P2"]
ExpertsMode = Literal["debate", "discuss", "improve", "review"]
FORMATS: tuple[Format, ...] = get_args(Format)
_QUESTION_OPTIONAL: tuple[Format, ...] = ("review", "audit", "experts")
"""Not in their specs, since a `Request` is checked as it is made, with no format loaded."""

ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
CouncilId = Annotated[str, StringConstraints(pattern=ID_PATTERN)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NAME)]


class InlineFile(Model):
    model_config = ConfigDict(extra="forbid")

    path: Name = Field(description="A label for the text. Nothing is read from it.")
    text: str = ""
    data: str | None = Field(
        None, description="In place of `text`: a file's bytes in base64, such as an image, a PDF or a Word file."
    )

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if self.text if self.data is not None else "text" not in self.model_fields_set:
            raise ValueError("a file needs either `text` or `data`")
        return self


class Request(Model):
    """What to convene a council on. Only `format` is always required."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Format = "design"
    question: str = Field("", description="The request in the user's words. A review or an audit needs none.")
    files: list[InlineFile] = Field([], description="Context for the brief.")
    seats: list[Name] = Field([], max_length=limits.SEATS, description="The roster, each as ROLE or ROLE=MODEL.")
    model: Name | None = Field(None, description="One model for every seat and the chair.")
    chair: Name | None = Field(None, description="The chair's model.")
    deep: bool = Field(False, description="Put every seat on the deep tier.")
    budget: float | None = Field(None, gt=0, description="The spending cap in US dollars.")
    language: Name | None = Field(None, description="The language to write in; by default the request's.")
    scope: list[Name] = Field([], description="Let seats read only these folders of the snapshot.")
    no_repo: bool = Field(False, description="Let seats read nothing but the files named.")
    unattended: bool = Field(False, description="Approve the card and the log automatically, and ask nothing.")
    file_issues: bool = Field(False, description="File tracker items even when unattended.")

    diff: str | None = Field(None, description="review: a diff, or a plan in prose.")
    intent: str = Field("", description="review: what the change is meant to do.")
    out_of_scope: str = Field("", description="review: what not to judge.")
    members: list[Name] = Field([], max_length=8, description="review, panel: the models.")
    fail_on: Priority | None = Field(None, description="review, audit: the lowest priority that fails; P1 if unset.")
    quick: bool = Field(False, description="review: the first member reads, and another checks what would block.")
    fix: bool = Field(False, description="review: propose a patch for the confirmed findings.")
    pr: Name | None = Field(None, description="review: a pull request's URL, in a repository that the worker serves.")
    update_pr: bool = Field(False, description="review: write the result to the pull request.")
    comments: bool | None = Field(None, description="review, with `update_pr`: also comment on each finding's lines.")
    previous: Json | None = Field(None, description="review: the record of this change's last round.")
    paths: list[Name] = Field(
        [], description="audit: the folders and files to cover. review: narrows the change to these."
    )
    focus: str = Field("", description="review, audit: what to look for above all.")
    only: Literal["P0"] | None = Field(None, description="audit: report nothing below this priority.")
    continues: CouncilId | None = Field(None, description="audit: read on from where this audit stopped.")
    mode: ExpertsMode | None = Field(None, description="experts: how they work together.")
    count: int | None = Field(None, description="experts: how many, from 2 to 6.")
    artifact: Name | None = Field(None, description="experts: which of the files to improve or grade.")

    project: Name | None = Field(None, description="Which project's ledgers and dismissals apply.")
    change: Name | None = Field(None, description="Names the change, so that its reviews are rounds of one ledger.")
    requested_by: Name | None = Field(None, description="Who asked, for the log.")
    follows: CouncilId | None = Field(None, description="The council that this one follows up.")
    revisit: bool = Field(False, description="Set by a revisit: rules draft the card, so nothing is spent before `go`.")
    snapshot: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")] | None = Field(
        None, description="Set by the client: the snapshot that it stored for this council."
    )
    resume: bool = Field(False, description="Set by the client: go on with the stopped council of this id.")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(self.question) <= limits.REQUEST:  # a longer one is refused, and its copy could take 80 MB
            self.question = self.question.strip()
        if self.format not in _QUESTION_OPTIONAL and not self.question and not self.resume:
            raise ValueError(f"a {self.format} council needs a question")
        if self.count is not None and not 2 <= self.count <= 6:
            raise ValueError(f"an experts council has 2 to 6 experts, not {self.count}")
        if self.comments and not self.update_pr:
            raise ValueError("`comments` writes to the pull request, so it needs `update_pr`")
        return self

    @property
    def files_items(self) -> bool:
        return self.file_issues or not self.unattended

    @classmethod
    def checked(cls, given: object) -> Self:
        """A request from outside, or `BadInput` that names what is wrong with it."""
        if not isinstance(given, Mapping):
            raise BadInput('The request must be one JSON object, such as {"format": "design", "question": "…"}.')
        try:
            request = cls.model_validate(given)
        except ValidationError as error:
            raise BadInput(f"The request is not valid: {problems(error)}.") from None
        request.check_sizes()
        try:
            to_json(request)
        except ValueError:
            raise BadInput("The request holds half of a surrogate pair, or bytes that are no text.") from None
        return request

    def check_sizes(self) -> None:
        words = _bytes_in(self.question, self.intent, self.out_of_scope, self.focus)
        limits.check_size("The request", words, limits.REQUEST, "Pass long text as a file.")
        limits.check_size("The diff", _bytes_in(self.diff or ""), limits.DIFF, "Review it in parts.")
        for file in self.files:
            limits.check_size(file.path, _bytes_in(file.text), limits.CONTEXT_FILE, "Send the part that matters.")


def _bytes_in(*texts: str) -> int:
    """Piece by piece, so that a text far past its limit is not copied."""
    pieces = (text[at : at + limits.MB] for text in texts for at in range(0, len(text), limits.MB))
    return sum(len(piece.encode(errors="replace")) for piece in pieces)
