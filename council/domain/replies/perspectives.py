"""The replies of a perspectives council."""

from typing import Any

from council.domain.replies.base import Conclusion, Confidence, Part, Reply, Text, ask


class Position(Reply):
    text: Text = ask("Your words, in Markdown with no headings.")
    summary: str = ask("Your point in one sentence that can be quoted by itself.", "")

    def prose(self) -> str:
        return self.text

    def marks(self) -> dict[str, Any]:
        return {"summary": self.summary}


class Difference(Part):
    topic: str = ask("What is disputed, and who holds what, in one sentence.")
    why: str = ask("Why it persists: a missing fact, or a difference in values. One sentence.", "")


class Synthesis(Conclusion):
    confidence: Confidence = ask("Judge by the evidence, not by the number of seats that agree.")
    agreements: list[str] = ask("What all accept, a line each.", [], most=5)
    disagreements: list[Difference] = ask("What stays disputed.", [], most=5)
    key_risk: str = ask("What it costs if the decision is wrong.", "")
    reversal_trigger: str = ask("One observable new fact that would reverse it.", "")
