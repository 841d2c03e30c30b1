"""What a backtest's client, workflows and activities say to each other."""

from council.domain.backtest import Backtest, BacktestStatus
from council.domain.base import Model
from council.domain.record import Record
from council.domain.replies.base import Reply, ask
from council.domain.request import CouncilId, Request
from council.meeting.messages import ActivityType, Nothing, Place


class BacktestPlan(Model):
    """As the user approved it. It is in the store, so the workflow's argument is small however many cases there are."""

    backtest: Backtest
    requests: dict[str, Request]
    """By the case's id."""
    least: dict[str, float]
    """The cap below which a case is not worth starting."""


class Run(Model):
    """The workflow's argument."""

    id: CouncilId
    cap: float


class CaseState(Model):
    """Of one case, in dollars as a cap counts them."""

    id: str
    is_scored: bool
    spent: float
    least: float
    reason: str | None = None


class CaseStates(Model):
    cases: list[CaseState]


class OnCase(Model):
    backtest: str
    case: str
    cap: float = 0.0
    failure: str | None = None
    """Of its workflow, which then has saved no log."""


class CaseEnded(Model):
    """The child workflow's result."""

    at_its_cap: bool = False


class Ending(Model):
    id: str
    status: BacktestStatus
    reason: str | None = None
    cap: float


class Matches(Reply):
    defect: str = ask("What the reviewed change got wrong, in one sentence.", "")
    has_defect: bool = ask("False if the later commit shows no fault in the reviewed change.", True, only_if="found")
    why: str = ask("Why these findings describe it and the nearest others do not. Three sentences at most.", "")
    matches: list[str] = ask("Every finding that describes it. Empty if none does.", [], one_of="labels")

    def faults(self, choices: dict[str, list[str]]) -> list[str]:
        return [] if self.defect or self.why else ["`defect` and `why` are empty"]


class ReviewedCase(Model):
    backtest: str
    place: Place
    record: Record
    verdict: Matches | None = None


class ToJudge(Model):
    material: str | None = None
    """None for a clean change, which needs no judge."""
    tokens: int = 0
    labels: list[str] = []
    is_described: bool = False
    """The user has said what the defect is, so the judge is not asked whether there is one."""


OPEN_BACKTEST = ActivityType("open_backtest", Run, CaseStates)
READY_CASE = ActivityType("ready_case", OnCase, Request)
TALLY_CASE = ActivityType("tally_case", OnCase, CaseState)
CLOSE_BACKTEST = ActivityType("close_backtest", Ending, Nothing)
BRIEF_JUDGE = ActivityType("brief_judge", ReviewedCase, ToJudge)
SCORE_CASE = ActivityType("score_case", ReviewedCase, Nothing)
